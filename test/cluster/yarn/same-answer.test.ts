// Every feature of a job gives on YARN what it gives locally. The jobs are few and rich, as each takes a while.

import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { gunzipSync } from 'node:zlib'
import { create as createTar } from 'tar'
import { expect, test } from 'vitest'
import { codecNamed } from '../../../dist/codecs/registry.js'
import { Job } from '../../../dist/lib/index.js'
import { jobText, ROOT } from '../../support/sandbox.js'
import { accessLines, application, clusterSandbox, ON_YARN, stagingLitter } from './support.js'

const fixture = (name) => readFileSync(join(ROOT, 'test/fixtures', name))

async function compressed(codec, text) {
  async function* plain() {
    yield Buffer.from(text)
  }
  return buffer(codecNamed(codec).compress(plain()))
}

const EVERY_FORMAT = jobText(
  `inputs: Object.fromEntries(Object.entries(formats).map(([name, input]) => [name, { input, map }])),
  codecs: [{ name: 'flip', extensions: ['.flip'], async *decompress(stored) { for await (const chunk of stored) yield chunk.map((byte) => ~byte) } }],
  partition: r.hashPartition,
  reducers: 3,
  setup: (task) => ({
    tag: readFileSync(task.sideFile('a b'), 'utf8') + readFileSync(task.sideFile('pack.tgz') + '/inner', 'utf8') + task.params.p,
  }),
  reduce(key, values, emit, task) {
    task.count('keys, of all inputs')
    task.count(process.execPath.includes(task.params.node) ? 'on the right node' : 'on another node')
    for (const value of values) {
      emit(key, value + task.state.tag + compressSync(value).length)
      for (const [name, format] of Object.entries(outputs)) task.output(name, format)(key, value)
    }
  },`,
  `import { readFileSync } from 'node:fs'
  import { inspect } from 'node:util'
  import { compressSync } from 'lz4-napi'
  const formats = {
    lines: r.lines(), keyValues: r.keyValues(), csv: r.csv(), tsv: r.tsv(), ndjson: r.ndjson(), accessLog: r.accessLog(),
    logfmt: r.logfmt(), syslog: r.syslog(), multiline: r.multiline(), fixedLength: r.fixedLength(3),
    sequenceFile: r.sequenceFile(), records: r.records(),
  }
  const outputs = { 'as lines': r.toLines(), csv: r.toCsv(), json: r.toNdjson(), seq: r.toSequenceFile(), records: r.toRecords() }
  function map(record, emit, task) {
    const text = inspect([task.file.split('/').at(-1), task.offset, record], { breakLength: Infinity, compact: true })
    emit('key ' + (text.length % 11), JSON.stringify(text))
  }`,
)

test('every format and codec, named inputs and outputs, partition, side files and a native package', async () => {
  const inputs = {
    'lines/a.bz2': fixture('codecs/plain.txt.bz2'),
    'lines/b.xz': fixture('codecs/five-lines.txt.xz'),
    'lines/c.flip': Buffer.from('flipped\n').map((byte) => ~byte),
    'keyValues/a.snappy': await compressed('snappy', 'a\t1\nb\t2\n'),
    'csv/a.csv.zst': await compressed('zstd', 'name,note\nx,"two\nlines"\n'),
    'tsv/a.tsv.br': await compressed('brotli', 'name\tsize\ny\t2\n'),
    'ndjson/a.lz4': await compressed('lz4', '{"a":[1,2]}\n{broken\n{"b":null}\n'),
    'accessLog/a.gz': await compressed('gzip', accessLines(300)),
    'logfmt/a.deflate': await compressed('deflate', 'level=info msg="a b"\n'),
    'syslog/a.lz4': await compressed(
      'hadoop-lz4',
      '<34>1 2003-10-11T22:14:15.003Z host su - ID47 - failed\n',
    ),
    'multiline/a.log': '2024-01-01 10:00:00 one\n  at two\n2024-01-01 10:00:01 three\n',
    'fixedLength/a.bin': 'abcdefghi',
    'sequenceFile/a.seq': fixture('sequencefile/text-text.block-snappy.seq'),
    'records/a.records': fixture('records/version-1.records'),
  }
  const box = await clusterSandbox({
    'job.ts': EVERY_FORMAT,
    'side,1/x': '',
    'side.txt': ' S',
    'pack/inner': 'A',
  })
  for (const [name, content] of Object.entries(inputs)) await box.put(`in/${name}`, content)
  for (const name of ['lz4-napi', '@antoniomuso']) {
    cpSync(join(ROOT, 'node_modules', name), box.path('node_modules', name), { recursive: true })
  }
  await createTar({ file: box.path('pack.tgz'), cwd: box.path('pack'), gzip: true }, ['inner'])
  cpSync(process.execPath, box.path('node-v0/bin/node'))
  await createTar({ file: box.path('side,1/my node.tar'), cwd: box.folder }, ['node-v0'])

  const names = new Set(Object.keys(inputs).map((path) => path.split('/')[0]))
  const args = (runner) => [
    ...['run', 'job.ts', ...[...names].flatMap((name) => ['--input', `${name}=${box.remote}/in/${name}`])],
    ...['--files', 'side.txt#a b', '--archives', 'pack.tgz', '--param', 'p=$x "y" '],
    ...['--compress', 'gz', '--skip-bad', '1', '--rejects', `${runner}.ndjson`, '--report', `${runner}.json`],
  ]
  await box.succeed([...args('local'), '--param', 'node=node', '-o', 'out'])
  await box.succeed([
    ...[...args('yarn'), ...ON_YARN, '-o', `${box.remote}/my out`, '--queue', 'other', '--encrypt-spills'],
    ...[
      '--node-archive',
      'side,1/my node.tar',
      '--param',
      'node=node-v0/bin',
      '-D',
      'mapreduce.job.tags=rich',
    ],
  ])

  const files = await box.remoteFiles('my out')
  expect(Object.keys(files)).toHaveLength(1 + 3 * 6)
  expect(files).toEqual(box.localFiles('out'))
  expect(gunzipSync(files['part-r-00000.gz']).toString()).toContain(' SA$x "y" ')
  expect(box.read('yarn.ndjson')).toContain('{broken')
  expect(box.read('yarn.ndjson')).toBe(box.read('local.ndjson'))
  const [local, yarn] = [box.json('local.json'), box.json('yarn.json')]
  const exact = ({ counters }) =>
    Object.entries(counters)
      .filter(([name]) => /^[a-z]|PUT_(RECORDS|GROUPS)|SKIPPED|^BYTES/.test(name))
      .sort()
  expect(exact(yarn)).toEqual(exact(local))
  expect(yarn.counters).toMatchObject({ 'keys, of all inputs': 11, 'on the right node': 11 })
  expect(yarn.files).toEqual(local.files)
  expect(await application(yarn.id)).toMatchObject({
    queue: 'root.other',
    applicationTags: 'rich',
    name: 'job.ts',
  })
  expect(await box.remoteNames()).toEqual(['in', 'my out'])
  expect([...(await stagingLitter()), ...box.litter()]).toEqual([])
})

