// MB/s at which one thread reads each format from a file. The records are counted and summed as a check.
//
//   npm run build && node bench/formats.js [--mb 64] [--runs 5] [--json] [CASE...]

import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'
import { accessLog } from '../dist/lib/formats/access-log/access-log.js'
import { csv, tsv } from '../dist/lib/formats/csv/csv.js'
import { fixedLength } from '../dist/lib/formats/fixed-length.js'
import { lines } from '../dist/lib/formats/lines.js'
import { logfmt } from '../dist/lib/formats/logfmt.js'
import { multiline } from '../dist/lib/formats/multiline.js'
import { ndjson } from '../dist/lib/formats/ndjson.js'
import { records } from '../dist/lib/formats/records.js'
import { sequenceFile } from '../dist/lib/formats/sequence-file/sequence-file.js'
import { syslog } from '../dist/lib/formats/syslog.js'
import { wholeFile } from '../dist/lib/input/split.js'
import { SplitReader, skipUpTo } from '../dist/lib/input/split-reader.js'
import { OutputBuffer } from '../dist/lib/output/format.js'
import { toRecords } from '../dist/lib/output/formats/records.js'
import { toSequenceFile } from '../dist/lib/output/formats/sequence-file.js'
import { localDisk } from '../dist/lib/storage/local-disk.js'
import { lineKinds, seededRandom } from './data/lines.js'
import { REQUEST } from './jobs/request.js'
import { summarize } from './measure.js'

const NGINX = `$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent" $request_time`
const TRACE = '\njava.io.IOException: Broken pipe'.concat(
  '\n\tat example.Server.send(Server.java:120)'.repeat(8),
)

/** Writes each request as a line of text. */
function text(lineOf, header = '') {
  return (out) => {
    out.text(header)
    return { write: (request) => out.text(`${lineOf(request)}\n`) }
  }
}

/** Writes each request as a pair, with an output format. */
function pairs(format) {
  return (out) => {
    const writer = format.open(out)
    return { write: ({ path, bytes }) => writer.write(path, bytes), end: () => writer.end?.() }
  }
}

const table = (separator, quote = '') =>
  text(
    ({ time, ip, path, bytes, agent }) => [time, ip, path, bytes, quote + agent + quote].join(separator),
    `${['time', 'ip', 'path', 'bytes', 'agent'].join(separator)}\n`,
  )
const combined = text(({ line }) => line)
const json = (more) => text(({ line: _, ...fields }) => JSON.stringify(fields).replace('{', `{${more}`))
const daemon = (headerOf) =>
  text((request) => `${headerOf(request)} ${request.bytes} ${request.path} ${request.agent}`)
const bytesField = (record) => Number(record.bytes)
const leadingNumber = ({ message }) => Number.parseInt(message, 10)

/** For each case: its format, how its file is written, and how to get the size of the response from a record. */
const CASES = {
  lines: [lines, text(({ bytes, line }) => `${bytes} ${line}`), (line) => Number.parseInt(line, 10)],
  'lines-and-regex': [lines, combined, (line) => Number(REQUEST.exec(line)[8])],
  accessLog: [accessLog, combined, bytesField],
  'accessLog-two-fields': [() => accessLog({ fields: ['path', 'bytes'] }), combined, bytesField],
  'accessLog-nginx': [() => accessLog(NGINX), text(({ line }) => `${line} 0.012`), bytesField],
  'accessLog-plain-path': [accessLog, text(({ line }) => line.replace('/Dec/', '/DEC/')), bytesField],
  'lines-and-JSON.parse': [lines, json(''), (line) => JSON.parse(line).bytes],
  ndjson: [ndjson, json(''), bytesField],
  'ndjson-bigint': [ndjson, json('"id":12345678901234567890,'), bytesField],
  logfmt: [
    logfmt,
    text((r) => `time=${r.time} ip=${r.ip} path=${r.path} bytes=${r.bytes} agent="${r.agent}"`),
    bytesField,
  ],
  'syslog-3164': [syslog, daemon(({ time }) => `Dec 10 ${time.slice(11, 19)} web httpd[42]:`), leadingNumber],
  'syslog-5424': [syslog, daemon(({ time }) => `<134>1 ${time} web httpd 42 - -`), leadingNumber],
  multiline: [
    multiline,
    text(({ time, bytes, path, agent }) => `${time} ${bytes} ${path} ${agent}${bytes % 20 ? '' : TRACE}`),
    (record) => Number.parseInt(record.slice(25, 31), 10),
  ],
  csv: [csv, table(','), bytesField],
  'csv-quoted': [csv, table(',', '"'), bytesField],
  tsv: [tsv, table('\t'), bytesField],
  fixedLength: [
    () => fixedLength(100),
    text(({ bytes }) => String.fromCharCode(bytes >> 14, (bytes >> 7) & 127, bytes & 127).padEnd(99)),
    (record) => (record[0] << 14) | (record[1] << 7) | record[2],
  ],
  sequenceFile: [sequenceFile, pairs(toSequenceFile()), ([, bytes]) => Number(bytes)],
  records: [records, pairs(toRecords()), ([, bytes]) => bytes],
}

