// The stream operators, each case in a process of its own.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { createReadStream, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import { createInterface } from 'node:readline'
import { Readable, Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { read, sortBy } from 'riffle-mr'
import split2 from 'split2'
import { count, npmScript, positive } from './arguments.js'
import { ensureDataset } from './data/datasets.js'
import { summarize } from './measure.js'
import { compiledFile } from './paths.js'
import { formatSpread, markdownTable } from './report/text.js'

interface StreamSample {
  /** A total over the records, by which the case is checked. */
  answer: number
  seconds: number
  stallMs: number
  peakMb: number
}

function sink<T>(take: (record: T) => void): Writable {
  return new Writable({ objectMode: true, write: (record, _encoding, done) => done(void take(record)) })
}

/** Each reads a file's lines, and hands them to `take`. */
const READERS: Record<string, (path: string, take: (line: string) => void) => Promise<void>> = {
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

async function readLines(name: string, path: string): Promise<number> {
  let bytes = 0
  await READERS[name](path, (line) => {
    bytes += line.length + 1
  })
  return bytes
}

interface User {
  id: number
  email: string
  score: number
  active: boolean
}

function* users(length: number): Generator<User> {
  for (let id = 0; id < length; id++) {
    const email = `user${Math.imul(id, 0x9e3779b1) >>> 0}@example.org`
    yield { id, email, score: id / 7, active: id % 3 === 0 }
  }
}

async function sortUsers(length: number): Promise<number> {
  let previous = ''
  let idTotal = 0
  const check = ({ id, email }: User) => {
    assert(email > previous)
    previous = email
    idTotal += id
  }
  const byEmail = sortBy((user: User) => user.email, { memory: '128m' })
  await pipeline(Readable.from(users(length)), byEmail, sink(check))
  return idTotal
}

async function runCase([name, argument]: string[]): Promise<StreamSample> {
  const delays = monitorEventLoopDelay({ resolution: 1 })
  delays.enable()
  const start = performance.now()
  const answer = await (name === 'sortBy' ? sortUsers(Number(argument)) : readLines(name, argument))
  const seconds = (performance.now() - start) / 1000
  return { answer, seconds, stallMs: delays.max / 1e6, peakMb: (process.resourceUsage().maxRSS * 1024) / 1e6 }
}

async function compareCases({ scale, runs }: { scale: number; runs: number }): Promise<string> {
  const logs = await ensureDataset({ kind: 'accessLog', megabytes: 500 * scale })
  const log = join(logs.path, readdirSync(logs.path)[0])
  const objects = Math.ceil(1e7 * scale)
  const cases = [
    ...Object.keys(READERS).map((name) => ({ name, argument: log, expected: logs.bytes })),
    { name: 'sortBy', argument: String(objects), expected: (objects * (objects - 1)) / 2 },
  ]
  const samples = cases.map((): StreamSample[] => [])
  for (let run = 0; run < runs; run++) {
    for (const [index, { name, argument, expected }] of cases.entries()) {
      const args = [compiledFile('streams.js'), name, argument]
      const sample: StreamSample = JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' }))
      assert.equal(sample.answer, expected, `${name} gave a wrong answer`)
      samples[index].push(sample)
    }
  }
  const rows = cases.map(({ name }, index) => {
    const stats = (field: keyof StreamSample) => summarize(samples[index].map((sample) => sample[field]))
    return [
      name,
      formatSpread(stats('seconds'), 2),
      stats('peakMb').max.toFixed(0),
      stats('stallMs').max.toFixed(0),
    ]
  })
  return markdownTable(['Case', 'Seconds (range)', 'Peak RSS, MB', 'Longest stall, ms'], rows)
}

const command = npmScript('bench:streams', "Times read() beside Node's own line readers, and sortBy().")
  .argument('[case]', 'run only this case, once, and print JSON')
  .argument('[input]', "a reader's file, or the number of objects for sortBy")
  .option('--scale <factor>', 'multiplies the size of every input', positive, 1)
  .option('--runs <count>', 'runs of each case', count, 3)
  .parse()

console.log(
  command.args.length > 0 ? JSON.stringify(await runCase(command.args)) : await compareCases(command.opts()),
)
