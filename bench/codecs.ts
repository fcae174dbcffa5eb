// MB/s of plain bytes for each codec, beside its own command. Every output is checked.
import { spawnSync } from 'node:child_process'
import { closeSync, createReadStream, openSync, statSync, writeFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { devNull, tmpdir } from 'node:os'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import type { ByteStream } from 'riffle-mr'
// The public API does not give the built-in codecs themselves.
import { codecNamed } from '../dist/codecs/registry.js'
import { npmScript, parseCaseOptions } from './arguments.js'
import { LINE_KINDS, seededRandom } from './data/lines.js'
import { summarize, timeAfterWarmUp } from './measure.js'
import { makeWorkFolder } from './paths.js'
import { formatSpread, markdownTable, NO_FIGURE } from './report/text.js'

interface CodecCase {
  /** The case's own name by default. */
  codec?: string
  /** Without one, Riffle reads what it wrote itself. */
  command?: string[]
  /** The fraction of the input that a slow codec is given. */
  share?: number
}

const CASES: Record<string, CodecCase> = {
  gzip: { command: ['gzip'] },
  bgzf: { codec: 'gzip', command: ['bgzip'] },
  zstd: { command: ['zstd', '-q'] },
  lz4: { command: ['lz4', '-q'] },
  bzip2: { command: ['bzip2'], share: 1 / 4 },
  xz: { command: ['xz', '-T1'], share: 1 / 4 },
  deflate: { command: ['pigz', '-z', '-p1'] },
  brotli: { command: ['brotli', '-q', '5'] },
  'hadoop-lz4': {},
  snappy: {},
}

/** In MB/s of plain bytes. */
interface Speed {
  median: number
  samples: number[]
}

interface CodecResult {
  name: string
  read?: Speed
  write?: Speed
  commandRead?: Speed
  commandWrite?: Speed
  ratio?: number
}

const script = npmScript('bench:codecs', 'Times each codec beside its own command.')
const { names, mb, runs, json } = parseCaseOptions(script, Object.keys(CASES), 3)

function accessLog(length: number): Buffer {
  const log = Buffer.alloc(length)
  const nextLine = LINE_KINDS.accessLog(seededRandom(1))
  for (let at = 0; at < log.length; ) at += log.write(`${nextLine()}\n`, at)
  return log
}

const open = (path: string) => createReadStream(path, { highWaterMark: 256 << 10 })

async function checksumOf(stream: ByteStream): Promise<number> {
  let checksum = 0
  for await (const chunk of stream) if (chunk.length > 0) checksum = crc32(chunk, checksum)
  return checksum
}

/** Runs a command from one file to another. */
function pipe([program, ...args]: string[], from: string, to: string): void {
  const stdio = [openSync(from, 'r'), openSync(to, 'w')]
  const { status } = spawnSync(program, args, { stdio: [...stdio, 'inherit'] })
  stdio.forEach(closeSync)
  if (status !== 0) throw new Error(`${program} ${args.join(' ')} failed`)
}

async function runCase(name: string, log: Buffer, folder: string): Promise<CodecResult> {
  const { codec: codecName = name, command, share = 1 } = CASES[name]
  const codec = codecNamed(codecName)
  if (!codec) throw new Error(`There is no codec ${codecName}.`)
  const compress = codec.compress?.bind(codec)
  const hasCommand = command && !spawnSync(command[0], ['--version']).error

  const plain = log.subarray(0, log.length * share)
  const expected = crc32(plain)
  const [source, ours, theirs, unpacked] = ['source', 'ours', 'theirs', 'unpacked'].map((file) =>
    join(folder, file),
  )
  writeFileSync(source, plain)

  async function check(stream: ByteStream) {
    if ((await checksumOf(stream)) !== expected) throw new Error(`${name} gave the wrong bytes`)
  }
  async function speedOf(work: () => unknown): Promise<Speed> {
    const samples = (await timeAfterWarmUp(runs, work)).map((seconds) => plain.length / 1e6 / seconds)
    return { median: summarize(samples).median, samples }
  }

  const result: CodecResult = { name }
  if (compress) {
    result.write = await speedOf(() => writeFile(ours, compress(open(source))))
    result.ratio = plain.length / statSync(ours).size
    await check(codec.decompress(open(ours)))
  }
  if (hasCommand) {
    result.commandWrite = await speedOf(() => pipe([...command, '-c'], source, theirs))
    result.commandRead = await speedOf(() => pipe([...command, '-dc'], theirs, devNull))
    pipe([...command, '-dc'], compress ? ours : theirs, unpacked)
    await check(open(unpacked))
  }
  if (hasCommand || compress) {
    result.read = await speedOf(() => check(codec.decompress(open(hasCommand ? theirs : ours))))
  }
  return result
}

function toTable(results: CodecResult[]): string {
  const headings = ['Codec', 'Riffle reads', 'Command reads', 'Riffle writes', 'Command writes', 'Ratio']
  const cell = (speed?: Speed) => formatSpread(speed && summarize(speed.samples), 0)
  const rows = results.map(({ name, read, commandRead, write, commandWrite, ratio }) => [
    name,
    ...[read, commandRead, write, commandWrite].map(cell),
    ratio?.toFixed(1) ?? NO_FIGURE,
  ])
  return `MB/s of plain bytes: median (slowest–fastest)\n\n${markdownTable(headings, rows)}`
}

const folder = makeWorkFolder(join(tmpdir(), 'riffle-codecs-'))
const log = accessLog(mb * 1e6)
const results: CodecResult[] = []
for (const name of names) results.push(await runCase(name, log, folder))
console.log(json ? JSON.stringify(results, null, 2) : toTable(results))