test('a chain from standard input to standard output: sortValues, an ordered combine, then map-only', async () => {
  const box = await clusterSandbox({
    'job.ts': `import * as r from 'riffle-mr'
      export default r.chain(
        {
          input: r.accessLog(),
          map: ({ ip, path, time, bytes }, emit) => emit([r.desc(path), BigInt(bytes % 2)], { ip, time }),
          sortValues: ({ time }) => r.desc(time),
          reduce([path], visits, emit) { console.log('printed'); for (const { ip } of visits) emit(ip, path) },
          reducers: 2,
        },
        { map: ([ip, path], emit) => emit(ip.split('.')[3], path), combine: (a, b) => a + b, reducers: 2 },
        { map: ([host, paths], emit) => emit(host, { paths }), reducers: 0, output: r.toCsv() },
      )`,
  })
  const options = { input: accessLines(5000) }
  const local = await box.succeed(['run', 'job.ts', '-', '--compress', 'gz'], options)
  const yarn = await box.succeed(['run', 'job.ts', '-', '--compress', 'gz', ...ON_YARN], options)
  expect(gunzipSync(local.bytes).toString().split('\n')).toHaveLength(1 + 211 + 1)
  expect(gunzipSync(yarn.bytes).toString()).toBe(gunzipSync(local.bytes).toString())
  expect(yarn.stderr).toContain('Read 5,000 records from 1 file')
})

test('a Job reports its application, and gives balanced parts with values in input order', async () => {
  const source = jobText(`map: (line, emit, task) => emit(line.split(' ')[6], task.offset), reducers: 3`)
  const text = accessLines(30_000)
  const box = await clusterSandbox()
  await box.put('access.log', text)
  const options = { input: `${box.remote}/access.log`, splitSize: Math.ceil(text.length / 3), memory: '300m' }
  const job = new Job({ name: 'offsets', source }, { ...options, output: box.path('out'), runner: 'yarn' })
  const progress = []
  job.on('progress', ({ map, reduce }) => progress.push(map + reduce))

  await job.submit()
  expect(job.id).toMatch(/^application_\d+_\d+$/)
  expect(job.trackingUrl).toContain(job.id)
  const { counters, attempts } = await job.waitForCompletion()

  expect(await job.results().toArray()).toEqual(
    await new Job({ name: 'offsets', source }, options).results().toArray(),
  )
  for (const part of box.parts('out')) expect(Math.abs(part.split('\n').length - 10_000)).toBeLessThan(2000)
  expect(box.list('out')).toEqual(['_SUCCESS', 'part-r-00000', 'part-r-00001', 'part-r-00002'])
  expect(counters).toMatchObject({
    MAP_INPUT_RECORDS: 30_000,
    REDUCE_INPUT_GROUPS: 997,
    TOTAL_LAUNCHED_MAPS: 3,
  })
  expect(counters.REDUCE_SHUFFLE_BYTES).toBeGreaterThan(30_000)
  expect(attempts.map(({ id }) => id.includes(job.id.replace('application', '')))).toEqual(
    Array(6).fill(true),
  )
  expect(progress).toEqual(progress.toSorted())
  expect([progress[0] < 2, progress.at(-1)]).toEqual([true, 2])
})

test('reducers with no keys still run setup and cleanup', async () => {
  const job = jobText(
    `map() {}, reducers: 2, cleanup(task, emit) { if (task.phase === 'reduce') { task.count('cleanups'); emit(task.index) } }`,
  )
  const box = await clusterSandbox({ 'job.ts': job, empty: '' })
  await box.put('out/part-r-00007', 'old')
  await box.succeed([
    'run',
    'job.ts',
    'empty',
    '-o',
    `${box.remote}/out`,
    '--overwrite',
    '--report',
    'r.json',
    ...ON_YARN,
  ])
  await box.succeed(['run', 'job.ts', 'empty', '-o', 'out'])
  expect(await box.remoteFiles('out')).toEqual(box.localFiles('out'))
  expect(box.json('r.json').counters.cleanups).toBe(2)
})
