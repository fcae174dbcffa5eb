// MB/s of plain bytes for each codec, beside its own command. Every output is checked.
//
//   npm run build && node bench/codecs.js [--mb 64] [--runs 3] [--json] [CODEC...]

import { spawnSync } from 'node:child_process'
import { closeSync, createReadStream, mkdtempSync, openSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { devNull, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { crc32 } from 'node:zlib'
import { codecNamed } from '../dist/codecs/registry.js'

// A case with no command reads what Riffle wrote. `share` shortens the input of the slow codecs.
const CASES = [
  { name: 'gzip', codec: 'gzip', command: ['gzip'] },
  { name: 'bgzf', codec: 'gzip', command: ['bgzip'] },
  { name: 'zstd', codec: 'zstd', command: ['zstd', '-q'] },
  { name: 'lz4', codec: 'lz4', command: ['lz4', '-q'] },
  { name: 'bzip2', codec: 'bzip2', command: ['bzip2'], share: 1 / 4 },
  { name: 'xz', codec: 'xz', command: ['xz', '-T1'], share: 1 / 4 },
  { name: 'deflate', codec: 'deflate', command: ['pigz', '-z', '-p1'] },
  { name: 'brotli', codec: 'brotli', command: ['brotli', '-q', '5'] },
  { name: 'hadoop-lz4', codec: 'hadoop-lz4' },
  { name: 'snappy', codec: 'snappy' },
]

const { values: options, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    mb: { type: 'string', default: '64' },
    runs: { type: 'string', default: '3' },
    json: { type: 'boolean' },
  },
})

function accessLog(length) {
  const log = Buffer.alloc(length)
  let state = 1
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) | 0
    return Math.floor(((state >>> 8) / 2 ** 24) ** 2 * limit)
  }
  for (let at = 0, line = 0; at < length; line++) {
    const client = `10.${below(256)}.${below(256)}.${below(256)}`
    const time = new Date(1.7e12 + line * 40).toISOString()
    const request = `"GET /items/${below(50_000)}?page=${below(20)} HTTP/1.1" ${[200, 304, 404][below(3)]}`
    const agent = `"Mozilla/5.0 (X11; Linux x86_64) Firefox/${100 + below(30)}.0"`
    at += log.write(`${client} [${time}] ${request} ${below(90_000)} ${agent}\n`, at)
  }
  return log
}

const open = (path) => createReadStream(path, { highWaterMark: 256 << 10 })

async function checksumOf(stream) {
  let checksum = 0
  for await (const chunk of stream) if (chunk.length > 0) checksum = crc32(chunk, checksum)
  return checksum
}

/** Runs a command from one file to another. */
function pipe([program, ...args], from, to) {
  const stdio = [openSync(from, 'r'), openSync(to, 'w')]
  const { status } = spawnSync(program, args, { stdio: [...stdio, 'inherit'] })
  stdio.forEach(closeSync)
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed`)
}

/** The median speed and every sample, after one run to warm up. */
async function measure(plainBytes, work) {
  const samples = []
  for (let run = 0; run <= Number(options.runs); run++) {
    const start = performance.now()
    await work()
    if (run > 0) samples.push(plainBytes / 1000 / (performance.now() - start))
  }
  return { median: samples.toSorted((a, b) => a - b)[samples.length >> 1], samples }
}

async function runCase({ name, codec: codecName, command, share = 1 }, log, folder) {
  const codec = codecNamed(codecName)
  const plain = log.subarray(0, log.length * share)
  const [source, ours, theirs, unpacked] = ['source', 'ours', 'theirs', 'unpacked'].map((file) =>
    join(folder, file),
  )
  const expected = crc32(plain)
  const check = async (stream) => {
    if ((await checksumOf(stream)) !== expected) throw new Error(`${name} gave the wrong bytes`)
  }
  const installed = command && !spawnSync(command[0], ['--version']).error
  const result = { name }
  writeFileSync(source, plain)

  if (codec.compress) {
    result.write = await measure(plain.length, () => writeFile(ours, codec.compress(open(source))))
    result.ratio = plain.length / statSync(ours).size
    await check(codec.decompress(open(ours)))
  }
  if (installed) {
    result.commandWrite = await measure(plain.length, () => pipe([...command, '-c'], source, theirs))
    result.commandRead = await measure(plain.length, () => pipe([...command, '-dc'], theirs, devNull))
    pipe([...command, '-dc'], codec.compress ? ours : theirs, unpacked)
    await check(open(unpacked))
  }
  if (installed || codec.compress) {
    result.read = await measure(plain.length, () => check(codec.decompress(open(installed ? theirs : ours))))
  }
  return result
}

function describe(speed) {
  if (!speed) return '-'
  const [low, high] = [Math.min(...speed.samples), Math.max(...speed.samples)].map(Math.round)
  return `${Math.round(speed.median)} (${low}-${high})`
}

const unknown = chosen.find((name) => !CASES.some((each) => each.name === name))
if (unknown) throw new Error(`no case is named ${unknown}; try ${CASES.map(({ name }) => name).join(', ')}`)

const folder = mkdtempSync(join(tmpdir(), 'riffle-codecs-'))
try {
  const log = accessLog(Number(options.mb) * 1e6)
  const results = []
  for (const each of CASES.filter(({ name }) => chosen.length === 0 || chosen.includes(name))) {
    results.push(await runCase(each, log, folder))
  }
  if (options.json) console.log(JSON.stringify(results, null, 2))
  else {
    console.log('MB/s of plain bytes: median (slowest-fastest)\n')
    console.log('| Codec | Riffle reads | Command reads | Riffle writes | Command writes | Ratio |')
    console.log('|---|---|---|---|---|---|')
    for (const { name, read, commandRead, write, commandWrite, ratio } of results) {
      const speeds = [read, commandRead, write, commandWrite].map(describe)
      console.log(`| ${[name, ...speeds, ratio?.toFixed(1) ?? '-'].join(' | ')} |`)
    }
  }
} finally {
  rmSync(folder, { recursive: true })
}
