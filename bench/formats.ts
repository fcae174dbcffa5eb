// MB/s at which one thread reads each format from a file. The records are counted and summed as a check.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { statSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { parentPort, Worker, workerData } from 'node:worker_threads'
import {
  accessLog,
  csv,
  fixedLength,
  type InputFormat,
  lines,
  logfmt,
  multiline,
  ndjson,
  type OutputFormat,
  read,
  records,
  sequenceFile,
  syslog,
  toRecords,
  toSequenceFile,
  tsv,
  write,
} from 'riffle-mr'
import { npmScript, parseCaseOptions } from './arguments.js'
import { LINE_KINDS, seededRandom } from './data/lines.js'
import { REQUEST } from './jobs/request.js'
import { summarize, timeAfterWarmUp } from './measure.js'
import { makeWorkFolder } from './paths.js'
import { markdownTable } from './report/text.js'

const NGINX = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" $request_time`
const TRACE = '\njava.io.IOException: Broken pipe'.concat(
  '\n\tat example.Server.send(Server.java:120)'.repeat(8),
)
const CHUNK_CHARS = 256 * 1024
/** About what a pair takes in a binary file, apart from its key's characters. */
const PAIR_OVERHEAD_BYTES = 12

/** What every case's records are made from: a line of an access log, and some of its fields. */
interface HttpRequest {
  line: string
  time: string
  ip: string
  path: string
  bytes: number
  agent: string
}

/** The number of records in a file, and the sum of their `bytes`. */
interface Totals {
  count: number
  sum: number
}

/** Writes requests from `next` to a file, until it has about `sizeBytes`. */
type FileWriter = (path: string, sizeBytes: number, next: () => HttpRequest) => Promise<void>

/** Writes each request as a line of text. */
function text(lineOf: (request: HttpRequest) => string, header = ''): FileWriter {
  return (path, sizeBytes, next) => {
    function* chunks() {
      let size = 0
      for (let chunk = header; size < sizeBytes; chunk = '') {
        while (chunk.length < Math.min(CHUNK_CHARS, sizeBytes - size)) chunk += `${lineOf(next())}\n`
        size += chunk.length
        yield chunk
      }
    }
    return writeFile(path, chunks())
  }
}

/** Writes each request as a pair, with an output format. */
function pairs(format: OutputFormat): FileWriter {
  return (path, sizeBytes, next) => {
    function* keysAndValues() {
      for (let size = 0; size < sizeBytes; ) {
        const request = next()
        size += request.path.length + PAIR_OVERHEAD_BYTES
        yield [request.path, request.bytes]
      }
    }
    return pipeline(keysAndValues, write(path, format, { overwrite: true }))
  }
}

const table = (separator: string, quote = '') =>
  text(
    ({ time, ip, path, bytes, agent }) => [time, ip, path, bytes, quote + agent + quote].join(separator),
    `${['time', 'ip', 'path', 'bytes', 'agent'].join(separator)}\n`,
  )
const combined = text(({ line }) => line)
const json = (more: string) =>
  text(({ line: _, ...fields }) => JSON.stringify(fields).replace('{', `{${more}`))
const daemon = (headerOf: (request: HttpRequest) => string) =>
  text((request) => `${headerOf(request)} ${request.bytes} ${request.path} ${request.agent}`)
const bytesField = (record: { bytes?: unknown }) => Number(record.bytes)
const leadingNumber = ({ message }: { message: string }) => Number.parseInt(message, 10)

/** A format, how its file is written, and how to get the size of the response from one of its records. */
function formatCase<R>(format: InputFormat<R>, writer: FileWriter, bytesOf: (record: R) => number) {
  async function reader(path: string): Promise<Totals> {
    let count = 0
    let sum = 0
    for await (const batch of read(path, format).batches()) {
      count += batch.length
      for (const record of batch) sum += bytesOf(record)
    }
    return { count, sum }
  }
  return { writer, reader }
}