/** Writes a case's file, and returns what reading it must find. */
function generate(name, path, sizeBytes) {
  const nextLine = lineKinds.accessLog(seededRandom(1))
  const out = new OutputBuffer()
  const writer = CASES[name][1](out)
  const expected = { count: 0, sum: 0 }
  while (out.at < sizeBytes) {
    const line = nextLine()
    const match = REQUEST.exec(line)
    const time = new Date(1.7e12 + 40 * expected.count++).toISOString()
    const bytes = Number(match[8])
    writer.write({ line, time, ip: match[1], path: match[6], bytes, agent: line.split('"')[5] })
    expected.sum += bytes
  }
  writer.end?.()
  writeFileSync(path, Buffer.concat([out.header ?? Buffer.alloc(0), out.written()]))
  return expected
}

async function timeReads({ name, path, runs, expected }) {
  const [makeFormat, , bytesOf] = CASES[name]
  const format = makeFormat()
  const file = { ...(await localDisk.stat(path)), name, path, isStream: false }
  const options = {
    encoding: 'utf-8',
    codecs: [],
    maxRecordBytes: 1 << 24,
    salvage: false,
    badRecords: skipUpTo(0),
  }
  const seconds = []
  for (let run = 0; run <= runs; run++) {
    let count = 0
    let sum = 0
    const startMs = performance.now()
    for await (const batch of new SplitReader(wholeFile(file), format, options).batches()) {
      count += batch.records.length
      for (const record of batch.records) sum += bytesOf(record)
    }
    seconds.push((performance.now() - startMs) / 1000)
    if (count !== expected.count || sum !== expected.sum) throw new Error(`${name} read the wrong records.`)
  }
  // The first run only warms up.
  return { name, bytes: file.size, records: expected.count, seconds: seconds.slice(1) }
}

function rowOf({ name, bytes, records, seconds }) {
  const { median, min, max } = summarize(seconds)
  const rate = (time) => Math.round(bytes / 1e6 / time)
  return `| ${name} | ${rate(median)} | ${rate(max)} to ${rate(min)} | ${Math.round((1e9 * median) / records)} |`
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      mb: { type: 'string', default: '64' },
      runs: { type: 'string', default: '5' },
      json: { type: 'boolean' },
    },
  })
  const names = positionals.length > 0 ? positionals : Object.keys(CASES)
  const unknown = names.find((name) => !Object.hasOwn(CASES, name))
  if (unknown) throw new Error(`There is no case ${unknown}. Choose from ${Object.keys(CASES).join(', ')}.`)

  const folder = mkdtempSync(join(tmpdir(), 'riffle-formats-'))
  const path = join(folder, 'input')
  const results = []
  if (!values.json) console.log('| Format | MB/s | Range | ns a record |\n| --- | ---: | ---: | ---: |')
  try {
    for (const name of names) {
      const expected = generate(name, path, 1e6 * Number(values.mb))
      // A thread of its own, as in a job, so that the code is not shaped by the formats before it.
      const task = { name, path, runs: Number(values.runs), expected }
      const [result] = await once(new Worker(new URL(import.meta.url), { workerData: task }), 'message')
      results.push(result)
      if (!values.json) console.log(rowOf(result))
    }
  } finally {
    rmSync(folder, { recursive: true })
  }
  if (values.json) console.log(JSON.stringify(results, null, 2))
}

if (isMainThread) await main()
else parentPort.postMessage(await timeReads(workerData))
