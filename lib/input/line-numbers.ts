// A split counts lines from its own start. The lines before it are counted only if a message needs them.

import { scanLines } from '../kernel/scan.js'
import { type OpenOptions, openSplit } from './open-split.js'
import type { Split } from './split.js'

const LF = 0x0a
const CR = 0x0d

/** Past these sizes, a message gives the byte offset rather than keep the user waiting. */
const MAX_PLAIN_BYTES = 8 * 2 ** 30
const MAX_COMPRESSED_BYTES = 16 << 20

/** Where the last count ended, so that a file with bad records in every split is counted once. */
let lastCount = { file: '', start: 0, lines: 0 }

/** How many lines end before a split starts, or undefined if that would take too long to find. */
export async function linesBefore(split: Split, compressed: boolean, options: OpenOptions) {
  if (split.start === 0) return 0
  const file = `${split.file.path} ${split.file.identity} ${split.file.changedMs}`
  const from = lastCount.file === file && lastCount.start <= split.start ? lastCount : { start: 0, lines: 0 }
  if (from.start === split.start) return from.lines
  if (split.start - from.start > (compressed ? MAX_COMPRESSED_BYTES : MAX_PLAIN_BYTES)) return undefined

  const uncounted = { file: split.file, start: from.start, end: split.start }
  const before = await openSplit(uncounted, { text: false }, options)
  const counter = new LineCounter()
  for await (const chunk of before.bytes) if (!counter.add(chunk, before.end - before.start)) break
  const lines = from.lines + counter.lines
  lastCount = { file, start: split.start, lines }
  return lines
}

/** Counts the lines that end within the first bytes of a stream. */
export class LineCounter {
  lines = 0
  private seenBytes = 0
  private endedInCr = false

  /** How many lines end within the bytes so far, if this one comes next. */
  linesBefore(nextByte: number): number {
    return this.endedInCr && nextByte !== LF ? this.lines + 1 : this.lines
  }

  /** Takes the next chunk. Returns false once the count for the first `limitBytes` is final. */
  add(chunk: Buffer, limitBytes: number): boolean {
    if (chunk.length === 0) return true
    // A CR ends a line only if no LF follows it, even in the next chunk or the next split.
    this.lines = this.linesBefore(chunk[0])
    const ownBytes = Math.max(0, Math.min(chunk.length, limitBytes - this.seenBytes))
    const { count, bounds } = scanLines(chunk.subarray(0, ownBytes + 1), { isOpen: true })
    this.lines += bounds[2 * count] > ownBytes ? count - 1 : count
    this.seenBytes += chunk.length
    this.endedInCr = ownBytes === chunk.length && chunk.at(-1) === CR
    return ownBytes === chunk.length
  }
}
