// The same arguments, given to Hadoop's own Streaming jar and to `riffle streaming`, must leave the same files.

import { execFileSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, inject, test } from 'vitest'
import { detectCodec } from '../../dist/codecs/registry.js'
import { read, sequenceFile } from '../../dist/lib/index.js'
import { FILES, JOBS, words } from '../hadoop/streaming/jobs.ts'
import { sandbox } from '../support/sandbox.ts'
import { run, streaming } from './hadoop/run.js'

const hadoop = inject('localHadoop')

/** Hadoop's client looks at its job every 5 s unless it is told otherwise. */
const underHadoop = (box, args) =>
  streaming(hadoop, ['-D', 'mapreduce.client.progressmonitor.pollinterval=50', ...args], { cwd: box.folder })

/** Compressors differ in the bytes that they choose, and a SequenceFile's sync marker is random. */
async function contentOf(path) {
  const bytes = readFileSync(path)
  if (bytes.subarray(0, 3).toString() === 'SEQ') {
    const pairs = await read(path, sequenceFile({ raw: true })).toArray()
    const header = bytes.subarray(0, bytes.indexOf(Buffer.alloc(4))).toString('latin1')
    return [header, ...pairs.map((pair) => pair.map((side) => side.toString('hex')).join(' '))]
  }
  const codec = /\.\w+$/.test(path) && detectCodec(path, bytes, [])
  return (codec ? await buffer(codec.decompress([bytes])) : bytes).toString('latin1').split('\n')
}

async function filesIn(folder) {
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true }) : []
  const kept = names.filter((name) => !name.endsWith('.crc') && statSync(join(folder, name)).isFile())
  return Object.fromEntries(
    await Promise.all(kept.map(async (name) => [name, await contentOf(join(folder, name))])),
  )
}

const COUNTERS = {
  MAP_INPUT_RECORDS: 'Map input records',
  MAP_OUTPUT_RECORDS: 'Map output records',
  REDUCE_INPUT_RECORDS: 'Reduce input records',
  'Words.Lines': 'Lines',
  'Shell.Tasks': 'Tasks',
  'Shell.Reducers': 'Reducers',
}

test.for(Object.entries(JOBS))('%s', async ([, text]) => {
  const box = sandbox(FILES)
  execFileSync('tar', ['czf', '../lists.tgz', 'more.txt'], { cwd: box.path('lists') })
  const ours = await box.riffle(['streaming', ...words(text), '-output', 'ours', '--report', 'report.json'])
  expect(ours.status, ours.stderr).toBe(0)
  const theirs = await underHadoop(box, [...words(text), '-output', 'theirs'])
  expect(theirs.status, theirs.stderr).toBe(0)

  const expected = await filesIn(box.path('theirs'))
  // With no output format to commit, Hadoop makes no folder at all.
  expect(await filesIn(box.path('ours'))).toEqual({ _SUCCESS: [''], ...expected })
  expect(Object.keys(expected).some((name) => name.startsWith('part-'))).toBe(
    !text.includes('NullOutputFormat'),
  )

  const { counters } = box.json('report.json')
  const summary = theirs.stderr.slice(theirs.stderr.lastIndexOf('Counters: '))
  for (const [name, shown] of Object.entries(COUNTERS)) {
    expect(counters[name] ?? 0, name).toBe(Number(new RegExp(`\t${shown}=(\\d+)`).exec(summary)?.[1] ?? 0))
  }
})

test.for([
  ['a mapper that fails', '-input stop.txt -output out -mapper false', 1],
  [
    'a reducer that fails with no input',
    '-input books/empty.txt -output out -mapper cat -reducer [grep x]',
    1,
  ],
  ['a mapper that stops reading', '-input large.txt -output out -mapper [head -n 1]', 1],
  ['a program that does not exist', '-input stop.txt -output out -mapper no-such-program', 1],
  ['an unknown option', '-input stop.txt -output out -mapper cat -reduser cat', 1],
  ['an output that exists', '-input stop.txt -output lists -mapper cat', 5],
  ['an input that does not exist', '-input missing -output out -mapper cat', 5],
])('both exit alike on %s', async ([, text, status]) => {
  const box = sandbox({ ...FILES, 'large.txt': 'a line\n'.repeat(300_000) })
  expect((await box.riffle(['streaming', ...words(text)])).status).toBe(status)
  expect((await underHadoop(box, words(text))).status).toBe(status)
})

test('on HDFS, a job leaves the same parts here as with --runner yarn', async () => {
  const env = inject('hadoop')
  const box = sandbox(FILES)
  const home = `hdfs:///tmp/${randomUUID()}`
  async function fs(...args) {
    const { status, stderr } = await run(env, 'hadoop', ['fs', ...args], { cwd: box.folder })
    expect(status, stderr).toBe(0)
  }
  await fs('-mkdir', '-p', home)
  execFileSync('tar', ['czf', 'scripts.tgz', 'words.awk'], { cwd: box.folder })
  await fs('-put', 'sales.tsv', 'stop.txt', 'lists', 'scripts.tgz', home)
  const mapper = 'sh -c "cat stop lists/more.txt - | awk -f scripts/words.awk"'
  const job = [
    'streaming',
    ...words(`-input ${home}/sales.tsv -reducer NONE -files ${home}/stop.txt#stop -files ${home}/lists
      -archives ${home}/scripts.tgz#scripts`),
    ...['-mapper', mapper],
  ]
  const onYarn = [...job, '-output', `${home}/theirs`, '--runner', 'yarn', '--queue', 'default']

  const theirs = await box.riffle(onYarn, { env })
  expect(theirs.status, theirs.stderr).toBe(0)
  expect(theirs.stderr).toContain('Submitted application')
  const ours = await box.riffle([...job, '-output', `${home}/ours`], { env })
  expect(ours.status, ours.stderr).toBe(0)
  await fs('-get', `${home}/ours`, `${home}/theirs`, '.')
  expect(box.parts('theirs')).toHaveLength(2)
  expect(await filesIn(box.path('ours'))).toEqual(await filesIn(box.path('theirs')))
  expect((await box.riffle(onYarn, { env })).status).toBe(5)
})
