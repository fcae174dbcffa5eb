// The peak memory of all a job's processes, measured from outside. RIFFLE_SOAK=short takes a tenth of each case.

import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { describe, expect, onTestFinished, test } from 'vitest'
import { measure } from '../../bench/measure.js'
import { upTo } from '../support/read.js'
import { BIN, jobText, sandbox } from '../support/sandbox.js'

const scaled = (count) => (process.env.RIFFLE_SOAK === 'short' ? count / 10 : count)
const [KEYS, VALUES, KILOBYTES, FILES] = [20e6, 50e6, 2e6, 1e5].map(scaled)

/** Each of a thousand lines stands for a thousandth of the numbers up to `count`. */
const spread = (count, body) => `map(line, emit) { for (let n = line - 1; n < ${count}; n += 1000) ${body} }`
const oneCall = (count, body) =>
  `map(line, emit) { if (line === '1') for (let n = 0; n < ${count}; n++) ${body} }`
const COUNT_VALUES = 'reduce(key, values, emit) { let n = 0; for (const _ of values) n++; emit(key, n) }'
const NOISE =
  'const noise = (await import("node:crypto")).randomBytes(1 << 20).toString("hex"), kb = (n) => noise.substr(n * 1031 % 2e6, 1000)'

function longLines(box) {
  const filler = 'x'.repeat(1 << 20)
  mkdirSync(box.path('input'))
  for (const n of upTo(scaled(1500)))
    writeFileSync(box.path(`input/${n >> 7}`), `a-key-of-some-length-${n} ${filler}\n`, { flag: 'a' })
}

function longestRecords(box, mebibytes) {
  const line = () => randomBytes((mebibytes << 20) / 64 - 1).toString('hex')
  for (const n of upTo(4)) box.write(`input/${n}`, upTo(10).map(line).join('\n'))
}

function manyFiles(box) {
  for (const n of upTo(FILES)) box.write(`input/day-${n % 100}/access-log-from-host-${n}.log`, `${n}\n`)
}

const CASES = [
  { name: 'distinct keys', job: `${spread(KEYS, 'emit("key-" + n, 1)')}, combine: r.sum`, lines: KEYS },
  {
    name: 'distinct keys with objects',
    job: `${spread(KEYS / 4, 'emit(n, { ids: [n] })')}, combine: (a) => a`,
    lines: KEYS / 4,
  },
  { name: 'values under one key', job: `${spread(VALUES, 'emit("k", n)')}, ${COUNT_VALUES}`, values: VALUES },
  {
    name: 'one call that emits many pairs',
    job: `${oneCall(VALUES, 'emit(n % 3, n)')}, ${COUNT_VALUES}`,
    values: VALUES,
  },
  {
    name: 'one call that emits gigabytes under one key',
    job: `${oneCall(KILOBYTES, 'emit(0, kb(n))')}, ${COUNT_VALUES}`,
    values: KILOBYTES,
  },
  { name: 'the same, map-only', job: `${oneCall(KILOBYTES, 'emit(kb(n))')}, reducers: 0`, lines: KILOBYTES },
  {
    name: 'long lines whose short keys are kept',
    input: longLines,
    job: 'map: (line, emit) => emit(line.slice(0, line.indexOf(" ")), line.slice(0, 20)), combine: (a) => a',
    lines: scaled(1500),
  },
  {
    name: 'long texts whose short keys wait in a queue',
    job: `map(line, emit) {
      const text = "a-key-of-some-length-" + line + " " + (line > 400 ? noise : "")
      emit(text.slice(0, text.indexOf(" ")), 1)
    }, combine: r.sum`,
    input: (box) => box.write('input', upTo(1000).join('\n')),
    lines: 1000,
  },
  {
    name: 'records as long as the default limit allows',
    input: longestRecords,
    job: 'map: (line, emit) => emit(line)',
    lines: 40,
  },
  { name: 'many files', input: manyFiles, job: 'map: (line, emit) => emit(line)', lines: FILES },
  {
    name: 'a slow reader of stdout',
    job: spread(KILOBYTES / 2, 'emit(n, kb(n))'),
    lines: KILOBYTES / 2,
    pauseSeconds: scaled(40),
  },
]

