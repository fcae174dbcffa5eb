// Tells, from its bytes, whether a line is a piece of a longer one. A piece may end within a character, so
// this comes before decoding. Nothing is checked here that the parser checks later.

import type { ByteBatch } from '../../bytes/byte-batch.js'
import { closingQuote } from '../log-text.js'
import { dockerEntry } from './wrappers.js'

/** A runtime's line is its stream, 0 for stdout or 1 for stderr, plus PARTIAL if more of it is to come. */
export const STREAM_BIT = 1
export const PARTIAL = 2
export const BLANK = 4
/** Any other line, such as one of Compose's. */
export const FOREIGN = 8

const LF = 0x0a
const SPACE = 0x20
const MIN_TIME_BYTES = 20
const MAX_TIME_BYTES = 35
const codeOf = (char: string) => char.charCodeAt(0)
const wordOf = (chars: string) => Buffer.from(chars).readInt32LE()
const [COLON, BACKSLASH, OPEN_BRACE, T, F, P, N] = [...':\\{TFPn'].map(codeOf)
const [SPACE_STD, OUT_SPACE, ERR_SPACE] = [' std', 'out ', 'err '].map(wordOf)
const [LOG_1, LOG_2] = ['{"lo', 'g":"'].map(wordOf)
const [STREAM_1, STREAM_2, STREAM_3, DOUT, DERR] = ['","s', 'trea', 'm":"', 'dout', 'derr'].map(wordOf)
const SHORTEST_DOCKER_TAIL = '","stream":"stdout","time":"2000-01-01T00:00:00Z"}'.length
const CRI_HEAD = /^(\S+ \S+ )[FP](\S* ?)/
const DOCKER_HEAD = /"log"\s*:\s*"/

/** `isRuntimeFile` says that Docker's keys may be in any order, at the cost of parsing every line of JSON. */
export function kindOfLine(lines: ByteBatch, row: number, isRuntimeFile: boolean): number {
  const { bytes, bounds, view } = lines
  const start = bounds[2 * row]
  const end = bounds[2 * row + 1]
  if (start === end) return BLANK
  if (bytes[start] !== OPEN_BRACE) return kindOfCri(lines, start, end)
  const opensAsDocker = view.getInt32(start, true) === LOG_1 && view.getInt32(start + 4, true) === LOG_2
  if (!opensAsDocker && !isRuntimeFile) return FOREIGN
  const stream = opensAsDocker ? streamOfWholeDockerLine(lines, start, end) : undefined
  return stream ?? kindOfJson(bytes.toString('latin1', start, end))
}

function kindOfCri({ bytes, view }: ByteBatch, start: number, end: number): number {
  if (bytes[start + 10] !== T || bytes[start + 13] !== COLON) return FOREIGN
  const last = Math.min(start + MAX_TIME_BYTES, end - ' stdout F'.length)
  let at = start + MIN_TIME_BYTES
  while (at <= last && bytes[at] !== SPACE) at++
  if (at > last || view.getInt32(at, true) !== SPACE_STD) return FOREIGN
  const stream = view.getInt32(at + 4, true)
  const tag = bytes[at + 8]
  const isTag =
    (tag === F || tag === P) && (at + 9 === end || bytes[at + 9] === SPACE || bytes[at + 9] === COLON)
  if (!isTag || (stream !== OUT_SPACE && stream !== ERR_SPACE)) return FOREIGN
  return (stream === ERR_SPACE ? STREAM_BIT : 0) | (tag === P ? PARTIAL : 0)
}

/** The fast path: a line as Docker lays it out, whose `log` plainly ends in a line break. */
function streamOfWholeDockerLine({ bytes, view }: ByteBatch, start: number, end: number): number | undefined {
  let at = end - SHORTEST_DOCKER_TAIL
  while (at > start && view.getInt32(at + 4, true) !== STREAM_2) at--
  if (at <= start || view.getInt32(at, true) !== STREAM_1 || view.getInt32(at + 8, true) !== STREAM_3)
    return undefined
  if (bytes[at - 1] !== N || bytes[at - 2] !== BACKSLASH || bytes[at - 3] === BACKSLASH) return undefined
  const stream = view.getInt32(at + 14, true)
  return stream === DOUT ? 0 : stream === DERR ? STREAM_BIT : undefined
}

function kindOfJson(line: string): number {
  const entry = dockerEntry(line)
  if (!entry || !DOCKER_HEAD.test(line)) return FOREIGN
  const isPartial = entry.log.charCodeAt(entry.log.length - 1) !== LF
  return (entry.stream === 'stderr' ? STREAM_BIT : 0) | (isPartial ? PARTIAL : 0)
}

/** A piece's part of the message, and what stands around it in a whole line. */
export interface Piece {
  readonly head: Buffer
  readonly body: Buffer
  readonly tail: Buffer
}

/** Cuts a runtime's line. Docker's body keeps its escapes. */
export function pieceOf(line: Buffer): Piece {
  const text = line.toString('latin1')
  if (line[0] !== OPEN_BRACE) {
    const [head = '', before = '', after = ''] = CRI_HEAD.exec(text) ?? []
    const whole = Buffer.from(`${before}F${after.trimEnd()} `, 'latin1')
    return { head: whole, body: line.subarray(head.length), tail: Buffer.alloc(0) }
  }
  const { index, 0: key } = DOCKER_HEAD.exec(text) as RegExpExecArray
  const start = index + key.length
  const end = Math.max(start, closingQuote(text, start))
  return { head: line.subarray(0, start), body: line.subarray(start, end), tail: line.subarray(end) }
}