const CASES: Record<string, ReturnType<typeof formatCase>> = {
  lines: formatCase(
    lines(),
    text(({ bytes, line }) => `${bytes} ${line}`),
    (line) => Number.parseInt(line, 10),
  ),
  'lines-and-regex': formatCase(lines(), combined, (line) => Number(REQUEST.exec(line)?.[8])),
  accessLog: formatCase(accessLog(), combined, bytesField),
  'accessLog-two-fields': formatCase(accessLog({ fields: ['path', 'bytes'] }), combined, bytesField),
  'accessLog-nginx': formatCase(
    accessLog(NGINX),
    text(({ line }) => `${line} 0.012`),
    bytesField,
  ),
  'accessLog-plain-path': formatCase(
    accessLog(),
    text(({ line }) => line.replace('/Dec/', '/DEC/')),
    bytesField,
  ),
  'lines-and-JSON.parse': formatCase(lines(), json(''), (line) => JSON.parse(line).bytes),
  ndjson: formatCase(ndjson(), json(''), bytesField),
  'ndjson-bigint': formatCase(ndjson(), json('"id":12345678901234567890,'), bytesField),
  logfmt: formatCase(
    logfmt(),
    text((r) => `time=${r.time} ip=${r.ip} path=${r.path} bytes=${r.bytes} agent="${r.agent}"`),
    bytesField,
  ),
  'syslog-3164': formatCase(
    syslog(),
    daemon(({ time }) => `Dec 10 ${time.slice(11, 19)} web httpd[42]:`),
    leadingNumber,
  ),
  'syslog-5424': formatCase(
    syslog(),
    daemon(({ time }) => `<134>1 ${time} web httpd 42 - -`),
    leadingNumber,
  ),
  multiline: formatCase(
    multiline(),
    text(({ time, bytes, path, agent }) => `${time} ${bytes} ${path} ${agent}${bytes % 20 ? '' : TRACE}`),
    (record) => Number.parseInt(record.slice(25, 31), 10),
  ),
  csv: formatCase(csv(), table(','), bytesField),
  'csv-quoted': formatCase(csv(), table(',', '"'), bytesField),
  tsv: formatCase(tsv(), table('\t'), bytesField),
  fixedLength: formatCase(
    fixedLength(100),
    text(({ bytes }) => String.fromCharCode(bytes >> 14, (bytes >> 7) & 127, bytes & 127).padEnd(99)),
    (record) => (record[0] << 14) | (record[1] << 7) | record[2],
  ),
  sequenceFile: formatCase(sequenceFile(), pairs(toSequenceFile()), ([, bytes]) => Number(bytes)),
  records: formatCase(records<string, number>(), pairs(toRecords()), ([, bytes]) => bytes),
}

/** Writes a case's file, and returns what reading it must find. */
async function generate(name: string, path: string, sizeBytes: number): Promise<Totals> {
  const nextLine = LINE_KINDS.accessLog(seededRandom(1))
  const totals = { count: 0, sum: 0 }
  await CASES[name].writer(path, sizeBytes, () => {
    const line = nextLine()
    const match = REQUEST.exec(line)
    assert(match)
    const time = new Date(1.7e12 + 40 * totals.count++).toISOString()
    const bytes = Number(match[8])
    totals.sum += bytes
    return { line, time, ip: match[1], path: match[6], bytes, agent: line.split('"')[5] }
  })
  return totals
}

interface FormatTask {
  name: string
  path: string
  runs: number
  expected: Totals
}

interface FormatResult {
  name: string
  bytes: number
  records: number
  seconds: number[]
}

async function timeReads({ name, path, runs, expected }: FormatTask): Promise<FormatResult> {
  const seconds = await timeAfterWarmUp(runs, async () => {
    assert.deepEqual(await CASES[name].reader(path), expected, `${name} read the wrong records.`)
  })
  return { name, bytes: statSync(path).size, records: expected.count, seconds }
}

function rowOf({ name, bytes, records, seconds }: FormatResult): string[] {
  const { median, min, max } = summarize(seconds)
  const rate = (time: number) => (bytes / 1e6 / time).toFixed(0)
  return [name, rate(median), `${rate(max)} to ${rate(min)}`, ((1e9 * median) / records).toFixed(0)]
}

async function main(): Promise<void> {
  const script = npmScript('bench:formats', 'Times reading each input format on one thread.')
  const { names, mb, runs, json } = parseCaseOptions(script, Object.keys(CASES), 5)

  const path = join(makeWorkFolder(join(tmpdir(), 'riffle-formats-')), 'input')
  const results: FormatResult[] = []
  for (const name of names) {
    const task: FormatTask = { name, path, runs, expected: await generate(name, path, 1e6 * mb) }
    // A thread of its own, as in a job, so that V8 has not optimised the code for an earlier format.
    const [result] = await once(new Worker(new URL(import.meta.url), { workerData: task }), 'message')
    results.push(result)
  }
  const headings = ['Format', 'MB/s', 'Range', 'ns a record']
  console.log(json ? JSON.stringify(results, null, 2) : markdownTable(headings, results.map(rowOf)))
}

if (parentPort) parentPort.postMessage(await timeReads(workerData))
else await main()
