// The ways in which a page holds its values. Each is decoded a run at a time.

import { viewOf } from '../../bytes/byte-writer.js'
import { ByteInput, bitsAt, MAX_VARINT_BYTES } from './byte-input.js'
import { Deltas } from './delta.js'
import { Malformed, Overrun, Oversized, Unsupported } from './faults.js'
import { Hybrid } from './hybrid.js'
import type { PageBytes } from './page-bytes.js'
import type { Leaf } from './schema.js'
import { missing } from './thrift.js'
import { BOOLEAN, BYTES, FIXED_BYTES, INT32, INT64 } from './types.js'
import { copyBytes, Values } from './values.js'

const NAMES =
  'PLAIN GROUP_VAR_INT PLAIN_DICTIONARY RLE BIT_PACKED DELTA_BINARY_PACKED DELTA_LENGTH_BYTE_ARRAY DELTA_BYTE_ARRAY RLE_DICTIONARY BYTE_STREAM_SPLIT ALP'.split(
    ' ',
  )
const LENGTH_BYTES = 4

export const encodingName = (encoding: number) => NAMES[encoding] ?? `number ${encoding}`

/** Gives the next `count` values, or fewer if they would pass `maxBytes`, but at least one. */
export type Decoder = (count: number, maxBytes: number) => Values | Promise<Values>

export interface Decoding {
  readonly leaf: Leaf
  readonly dictionary?: Values
  readonly maxValueBytes: number
  /** How many bytes the page's input has in all. */
  readonly contentBytes: number
}

const fitting = (count: number, maxBytes: number, width: number) =>
  Math.max(1, Math.min(count, Math.floor(maxBytes / width)))

/** Numbers that are decoded before it is known how many of their values fit in a run. */
class Lookahead {
  private waiting: Int32Array = new Int32Array()

  constructor(private readonly read: (count: number) => Int32Array) {}

  /** At least one. */
  peek(count: number): Int32Array {
    if (this.waiting.length === 0) this.waiting = this.read(count)
    return this.waiting.subarray(0, count)
  }

  take(count: number): Int32Array {
    const taken = this.waiting.subarray(0, count)
    this.waiting = this.waiting.subarray(count)
    return taken
  }
}

function plainBooleans(bytes: Buffer): Decoder {
  let bit = 0
  return (count) => {
    const flags = Buffer.allocUnsafe(count)
    for (let at = 0; at < count; at++) flags[at] = bitsAt(bytes, bit++, 1)
    return new Values(flags, count, 1)
  }
}

/** Each value follows its length. Takes those that are whole within the next `maxBytes`. */
function takeStrings(input: ByteInput, most: number, maxBytes: number): Values {
  const bytes = input.bytes.subarray(input.at, input.at + maxBytes)
  const bounds = new Int32Array(2 * Math.min(most, bytes.length >> 2))
  const view = viewOf(bytes)
  let count = 0
  let at = 0
  for (; count < most && at + LENGTH_BYTES <= bytes.length; count++) {
    const length = view.getInt32(at, true)
    if (length < 0 || length > bytes.length - at - LENGTH_BYTES) break
    bounds[2 * count] = at + LENGTH_BYTES
    at += LENGTH_BYTES + length
    bounds[2 * count + 1] = at
  }
  input.skip(at)
  return new Values(bytes, count, 0, bounds)
}

function plainStrings(input: PageBytes, { maxValueBytes }: Decoding): Decoder {
  return async (count, maxBytes) => {
    await input.fill(LENGTH_BYTES)
    const length = new ByteInput(input.bytes, input.at).uint(LENGTH_BYTES)
    const room = Math.max(maxBytes, LENGTH_BYTES + Math.min(length, maxValueBytes))
    await input.fill(room)
    const values = takeStrings(input, count, room)
    if (values.count > 0) return values
    throw length > maxValueBytes && input.left >= room ? new Oversized(maxValueBytes) : new Overrun()
  }
}

function plainFixed(input: PageBytes, width: number): Decoder {
  return async (most, maxBytes) => {
    const count = fitting(most, maxBytes, width)
    return new Values(await input.next(count * width), count, width)
  }
}

/** A dictionary's page has its values as PLAIN does. */
export function dictionaryOf(bytes: Buffer, count: number, { physical, width, type }: Leaf): Values {
  if (physical === BOOLEAN) {
    if (count > 8 * bytes.length) throw new Overrun()
    return plainBooleans(bytes)(count, Infinity) as Values
  }
  const input = new ByteInput(bytes)
  const values =
    width > 0 ? new Values(input.take(count * width), count, width) : takeStrings(input, count, bytes.length)
  if (values.count < count) throw new Overrun()
  return new Values(
    values.bytes,
    count,
    width,
    values.bounds,
    undefined,
    type.kind === 'text' ? new Array(count) : undefined,
  )
}

/** How many of some values fit in `maxBytes`, but at least one. */
function countFitting({ count, width, bounds }: Values, slots: Int32Array, maxBytes: number): number {
  if (!bounds || count === 0) return fitting(slots.length, maxBytes, width)
  let at = 0
  for (let total = 0; at < slots.length && total <= maxBytes; at++)
    total += bounds[2 * slots[at] + 1] - bounds[2 * slots[at]]
  return at
}

function fromDictionary(content: Buffer, dictionary: Values): Decoder {
  const hybrid = new Hybrid(content.subarray(1), new ByteInput(content).byte(), dictionary.count)
  const ahead = new Lookahead((count) => hybrid.read(new Int32Array(count)))
  const { bytes, width, bounds, texts, view } = dictionary
  let longest = width
  for (let at = 0; bounds && at < dictionary.count; at++)
    longest = Math.max(longest, bounds[2 * at + 1] - bounds[2 * at])
  return (most, maxBytes) => {
    const next = ahead.peek(most)
    const slots = ahead.take(
      next.length * longest <= maxBytes ? next.length : countFitting(dictionary, next, maxBytes),
    )
    return new Values(bytes, slots.length, width, bounds, slots, texts, view)
  }
}

