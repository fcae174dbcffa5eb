// Snappy and LZ4, a piece at a time. Their libraries decode only whole blocks, and one page may be 100 MB.
// Both formats alternate bytes as they are with copies of earlier output.

import type { ByteStream } from '../../../codecs/codec.js'
import { Malformed, Overrun, Unsupported } from './faults.js'
import { PageBytes } from './page-bytes.js'
import { copyBytes } from './values.js'

/** As far back as LZ4 can copy from, and as Snappy's usual compressors do. */
const HISTORY_BYTES = 64 << 10
const PIECE_BYTES = 256 << 10
/** Enough for any one tag, with the numbers after it. */
const TAG_BYTES = 8

/** What is to be written next: some bytes of the input, and then a copy. */
interface Step {
  literals: number
  copied: number
  distance: number
}

/** Reads the next part of a tag, which is at most TAG_BYTES. */
type Parser = (input: PageBytes, step: Step) => void

const snappy: Parser = (input, step) => {
  const tag = input.byte()
  const [kind, rest] = [tag & 3, tag >> 2]
  if (kind === 0) {
    step.literals = 1 + (rest < 60 ? rest : input.uint(rest - 59))
  } else {
    step.copied = kind === 1 ? 4 + (rest & 7) : 1 + rest
    step.distance = kind === 1 ? ((rest >> 3) << 8) | input.byte() : input.uint(kind === 2 ? 2 : 4)
  }
}

/** A length of 15 goes on in more bytes, which may be many, so each of them is a step. */
function lz4(): Parser {
  let expects: 'token' | 'more literals' | 'distance' | 'more copied' = 'token'
  let token = 0
  let literals = 0
  return (input, step) => {
    if (expects === 'distance') {
      step.distance = input.byte() | (input.byte() << 8)
      step.copied = 4 + (token & 15)
      expects = (token & 15) === 15 ? 'more copied' : 'token'
    } else if (expects === 'more copied') {
      step.copied = input.byte()
      if (step.copied < 255) expects = 'token'
    } else {
      const isFirst: boolean = expects === 'token'
      const byte = input.byte()
      if (isFirst) token = byte
      literals = isFirst ? byte >> 4 : literals + byte
      expects = (isFirst ? literals === 15 : byte === 255) ? 'more literals' : 'distance'
      if (expects === 'distance') step.literals = literals
    }
  }
}

/** Writes from `start` until `out` is full or more input is needed, and returns where it stopped. */
function expand(
  input: PageBytes,
  parse: Parser,
  step: Step,
  out: Buffer,
  start: number,
  spare: number,
): number {
  let at = start
  while (at < out.length) {
    if (step.literals > 0) {
      const count = Math.min(step.literals, input.left, out.length - at)
      if (count === 0) break
      at = copyBytes(input.bytes, input.at, input.at + count, out, at)
      input.at += count
      step.literals -= count
    } else if (step.copied > 0) {
      const { distance } = step
      if (distance > at && at >= HISTORY_BYTES)
        throw new Unsupported('a large page with distant Snappy copies')
      if (distance > at || distance === 0)
        throw new Malformed('a compressed page copies bytes that it does not have')
      const end = Math.min(out.length, at + step.copied)
      step.copied -= end - at
      for (; at < end; at++) out[at] = out[at - distance]
    } else if (input.left > spare) parse(input, step)
    else break
  }
  return at
}

async function* expanded(input: PageBytes, parse: Parser): ByteStream {
  const step = { literals: 0, copied: 0, distance: 0 }
  let history: Buffer = Buffer.alloc(0)
  for (let hasEnded = false; !hasEnded; ) {
    const out = Buffer.allocUnsafe(history.length + PIECE_BYTES)
    let at = history.copy(out)
    while (at < out.length && !hasEnded) {
      await input.fill(2 * TAG_BYTES)
      const isLast = input.left < 2 * TAG_BYTES
      at = expand(input, parse, step, out, at, isLast ? 0 : TAG_BYTES)
      hasEnded = isLast && at < out.length
    }
    if (hasEnded && step.literals > 0) throw new Overrun()
    yield out.subarray(history.length, at)
    history = out.subarray(-HISTORY_BYTES)
  }
}

export async function* snappyInPieces(stored: ByteStream): ByteStream {
  const input = new PageBytes(() => stored)
  await input.fill(TAG_BYTES)
  input.varint() // the plain size, which the page's header has too
  yield* expanded(input, snappy)
}

export function lz4InPieces(stored: ByteStream): ByteStream {
  return expanded(new PageBytes(() => stored), lz4())
}
