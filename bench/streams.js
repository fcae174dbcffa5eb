// The stream operators, each case in a process of its own.
//
//   npm run build && node bench/streams.js [--scale 1] [--runs 3]

import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createReadStream, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { createInterface } from 'node:readline'
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { fileURLToPath } from 'node:url'
import { parseArgs } from 'node:util'
import split2 from 'split2'
import { read, sortBy } from '../dist/lib/index.js'
import { ensureDataset } from './data/datasets.js'
import { summarize } from './measure.js'

const sink = (take) =>
  new Writable({ objectMode: true, write: (record, _encoding, done) => done(void take(record)) })

/** Each reads a file's lines, and hands them to `take`. */
const READERS = {
  'for await over readline': async (path, take) => {
    for await (const line of createInterface({ input: createReadStream(path), crlfDelay: Infinity }))
      take(line)
  },
  'split2 in a pipeline': (path, take) => pipeline(createReadStream(path), split2(), sink(take)),
  'read() in a pipeline': (path, take) => pipeline(read(path), sink(take)),
  'read().batches()': async (path, take) => {
    for await (const batch of read(path).batches()) for (const line of batch) take(line)
  },
}

async function readLines(name, path) {
  let bytes = 0
  await READERS[name](path, (line) => {
    bytes += line.length + 1
  })
  return bytes
}

async function sortObjects(count) {
  function* rows() {
    for (let id = 0; id < count; id++)
      yield {
        id,
        email: `user${Math.imul(id, 0x9e3779b1) >>> 0}@example.org`,
        score: id / 7,
        active: id % 3 === 0,
      }
  }
  let previous = ''
  let idTotal = 0
  const check = ({ id, email }) => {
    assert(email > previous)
    previous = email
    idTotal += id
  }
  await pipeline(
    Readable.from(rows()),
    sortBy((row) => row.email, { memory: '128m' }),
    sink(check),
  )
  return idTotal
}

async function runCase([name, argument]) {
  const delays = monitorEventLoopDelay({ resolution: 1 })
  delays.enable()
  const start = performance.now()
  const answer = await (name === 'sortBy' ? sortObjects(Number(argument)) : readLines(name, argument))
  const seconds = (performance.now() - start) / 1000
  return { answer, seconds, stallMs: delays.max / 1e6, peakMb: (process.resourceUsage().maxRSS * 1024) / 1e6 }
}

async function compare({ scale, runs }) {
  const logs = await ensureDataset({ kind: 'accessLog', megabytes: 500 * scale })
  const objects = Math.ceil(1e7 * scale)
  const cases = [
    ...Object.keys(READERS).map((name) => [name, join(logs.path, readdirSync(logs.path)[0]), logs.bytes]),
    ['sortBy', objects, (objects * (objects - 1)) / 2],
  ]
  const samples = cases.map(() => [])
  for (let run = 0; run < runs; run++) {
    for (const [index, [name, argument, expected]] of cases.entries()) {
      const sample = JSON.parse(
        execFileSync(process.execPath, [fileURLToPath(import.meta.url), name, argument]),
      )
      assert.equal(sample.answer, expected, `${name} gave a wrong answer`)
      samples[index].push(sample)
    }
  }
  console.log('| Case | Seconds (range) | Peak RSS, MB | Longest stall, ms |\n|---|---|---|---|')
  for (const [index, [name]] of cases.entries()) {
    const [time, peak, stall] = ['seconds', 'peakMb', 'stallMs'].map((field) =>
      summarize(samples[index].map((sample) => sample[field])),
    )
    const seconds = `${time.median.toFixed(2)} (${time.min.toFixed(2)}–${time.max.toFixed(2)})`
    console.log(`| ${name} | ${seconds} | ${peak.max.toFixed(0)} | ${stall.max.toFixed(0)} |`)
  }
}

const options = { scale: { type: 'string', default: '1' }, runs: { type: 'string', default: '3' } }
const { values, positionals } = parseArgs({ options, allowPositionals: true })
if (positionals.length > 0) console.log(JSON.stringify(await runCase(positionals)))
else await compare(values)
