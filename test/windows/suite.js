// Runs in Windows' own Node, in a project that has the package installed. See .ci/test-on-windows.

import assert from 'node:assert/strict'
import { once } from 'node:events'
import { closeSync, openSync } from 'node:fs'
import { toNamespacedPath } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, test } from 'node:test'
import { setTimeout as delay } from 'node:timers/promises'
import { gzipSync } from 'node:zlib'
import { read, write } from 'riffle-mr'
import { create as createTar } from 'tar'
import { sandbox } from './sandbox.js'

assert.equal(process.platform, 'win32')

const WORD_COUNT = `
import { defineJob, type Emit, sum } from 'riffle-mr'
import { wordsOf } from './lib/words.js'
export default defineJob({
  map: (line: string, emit: Emit<string, number>) => wordsOf(line).forEach((word) => emit(word, 1)),
  combine: sum,
})`
const JOB = {
  'count.ts': WORD_COUNT,
  'lib/words.ts': `export const wordsOf = (line: string): string[] => line.split(' ')`,
}

const outputOf = (box, folder) =>
  box
    .list(folder)
    .filter((name) => name.startsWith('part-'))
    .map((name) => box.read(`${folder}/${name}`))
    .join('')

const writeOne = (path, options) => once(write(path, undefined, options).end('new'), 'finish')

function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch {
    return false
  }
}