describe.skipIf(process.platform !== 'linux').each([256, 512])('--memory %im', (mebibytes) => {
  test.each(CASES)('$name', async ({ name, input, job, lines, values, pauseSeconds = 0 }) => {
    const box = sandbox({ 'job.ts': jobText(job, NOISE) })
    if (input) input(box, mebibytes)
    else box.write('input', upTo(1000).join('\n'))
    const riffle = [
      process.execPath,
      BIN,
      'run',
      'job.ts',
      'input',
      '--memory',
      `${mebibytes}m`,
      '--tmp',
      box.tmp,
      '--workers',
      '2',
    ]
    const splits = input ? [] : ['--split-size', '1000']
    const script = `set -o pipefail; ulimit -n 128; "$@" --report report.json | (sleep ${pauseSeconds}; wc -l)`
    const run = await measure(['bash', '-c', script, 'bash', ...riffle, ...splits], {
      cwd: box.folder,
      stdout: box.path('count'),
    })

    console.log(
      `${mebibytes}m, ${name}: peak ${Math.round(run.peakBytes / 2 ** 20)} MiB in ${Math.round(run.wallSeconds)} s`,
    )
    expect(run.status, run.stderr).toBe(0)
    expect(run.peakBytes).toBeLessThan(mebibytes * 2 ** 20)
    if (lines) expect(Number(readFileSync(box.path('count')))).toBe(lines)
    else expect(box.json('report.json').counters.REDUCE_INPUT_RECORDS).toBe(values)
  })
})

test.skipIf(process.platform !== 'linux')(
  'distinct lines are counted within 256m on a busy machine',
  async () => {
    const box = sandbox({ 'job.ts': jobText('map: (line, emit) => emit(line, 1), combine: r.sum') })
    await measure(['seq', '17000000'], { stdout: box.path('input') })
    const spinners = upTo(2 * availableParallelism()).map(() => spawn('sh', ['-c', 'while :; do :; done']))
    onTestFinished(() => spinners.forEach((spinner) => void spinner.kill()))
    const command = [process.execPath, BIN, ...'run job.ts input -o out --overwrite --memory 256m'.split(' ')]
    for (const _ of upTo(process.env.RIFFLE_SOAK === 'short' ? 1 : 5)) {
      const run = await measure([...command, '--report', 'report.json'], { cwd: box.folder })
      console.log(`256m, under load: peak ${Math.round(run.peakBytes / 2 ** 20)} MiB`)
      expect(run.status, run.stderr).toBe(0)
      expect(run.peakBytes).toBeLessThan(256 * 2 ** 20)
      const { counters, attempts } = box.json('report.json')
      expect(counters.REDUCE_OUTPUT_RECORDS).toBe(17e6)
      expect(attempts.filter(({ state }) => state !== 'succeeded')).toEqual([])
    }
  },
)

test.skipIf(process.platform !== 'linux')("a query's p95 and distinct are exact within 256m", async () => {
  const box = sandbox()
  // Each value is in both files, so that it must be merged from two runs.
  mkdirSync(box.path('input'))
  for (const name of ['a', 'b'])
    await measure(['seq', '-f', 'n=%.0f', String(KEYS)], { stdout: box.path('input', name) })
  const question = ['--format', 'logfmt', '--agg', 'p95(n), median(n), distinct(n)']
  const command = [process.execPath, BIN, 'query', 'input', ...question, '--memory', '256m', '--tmp', box.tmp]
  const run = await measure(command, { cwd: box.folder, stdout: box.path('answer') })
  console.log(`256m, exact aggregates: peak ${Math.round(run.peakBytes / 2 ** 20)} MiB`)
  expect(run.status, run.stderr).toBe(0)
  expect(run.peakBytes).toBeLessThan(256 * 2 ** 20)
  expect(box.read('answer')).toBe(`${(KEYS / 100) * 95}\t${(KEYS + 1) / 2}\t${KEYS}\n`)
})
