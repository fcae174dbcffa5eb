// A job's floor: its own `map` over the same input, on the same cores, with no engine and an `emit` that
// does nothing. What is left is reading, inflating, decoding and cutting lines, and the job's code.
// usage: node floor.js BUNDLED_JOB INPUT THREADS EXPECTED_LINES
import { once } from 'node:events'
import { closeSync, createReadStream, openSync, readdirSync, readSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parentPort, Worker, workerData } from 'node:worker_threads'
import { createGunzip } from 'node:zlib'

const NEWLINE = 10
const CHUNK_BYTES = 64 * 1024
const INFLATE_BYTES = 256 * 1024
const PIECE_BYTES = 8 * 1024 * 1024

/** A range of a file that one thread maps. */
interface Piece {
  path: string
  start: number
  end: number
}

interface FloorTask {
  bundle: string
  pieces: Piece[]
  /** The index of the first piece that no thread has taken, in shared memory. */
  nextPiece: Int32Array
}

/** A job as floor-engine.ts leaves it. */
interface FloorJob {
  input?: (line: string) => unknown
  map(record: unknown, emit: (key: unknown, value: unknown) => void): void
}

/** Pieces for the threads to share out: a gzip file whole, any other cut at line ends. */
function planPieces(folder: string): Piece[] {
  return readdirSync(folder).flatMap((name) => {
    const path = join(folder, name)
    const { size } = statSync(path)
    const pieces: Piece[] = []
    for (let start = 0; start < size; start = pieces[pieces.length - 1].end) {
      const isLast = name.endsWith('.gz') || size - start <= PIECE_BYTES
      pieces.push({ path, start, end: isLast ? size : nextLineStart(path, start + PIECE_BYTES, size) })
    }
    return pieces
  })
}

function nextLineStart(path: string, start: number, end: number): number {
  const [chunk] = readRange({ path, start, end })
  return start + chunk.indexOf(NEWLINE) + 1
}

function* readRange({ path, start, end }: Piece): Generator<Buffer> {
  const file = openSync(path, 'r')
  try {
    for (let at = start; at < end; at += CHUNK_BYTES) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - at))
      yield chunk.subarray(0, readSync(file, chunk, 0, chunk.length, at))
    }
  } finally {
    closeSync(file)
  }
}

function readPiece(piece: Piece): Iterable<Buffer> | AsyncIterable<Buffer> {
  if (!piece.path.endsWith('.gz')) return readRange(piece)
  const file = createReadStream(piece.path, { highWaterMark: INFLATE_BYTES })
  return file.pipe(createGunzip({ chunkSize: INFLATE_BYTES }))
}

/** Maps pieces until none is left, and returns the number of lines. */
async function mapPieces({ bundle, pieces, nextPiece }: FloorTask): Promise<number> {
  const { input: parse = (line: string) => line, map }: FloorJob = (await import(pathToFileURL(bundle).href))
    .default
  // Keeping the last pair stops the compiler from dropping the code that computes it.
  const last: unknown[] = []
  function emit(key: unknown, value: unknown) {
    last[0] = key
    last[1] = value
  }
  function mapLines(bytes: Buffer) {
    const lines = bytes.toString().split('\n')
    lines.pop()
    for (const line of lines) map(parse(line), emit)
    return lines.length
  }

  let count = 0
  const take = () => pieces[Atomics.add(nextPiece, 0, 1)]
  for (let piece = take(); piece; piece = take()) {
    let unfinished = Buffer.alloc(0)
    for await (const chunk of readPiece(piece)) {
      const bytes = Buffer.concat([unfinished, chunk])
      const end = bytes.lastIndexOf(NEWLINE) + 1
      count += mapLines(bytes.subarray(0, end))
      unfinished = bytes.subarray(end)
    }
  }
  return count
}

async function main([bundle, input, threads, expectedLines]: string[]): Promise<void> {
  const task: FloorTask = {
    bundle,
    pieces: planPieces(input),
    nextPiece: new Int32Array(new SharedArrayBuffer(4)),
  }
  const startWorker = () => once(new Worker(new URL(import.meta.url), { workerData: task }), 'message')
  const counts = await Promise.all(Array.from({ length: Number(threads) }, startWorker))
  const lines = counts.reduce((sum, [count]) => sum + count, 0)
  if (lines !== Number(expectedLines)) throw new Error(`Mapped ${lines} lines of ${expectedLines}.`)
}

if (parentPort) parentPort.postMessage(await mapPieces(workerData))
else await main(process.argv.slice(2))