describe('on Windows', { concurrency: 2, timeout: 240_000 }, () => {
  test('a TypeScript job spills, and reports', async () => {
    const word = (number) => String(number).padStart(1000, '0')
    const count = 80_000
    const lines = Array.from({ length: count }, (_, at) => `${word((at * 7919) % count)}\r\n`)
    const box = sandbox({ ...JOB, 'in.txt': lines.join(''), 'report.json': '' })
    await box.riffle('run count.ts in.txt -o results\\out --memory 256m --report report.json'.split(' '))
    const expected = Array.from({ length: count }, (_, at) => `${word(at)}\t1\n`)
    assert.ok(outputOf(box, 'results/out') === expected.join(''))
    assert.ok(JSON.parse(box.read('report.json')).counters.SPILLED_BYTES > 0)
  })

  test('a query takes a glob with backslashes, and fields from its folders', async () => {
    const box = sandbox({
      'logs/day=1/a.gz': gzipSync('{"n":1}\n{"n":2}\n'),
      'logs/day=2/B.GZ': gzipSync('{"n":4}\n'),
      'logs/day=2/c.txt': '{"n":8}\n',
    })
    const { stdout } = await box.riffle(['query', 'logs\\*\\*.gz', '--by', 'day,_file', '--agg', 'sum(n)'])
    assert.equal(stdout, '1\tlogs/day=1/a.gz\t3\n2\tlogs/day=2/B.GZ\t4\n')
  })

  test('a folder that was typed adds no field to a whole record', async () => {
    const box = sandbox({ 'app=web/day=1/a.ndjson': '{"n":1}\n' })
    const { stdout } = await box.riffle(['query', '.\\app=web\\', '--to', 'ndjson'])
    assert.deepEqual(JSON.parse(stdout), { n: 1, day: '1' })
  })

  test("a lookup's table is found inside an archive, and gives fields from its folders", async () => {
    const box = sandbox({ 'in.ndjson': '{"id":1}\n', 'zone=eu/a.csv': 'id,name\n1,web\n' })
    box.write('tables/all.tar', '')
    createTar({ file: box.path('tables/all.tar'), cwd: box.folder, sync: true }, ['zone=eu', 'in.ndjson'])
    const lookup = 'tables\\all.tar\\*\\*.csv as t on id == t.id'
    const { stdout } = await box.riffle(['query', 'in.ndjson', '--lookup', lookup, '--by', 't.name,t.zone'])
    assert.equal(stdout, 'web\teu\t1\n')
  })

  test('every spelling of a path finds its file, once', async () => {
    const box = sandbox({ 'logs/web/a.log': 'a\n', 'logs/web/b[1].txt': 'b\n' })
    createTar({ file: box.path('logs.tar'), cwd: box.folder, sync: true }, ['logs'])
    const spellings = [
      'logs\\web\\a.log',
      'logs/*\\*.log',
      'LOGS\\*\\A.LOG',
      'logs\\**\\*.log',
      'logs\\{web,db}\\?.log',
      'logs\\*\\..\\web\\a.*',
    ].map((name) => `${box.folder}\\${name}`)
    spellings.push(spellings[1].toLowerCase(), toNamespacedPath(spellings[1]))
    for (const input of [...spellings, spellings, box.path('logs.tar\\logs\\*\\*.log')])
      assert.deepEqual(await read(input).toArray(), ['a'], String(input))
    assert.deepEqual(await read(box.path('logs\\*\\b[[]1].*')).toArray(), ['b'])
  })

  test('-o --overwrite replaces an output, on another drive than the package', async () => {
    const box = sandbox(
      { ...JOB, 'in.txt': 'b a\nb\n', 'out/part-r-00009': 'old\n', 'out/_SUCCESS': '' },
      process.env.SECOND_DRIVE,
    )
    await box.riffle(['run', 'count.ts', 'in.txt', '-o', `${box.path('out')}\\`, '--overwrite'])
    assert.equal(outputOf(box, 'out'), 'a\t1\nb\t2\n')
    assert.deepEqual(box.list(), ['count.ts', 'in.txt', 'lib', 'out'])
    assert.ok(box.list('out').includes('_SUCCESS'))
  })

  test('an output may not overlap an input, in any letter case', async () => {
    const box = sandbox({ 'logs/a.txt': 'a\n', 'out/part-r-00000': 'a\n' })
    const refusal = async (...args) => (await box.riffle(['sort', ...args], { status: 2 })).stderr
    assert.match(await refusal('logs', '-o', box.path('LOGS\\new').toLowerCase()), /lies inside the input/)
    assert.match(await refusal('OUT\\part*', '-o', 'out', '--overwrite'), /holds the input/)
    assert.match(await refusal('logs', '-o', 'new', '--tmp', 'NEW\\tmp'), /inside the output/)
  })

  test('--state reads only what is new, and sees a change in what the job reads', async () => {
    const job = `import { readFileSync } from 'node:fs'
      import { sum } from 'riffle-mr'
      const { weight } = await import(\`./\${readFileSync('which.txt', 'utf8')}.mjs\`)
      export default { map: (line, emit) => emit(line, weight), combine: sum }`
    const box = sandbox({
      'job.js': job,
      'which.txt': 'one',
      'one.mjs': 'export const weight = 1',
      'logs/a.log': 'a\nb\n',
    })
    const run = async () =>
      (await box.riffle('run job.js logs\\*.log --state kept\\state --report r.json'.split(' '))).stdout
    assert.equal(await run(), 'a\t1\nb\t1\n')
    box.write('logs/b.log', 'b\n')
    assert.equal(await run(), 'a\t1\nb\t2\n')
    assert.equal(JSON.parse(box.read('r.json')).counters.REUSED_INPUT_RECORDS, 2)
    box.write('one.mjs', 'export const weight = 5')
    assert.equal(await run(), 'a\t5\nb\t10\n')
    assert.ok(!box.list('kept/state').some((name) => name.includes('lock')))
  })

  test('a pipeline reads, sorts on disk and writes', async () => {
    const numbers = Array.from({ length: 50_000 }, (_, at) => `${at}\n`)
    const box = sandbox({
      'in/a.gz': gzipSync(numbers.toReversed().join('')),
      'out/sorted.gz': 'old',
      'app.js': String.raw`import { readFileSync } from 'node:fs'
        import { pipeline } from 'node:stream/promises'
        import { gunzipSync } from 'node:zlib'
        import { read, sortBy, write } from 'riffle-mr'
        const target = write('out\\sorted.gz', undefined, { overwrite: true })
        await pipeline(read('in\\*.gz'), sortBy(Number, { memory: '1m' }), target)
        process.stdout.write(gunzipSync(readFileSync('out/sorted.gz')))`,
    })
    assert.ok((await box.node(['app.js'])).stdout === numbers.join(''))
    assert.deepEqual(box.list('out'), ['sorted.gz'])
  })

  test('write() refuses a name that Windows forbids, and a drive that is not there', async () => {
    const box = sandbox()
    for (const name of ['at 12:30.txt', 'why?\\a.txt', 'NUL.txt', 'end.'])
      await assert.rejects(writeOne(box.path(name)), /Windows does not allow the name/)
    await assert.rejects(writeOne('Q:\\out\\a.txt'), /Cannot write the output in Q:/)
    assert.deepEqual(box.list(), [])
  })

  test('write() waits for a program that has the old file open, but not for ever', async () => {
    const box = sandbox({ 'a.txt': 'old' })
    const held = openSync(box.path('a.txt'))
    await assert.rejects(
      writeOne(box.path('a.txt'), { overwrite: true }),
      /another program has the output open/,
    )
    assert.equal(box.read('a.txt'), 'old')
    await Promise.all([
      writeOne(box.path('a.txt'), { overwrite: true }),
      delay(200).then(() => closeSync(held)),
    ])
    assert.equal(box.read('a.txt'), 'new\n')
  })

  test('named outputs and rejects get names that Windows allows', async () => {
    const box = sandbox({
      'job.js': `export default { reducers: 0, map(line, emit, task) {
        if (line === 'bad') throw new Error('invalid')
        task.output(line)(line) } }`,
      'in.txt': 'aux.example.com\n12:30\nbad\n',
      'cases.txt': 'web\nWEB\n',
    })
    await box.riffle('run job.js in.txt -o out --skip-bad 1 --rejects bad.ndjson'.split(' '))
    const named = box.list('out').filter((name) => !/^(?:part|_)/.test(name))
    assert.deepEqual(named, ['%61ux.example.com-m-00000', '12%3A30-m-00000'])
    assert.equal(JSON.parse(box.read('bad.ndjson')).text, 'bad')
    const { stderr } = await box.riffle('run job.js cases.txt -o cases'.split(' '), { status: 1 })
    assert.match(stderr, /differs only in letter case/)
  })

  test("an error shows the job's own line", async () => {
    const files = { 'job.ts': `export default {\n  map() { throw new Error('no') },\n}`, 'in.txt': 'a\n' }
    for (const box of [sandbox(files), sandbox(files, process.env.SECOND_DRIVE)]) {
      const { stderr } = await box.riffle(['run', 'job.ts', 'in.txt'], { status: 1 })
      assert.ok(stderr.includes(`at ${box.path('job.ts')}:2:`), stderr)
    }
  })

  test('the memory limit holds', async () => {
    const job = `const kept = []
      export default { map() { while (kept.length < 1000) kept.push(new Array(100_000).fill(0.5)) } }`
    const box = sandbox({ 'job.js': job, 'in.txt': 'a\n' })
    const { stderr } = await box.riffle('run job.js in.txt --memory 256m'.split(' '), { status: 1 })
    assert.match(stderr, /--memory/)
  })

  test('a killed job takes its processes with it, and the next clears its lock and files', async () => {
    const box = sandbox({
      'job.js': `import { spawn } from 'node:child_process'
        export default { async map(line, emit) {
          if (line !== 'wait') return emit(line, 1)
          const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 1e6)'])
          console.error(JSON.stringify([process.pid, child.pid]))
          await new Promise((resolve) => child.on('exit', resolve)) } }`,
      'in.txt': 'wait\n',
    })
    const args = 'run job.js in.txt -o out --state state --quiet'.split(' ')
    const child = box.start(args)
    const pids = JSON.parse(await once(child.stderr, 'data'))
    child.kill()
    while ([child.pid, ...pids].some(isRunning)) await delay(50)
    box.write('in.txt', 'a\n')
    await box.riffle(args)
    assert.deepEqual(box.list(), ['in.txt', 'job.js', 'out', 'state'])
  })

  test('sort reads standard input, and cat stops quietly when its reader has gone', async () => {
    const box = sandbox({ 'in.txt': 'line\n'.repeat(1e6) })
    assert.equal((await box.riffle(['sort', '-'], { input: 'b\na\n' })).stdout, 'a\nb\n')
    const child = box.start(['cat', 'in.txt'])
    child.stdout.once('data', () => child.stdout.destroy())
    const [stderr] = await Promise.all([text(child.stderr), once(child, 'close')])
    assert.deepEqual([child.exitCode, stderr], [0, ''])
  })

  test('Streaming runs a script through its interpreter', async () => {
    const box = sandbox({
      'C#/map.cjs': `process.stdin.resume().on('end', () => console.log(process.env.mapreduce_map_input_file))`,
      'in/a.txt': 'a\n',
    })
    const args = ['streaming', '-files', 'C#\\map.cjs', '-input', 'in\\*.txt', '-output', 'out', '-mapper']
    const { stderr } = await box.riffle([...args, 'map.cjs'], { status: 1 })
    assert.match(stderr, /Put its interpreter first/)
    await box.riffle([...args, `"${process.execPath}" map.cjs`])
    assert.equal(outputOf(box, 'out'), `file:/${box.path('in/a.txt').replaceAll('\\', '/')}\t\n`)
  })
})
