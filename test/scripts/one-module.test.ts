// Programs that esbuild has made into one file, run where there is no node_modules.

import { spawnSync } from 'node:child_process'
import { cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { create as createTar } from 'tar'
import { describe, expect, test } from 'vitest'
import { FORMATS } from '../../dist/lib/formats/registry.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const PRELUDE = `import { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { inspect } from 'node:util'
import * as r from 'riffle-mr'
const print = (value) => console.log(inspect(value, { depth: null, breakLength: Infinity, compact: true }))
const printFailure = (work) => work.then(() => print('no failure'), (error) => console.log(error.message))
const rows = (count) => Readable.from(Array.from({ length: count }, (_, at) => ({ id: count - at, seen: new Date(at) })))
`

function install(box, ...names) {
  mkdirSync(box.path('node_modules'))
  for (const name of names)
    symlinkSync(
      name === 'riffle-mr' ? ROOT : join(ROOT, 'node_modules', name),
      box.path('node_modules', name),
    )
}

function project(body) {
  const box = sandbox({ 'app.mjs': `${PRELUDE}async function main() {\n${body}\n}\nmain()` })
  install(box, 'riffle-mr')
  return box
}

/** Returns a folder of its own, with the bundle and the codecs' samples. */
async function bundled(body, options = {}) {
  const away = sandbox()
  const app = away.path(options.format === 'esm' ? 'app.mjs' : 'app.cjs')
  const entryPoints = [project(body).path('app.mjs')]
  const settings = { entryPoints, outfile: app, bundle: true, platform: 'node', logLevel: 'silent' }
  const { warnings } = await build({ ...settings, ...options })
  cpSync(join(ROOT, 'test/fixtures/codecs'), away.folder, { recursive: true })
  return { away, app, warnings }
}

function run(app, box) {
  const env = { TMPDIR: box.tmp }
  const { status, stdout, stderr } = spawnSync(process.execPath, [app], {
    cwd: box.folder,
    env,
    encoding: 'utf8',
  })
  expect(status, stderr).toBe(0)
  expect([stderr, box.litter()]).toEqual(['', []])
  return stdout.trimEnd().split('\n')
}

const EXAMPLES = FORMATS.filter(({ example }) => example).map(({ factoryName, example }) => [
  factoryName,
  example,
])

const EVERYTHING = `
const sorted = await rows(1e5).compose(r.sortBy((row) => row.id, { memory: '1m' })).toArray()
print([sorted.length, sorted[0], sorted.every((row, at) => row.id === at + 1)])
for (const spillCodec of [undefined, 'zstd', 'gzip']) {
  const job = { map: (row, emit) => emit(row.id % 5e4, row), combine: r.topK(1, (row) => row.id) }
  const pairs = r.mapReduce(job, { memory: '1m', spillCodec })
  print([(await rows(1e5).compose(pairs).toArray())[7], pairs.counters.SPILLED_RECORDS > 0])
}
print(await r.mergeSorted([[1, 4], [2, 3]], (number) => number).toArray())
for (const name of ['a.csv.gz', 'a.ndjson.zst', 'a.tsv.br', 'a.jsonl.deflate']) {
  await pipeline(rows(2), r.write(name, undefined, { overwrite: true }))
  print(await r.read(name).toArray())
}
await pipeline(rows(2), r.write('a.parquet', undefined, { overwrite: true, compress: 'zstd' }))
print(await r.read('a.parquet').toArray())
for (const [to, from] of [[r.toRecords, r.records], [r.toSequenceFile, r.sequenceFile]]) {
  await pipeline([['a', 1]], r.write('pairs', to(), { overwrite: true }))
  print(await r.read('pairs', from()).toArray())
}
for (const name of ['plain.txt.bz2', 'plain.txt.xz', 'logs.tgz']) print(await r.read(name).toArray())
for (const [name, text] of ${JSON.stringify(EXAMPLES)})
  print(await r.read(Readable.from([text]), r[name]()).toArray().catch((error) => error instanceof r.InputError))
`

let unbundled = null

describe.each([
  { format: 'esm' },
  { format: 'cjs' },
  { format: 'esm', minify: true },
  { format: 'cjs', minify: true },
])('%o', (options) => {
  test('the operators, formats and codecs give what they give unbundled', async () => {
    const { away, app, warnings } = await bundled(EVERYTHING, options)
    await createTar({ file: away.path('logs.tgz'), cwd: away.folder, gzip: true }, ['plain.txt'])
    const lines = run(app, away)
    expect(warnings).toEqual([])
    expect(lines[0]).toBe('[ 100000, { id: 1, seen: 1970-01-01T00:01:39.999Z }, true ]')
    expect(lines[1]).toBe('[ [ 7, [ { id: 50007, seen: 1970-01-01T00:00:49.993Z } ] ], true ]')
    unbundled ??= run(project(EVERYTHING).path('app.mjs'), away)
    expect(lines).toEqual(unbundled)
  })

  test('what needs a file that was left behind says so, and is never salvaged as damage', async () => {
    const { away, app } = await bundled(
      `for (const name of ['plain.txt.lz4', 'plain.txt.lz4', 'plain.txt.snappy', 'snappy.seq'])
        await printFailure(r.read(name, name.endsWith('seq') ? r.sequenceFile() : undefined, { salvage: true }).toArray())
      await printFailure(pipeline(['a'], r.write('new.lz4')))
      await printFailure(pipeline(['a'], r.mapReduce({ map() {} }, { spillCodec: 'lz4' })))
      await printFailure((async () => new r.Job('job.js', { input: 'in' }))())`,
      options,
    )
    cpSync(join(ROOT, 'test/fixtures/sequencefile/text-text.block-snappy.seq'), away.path('snappy.seq'))
    expect(run(app, away)).toEqual(
      [
        /^plain.txt.lz4.*add-on lz4-napi/,
        /^plain.txt.lz4.*add-on lz4-napi/,
        /^plain.txt.snappy.*add-on snappy/,
        /^snappy.seq.*add-on snappy/,
        /add-on lz4-napi/,
        /add-on lz4-napi/,
        /--external:riffle-mr/,
      ].map((pattern) => expect.stringMatching(pattern)),
    )
    expect(away.list()).not.toContain('new.lz4')
  })
})

test.each(['esm', 'cjs'])('add-ons beside a bundle are used: %s', async (format) => {
  const body = `for (const name of ['plain.txt', 'plain.txt.lz4', 'plain.txt.snappy']) print(await r.read(name).toArray())`
  const { away, app } = await bundled(body, { format })
  install(away, 'lz4-napi', 'snappy')
  const [plain, ...others] = run(app, away)
  expect(others).toEqual([plain, plain])
})

test('the usual banner for CommonJS packages does no harm', async () => {
  const js = "import { createRequire } from 'module'; const require = createRequire(import.meta.url);"
  const { away, app } = await bundled('print(await r.read("plain.txt.bz2").toArray())', {
    format: 'esm',
    banner: { js },
  })
  expect(run(app, away)).toHaveLength(1)
})

test.each(['esm', 'cjs'])(
  'without the module condition, the program says what to add: %s',
  async (format) => {
    const { app } = await bundled('', { format, conditions: ['production'] })
    expect(spawnSync(process.execPath, [app], { encoding: 'utf8' }).stderr).toMatch(
      /^Error: .*--conditions=module/m,
    )
  },
)

const RUNS_A_JOB = `const source = "export default { map: (line, emit) => emit('lines', 1), combine: (a, b) => a + b }"
print(await new r.Job({ name: 'count.js', source }, { input: 'five-lines.txt.xz' }).results().toArray())`

test('a Job works when riffle-mr is external', async () => {
  const { away, app } = await bundled(RUNS_A_JOB, { external: ['riffle-mr'] })
  install(away, 'riffle-mr')
  expect(run(app, away)).toEqual(["[ [ 'lines', 5 ] ]"])
})

test('so it does under a tool that applies the module condition, but bundles nothing', () => {
  const box = project(RUNS_A_JOB)
  cpSync(join(ROOT, 'test/fixtures/codecs'), box.folder, { recursive: true })
  const options = { cwd: box.folder, encoding: 'utf8' }
  const { stdout, stderr } = spawnSync(process.execPath, ['--conditions=module', 'app.mjs'], options)
  expect([stdout, stderr]).toEqual(["[ [ 'lines', 5 ] ]\n", ''])
})
