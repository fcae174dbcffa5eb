import { execFileSync, spawnSync } from 'node:child_process'
import { mkdirSync, symlinkSync } from 'node:fs'
import { create } from 'tar'
import { describe, expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { unpack } from '../../dist/lib/job/archives.js'
import { addKeyType, assertKeysCanJoin } from '../../dist/lib/task/key-types.js'
import { upTo } from '../support/read.js'
import { BIN, jobText, sandbox } from '../support/sandbox.js'

test("a chain keeps its pairs' types, and one job reads another's record files", async () => {
  const box = sandbox({
    input: '2\n1\n',
    'first.ts': `import { chain, toRecords } from 'riffle-mr'
      export default chain(
        { map: (line, emit) => emit(BigInt(line), new Set([new Date(0)])), reducers: 0 },
        { map: ([key, value], emit) => emit([key, null], value), output: toRecords() },
      )`,
    'second.ts': jobText('input: r.records(), map: ([key, value], emit) => emit(key, value)'),
  })
  await new Job(box.path('first.ts'), {
    input: box.path('input'),
    output: box.path('out'),
    splitSize: 2,
  }).waitForCompletion()
  const pairs = await new Job(box.path('second.ts'), { input: box.path('out'), splitSize: 30 })
    .results()
    .toArray()
  expect(pairs).toEqual([1n, 2n].map((key) => [[key, null], new Set([new Date(0)])]))
})

describe('inputs whose keys can never be equal', () => {
  test('fail the job', async () => {
    const job = jobText(`inputs: {
      a: { input: r.csv(), map: ({ id }, emit) => emit(id) },
      b: { input: r.ndjson(), map: ({ id }, emit) => emit(id) } }`)
    const box = sandbox({ 'job.ts': job, a: 'id,name\n5,x\n', b: '{"id":5}\n' })
    const run = await box.riffle('run job.ts --input a=a --input b=b'.split(' '))
    expect([run.status, run.stdout]).toEqual([1, ''])
    expect(run.stderr).toMatch("'a' emits string, 'b' emits number")
  })

  function meet(...lists) {
    const types = lists.map(() => new Set())
    for (const [index, keys] of lists.entries()) for (const key of keys) addKeyType(types[index], key)
    return () => assertKeysCanJoin(new Map(types.map((set, index) => [String(index), set])))
  }

  test('include small integers as numbers against bigints, even where large ones agree', () => {
    expect(meet([5, 2n ** 60n], [5n, 2n ** 60n])).toThrow('5 is not 5n')
    expect(meet([5, 2n ** 60n], [2n ** 60n])).not.toThrow()
    expect(meet([5n], [2n ** 60n, null])).not.toThrow()
    expect(meet([['a', 1]], [['a', '1']])).toThrow('no type in common')
  })
})

test('a thousand named outputs fit 128 open files, and no name leaves the folder', () => {
  const names = [...upTo(1000).map((number) => `n${number}`), '../up', '/root', '_hidden', 'part']
  const box = sandbox({
    input: names.join('\n'),
    'job.ts': jobText('map: (line, _, task) => task.output(line)(line, 1)'),
  })
  const limited = [
    '-c',
    'ulimit -n 128; exec "$@"',
    'sh',
    process.execPath,
    BIN,
    'run',
    'job.ts',
    'input',
    '-o',
    'out',
    '-q',
  ]
  expect(spawnSync('sh', limited, { cwd: box.folder, encoding: 'utf8' })).toMatchObject({
    status: 0,
    stderr: '',
  })
  expect(box.list()).toEqual(['input', 'job.ts', 'out'])
  const files = box.list('out').filter((name) => name.endsWith('-m-00000'))
  expect(files.map((name) => box.read(`out/${name}`)).sort()).toEqual(
    names.map((name) => `${name}\t1\n`).sort(),
  )
})

describe('side files', () => {
  test('are found by name or alias, and archives are unpacked', async () => {
    const job = jobText(
      'map: (line, emit, task) => emit(line, readFileSync(line.replace(/^[^/]+/, task.sideFile), "utf8"))',
      'import { readFileSync } from "node:fs"',
    )
    const box = sandbox({ 'job.ts': job, 'a.txt': 'A', 'b.txt': 'B', input: 'a.txt\nalias\npack/b.txt\n' })
    create({ file: box.path('pack.tgz'), cwd: box.folder, gzip: true, sync: true }, ['b.txt'])
    const run = await box.riffle(
      'run job.ts input --files a.txt,b.txt#alias --archives pack.tgz#pack'.split(' '),
    )
    expect([run.stdout, box.litter()]).toEqual(['a.txt\tA\nalias\tB\npack/b.txt\tB\n', []])
  })

  const zip = (box, name) =>
    execFileSync(
      'python3',
      ['-c', 'import sys, zipfile; zipfile.ZipFile("archive", "w").writestr(sys.argv[1], "x")', name],
      { cwd: box.folder },
    )
  const tar = (box, ...names) =>
    create({ file: box.path('archive'), cwd: box.path('from'), sync: true, preservePaths: true }, names)

  test.each([
    ['a zip entry that climbs', (box) => zip(box, '../escaped')],
    ['a tar entry that climbs', (box) => tar(box, '../outside')],
    ['a link that leads out', (box) => tar(box, 'link')],
  ])('%s is refused', async (_name, make) => {
    const box = sandbox({ outside: 'x', 'from/file': 'x' })
    symlinkSync('../outside', box.path('from/link'))
    make(box)
    mkdirSync(box.path('to/inner'), { recursive: true })
    await expect(unpack(box.path('archive'), box.path('to/inner'))).rejects.toThrow('Cannot unpack')
    expect(box.list('to')).toEqual(['inner'])
  })
})

test('part files whose headers differ fail the job, as one part would', async () => {
  const box = sandbox({
    input: 'a\nb\n',
    'job.ts': jobText('map: (line, emit) => emit(1, { [line]: 1 }), reducers: 0, output: r.toCsv()'),
  })
  const job = new Job(box.path('job.ts'), { input: box.path('input'), output: box.path('out'), splitSize: 1 })
  await expect(job.waitForCompletion()).rejects.toThrow(/different headers: 'key,[ab]' and 'key,[ab]'/)
  expect(box.list()).toEqual(['input', 'job.ts'])
})

test('rejects replaces an earlier list, and never a log in the input folder', async () => {
  const box = sandbox({
    'logs/a.log': 'bad\n',
    'job.ts': jobText('input: r.ndjson(), map() {}'),
    'logs/earlier': '{"file":"a \\"gone\\" log","line":3,"offset":9,"reason":"bad","text":"x"}\n',
    'findings.ndjson': '{"file":"a.js","line":3,"reason":"unused","severity":2}\n',
  })
  const run = (rejects) =>
    new Job(box.path('job.ts'), { input: box.path('logs'), skipBad: 1, rejects: box.path(rejects) })
      .results()
      .toArray()
  for (const data of ['logs/a.log', 'findings.ndjson'])
    await expect(run(data)).rejects.toThrow('replaces only an earlier list of rejects')
  await run('logs/earlier')
  expect(box.json('logs/earlier')).toMatchObject({ line: 1, text: 'bad' })
})