function runsOfBooleans(bytes: Buffer): Decoder {
  const hybrid = new Hybrid(bytes.subarray(LENGTH_BYTES), 1, 2)
  return (count) => new Values(hybrid.read(Buffer.allocUnsafe(count)), count, 1)
}

async function deltaIntegers(input: PageBytes, width: number): Promise<Decoder> {
  await input.fill(4 * MAX_VARINT_BYTES)
  const deltas = new Deltas(input)
  return async (count) => {
    await input.fill(deltas.mostBytesFor(count))
    return new Values(Buffer.from(deltas.read(count, width === 4 ? 1 : 2).buffer), count, width)
  }
}

async function deltaLengths(input: PageBytes): Promise<Lookahead> {
  const deltas = new Deltas(new ByteInput(await input.measured((trial) => new Deltas(trial).skipAll())))
  return new Lookahead((count) => {
    const lengths = deltas.read(count, 1)
    if (lengths.some((length) => length < 0)) throw new Malformed('a length is negative')
    return lengths
  })
}

/** All the lengths come first, and then all the bytes. With `shared`, each value opens as the one before it does. */
function deltaStrings(input: PageBytes, decoding: Decoding, own: Lookahead, shared?: Lookahead): Decoder {
  const { leaf, maxValueBytes } = decoding
  let previous: Buffer = Buffer.alloc(0)
  return async (most, maxBytes) => {
    const [lengths, prefixes] = [own.peek(most), shared?.peek(most)]
    const bounds = new Int32Array(2 * lengths.length)
    let [count, total, ownBytes] = [0, 0, 0]
    for (; count < lengths.length && total <= maxBytes; count++) {
      const length = lengths[count] + (prefixes?.[count] ?? 0)
      if (length > maxValueBytes) throw new Oversized(maxValueBytes)
      if (leaf.width > 0 && length !== leaf.width) throw new Malformed(`a value has ${length} bytes`)
      bounds[2 * count] = total
      total += length
      bounds[2 * count + 1] = total
      ownBytes += lengths[count]
    }
    own.take(count)
    const stored = await input.next(ownBytes)
    const bytes = shared ? withPrefixes(stored, shared.take(count), bounds, previous) : stored
    const values = new Values(bytes, count, leaf.width, leaf.width > 0 ? undefined : bounds)
    previous = values.bytesOf(count - 1)
    return values
  }
}

function withPrefixes(rests: Buffer, prefixes: Int32Array, bounds: Int32Array, previous: Buffer): Buffer {
  const bytes = Buffer.allocUnsafe(bounds[2 * prefixes.length - 1])
  for (let at = 0, taken = 0; at < prefixes.length; at++) {
    const before = at === 0 ? 0 : bounds[2 * at - 2]
    if (prefixes[at] > (at === 0 ? previous.length : bounds[2 * at] - before))
      throw new Malformed('a value shares more than the one before it has')
    const restAt = copyBytes(
      at === 0 ? previous : bytes,
      before,
      before + prefixes[at],
      bytes,
      bounds[2 * at],
    )
    const restBytes = bounds[2 * at + 1] - restAt
    copyBytes(rests, taken, taken + restBytes, bytes, restAt)
    taken += restBytes
  }
  return bytes
}

/** The first bytes of all the values come first, then their second bytes, and so on. */
async function splitBytes(input: PageBytes, width: number, pageBytes: number): Promise<Decoder> {
  const start = input.position
  let left = (pageBytes - start) / width
  if (!Number.isInteger(left)) throw new Overrun()
  const streams = [input]
  while (streams.length < width) streams.push(await input.fork(start + streams.length * left))
  return async (most, maxBytes) => {
    const count = fitting(most, maxBytes, width)
    left -= count
    if (left < 0) throw new Overrun()
    const bytes = Buffer.allocUnsafe(count * width)
    for (const [place, stream] of streams.entries()) {
      const own = await stream.next(count)
      for (let at = 0; at < count; at++) bytes[place + at * width] = own[at]
    }
    return new Values(bytes, count, width)
  }
}

export async function decoderOf(encoding: number, input: PageBytes, decoding: Decoding): Promise<Decoder> {
  const { leaf, dictionary, maxValueBytes } = decoding
  const { physical, width } = leaf
  const name = encodingName(encoding)
  if (width > maxValueBytes) throw new Oversized(maxValueBytes)
  if (name.endsWith('_DICTIONARY'))
    return fromDictionary(await input.remainder(), dictionary ?? missing('its dictionary'))
  if (physical === BOOLEAN) {
    if (name === 'PLAIN') return plainBooleans(await input.remainder())
    if (name === 'RLE') return runsOfBooleans(await input.remainder())
  } else if (name === 'PLAIN') {
    return width > 0 ? plainFixed(input, width) : plainStrings(input, decoding)
  } else if (name === 'BYTE_STREAM_SPLIT' && width > 0) {
    return splitBytes(input, width, decoding.contentBytes)
  } else if (name === 'DELTA_BINARY_PACKED' && (physical === INT32 || physical === INT64)) {
    return deltaIntegers(input, width)
  } else if (name.endsWith('_BYTE_ARRAY') && (physical === BYTES || physical === FIXED_BYTES)) {
    const shared = name === 'DELTA_BYTE_ARRAY' ? await deltaLengths(input) : undefined
    return deltaStrings(input, decoding, await deltaLengths(input), shared)
  }
  throw new Unsupported(`the encoding ${name}`)
}
