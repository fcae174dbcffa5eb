// Keys as bytes whose order is the keys' order.
// Invariant: no key's bytes are a prefix of another's, so keys can be joined and still sort as a tuple.
//
//   key    = NULL | FALSE | TRUE | number | DATE float | STRING text | BYTES text | ARRAY key* 00
//   number = NUMBER float (EXACT | ABOVE length:u32be magnitude | BELOW ~(length:u32be magnitude))
//          | NUMBER float (SPELLED_NUMBER | SPELLED_TIME) STRING text             an Instant has no text
//          | NUMBER float (LONG_BELOW | LONG_ABOVE) excess:number STRING text     a numeral that its float rounds
//   float  = IEEE 754, big-endian, with the sign bit flipped, and every other bit too if negative
//   text   = bytes, with 00 as 01 01 and 01 as 01 02, and then 00
//
// A bigint is the nearest float and its distance from it. desc(key) is the key with every bit flipped.

import { RiffleError } from '../base/errors.js'
import { excessOver, isLong } from '../base/numerals.js'
import { describe } from '../base/text.js'
import type { Memory } from '../kernel/block.js'
import {
  ARRAY_KEY,
  BYTES_KEY,
  EXACT_NUMBER,
  KEY_END,
  KEY_ESCAPE,
  NULL_KEY,
  NUMBER_KEY,
  SPELLED_NUMBER,
  SPELLED_TIME,
  STRING_KEY,
} from '../kernel/constants.js'
import { ByteSpan } from './byte-span.js'
import { ByteWriter, SHORT_TEXT_CHARS, writeSimpleText } from './byte-writer.js'
import { sourceBytesOf } from './source-line.js'
import { Instant, Spelled } from './spelled.js'

/** What can be sorted and grouped on. Different types sort in the order listed, numbers with bigints. */
export type Key =
  null | boolean | number | bigint | string | Date | Uint8Array | readonly Key[] | Descending<Key>

/** A key that sorts in reverse. Made by `desc`. */
export class Descending<K> {
  constructor(readonly key: K) {}
}

/** Makes a key, or one element of an array key, sort in reverse. It comes back as the plain key. */
export function desc<K extends Key>(key: K): Descending<K> {
  return new Descending(key)
}

/** A key that is already bytes, and so keeps its `desc` marks while it waits. */
export class EncodedKey {
  constructor(readonly bytes: Uint8Array) {}
}

const FALSE = 0x18
const TRUE = 0x19
const DATE = 0x38

const BELOW = EXACT_NUMBER - 1
const ABOVE = EXACT_NUMBER + 1
const LONG_BELOW = BELOW - 1
const LONG_ABOVE = SPELLED_TIME + 1

const MAX_DEPTH = 100

/** Appends a key's bytes. Throws, leaving part of them written, if it is not a key. */
export function writeKey(out: ByteWriter, key: unknown, depth = 0): void {
  if (typeof key === 'string') writeString(out, key)
  else if (typeof key === 'number') writeNumber(out, key)
  else if (key instanceof ByteSpan) writeSpan(out, key, BYTES_KEY)
  else writeOtherKey(out, key, depth)
}

function writeString(out: ByteWriter, key: string): void {
  if (key.length <= SHORT_TEXT_CHARS) {
    out.reserve(3 * key.length + 2)
    const { bytes, at } = out
    const end = writeSimpleText(bytes, at + 1, key)
    if (end >= 0) {
      bytes[at] = STRING_KEY
      bytes[end] = KEY_END
      out.at = end + 1
      return
    }
  }
  const source = sourceBytesOf(key)
  if (source) {
    writeSpan(out, source, STRING_KEY)
    return
  }
  out.byte(STRING_KEY)
  const start = out.at
  if (!out.text(key)) throw notAKey(key, 'It has half of a surrogate pair; fix it with toWellFormed().')
  terminate(out, start)
}

/** Appends `[start, end)`, XORed with `flips`, unless that gives a KEY_END or a KEY_ESCAPE. Reads four bytes at a time. */
function copyUnescaped(out: ByteWriter, from: Memory, start: number, end: number, flips: number): boolean {
  const length = end - start
  const { view, at } = out
  const source = from.view
  let borrows = 0
  for (let done = 0; done < length; done += 4) {
    let word = source.getInt32(start + done, true) ^ flips
    view.setInt32(at + done, word, true)
    if (length - done < 4) word |= -1 << (8 * (length - done))
    borrows |= (word - 0x02020202) & ~word
  }
  if ((borrows & 0x80808080) !== 0) return false
  out.at = at + length
  return true
}

function writeSpan(out: ByteWriter, span: ByteSpan, tag: number): void {
  const { bytes: source, start, end } = span
  out.reserve(2 * (end - start) + 2)
  const { bytes } = out
  bytes[out.at++] = tag
  if (!copyUnescaped(out, span, start, end, 0)) {
    for (let from = start; from < end; from++) {
      const byte = source[from]
      if (byte <= KEY_ESCAPE) bytes[out.at++] = KEY_ESCAPE
      bytes[out.at++] = byte <= KEY_ESCAPE ? byte + 1 : byte
    }
  }
  bytes[out.at++] = KEY_END
}

/** Appends the content of the bytes key at `keyAt`, which may be descending. */
export function copyBytesKey(out: ByteWriter, key: Memory, keyAt: number, keyEnd: number): void {
  const { bytes: source } = key
  const flips = source[keyAt] < 0x80 ? 0 : -1
  out.reserve(keyEnd - keyAt)
  if (copyUnescaped(out, key, keyAt + 1, keyEnd - 1, flips)) return
  for (let from = keyAt + 1; from < keyEnd - 1; from++) {
    const byte = (source[from] ^ flips) & 0xff
    out.bytes[out.at++] = byte === KEY_ESCAPE ? (source[++from] ^ flips) - 1 : byte
  }
}

/** Where the bytes key or string key at `keyAt` ends. It may be descending. */
export function bytesKeyEnd({ bytes }: Memory, keyAt: number): number {
  const last = bytes[keyAt] < 0x80 ? KEY_END : KEY_END ^ 0xff
  let at = keyAt + 1
  while (bytes[at] !== last) at++
  return at + 1
}

/** Escapes what has been written since `start`, and ends it. */
function terminate(out: ByteWriter, start: number): void {
  if (hasByteBelow(out, start, out.at, 2)) {
    const raw = Buffer.from(out.bytes.subarray(start, out.at))
    out.at = start
    for (const byte of raw) {
      if (byte <= KEY_ESCAPE) out.byte(KEY_ESCAPE)
      out.byte(byte <= KEY_ESCAPE ? byte + 1 : byte)
    }
  }
  out.byte(KEY_END)
}

/** Whether any byte of `[start, end)` is less than `limit`, which is at most 128. Reads four bytes at a time. */
export function hasByteBelow({ bytes, view }: Memory, start: number, end: number, limit: number): boolean {
  const limits = Math.imul(limit, 0x01010101)
  let borrows = 0
  let at = start
  for (; at + 4 <= end; at += 4) {
    const word = view.getInt32(at, true)
    borrows |= (word - limits) & ~word
  }
  for (; at < end; at++) if (bytes[at] < limit) return true
  return (borrows & 0x80808080) !== 0
}

function writeNumber(out: ByteWriter, key: number): void {
  writeOrderedFloat(out, NUMBER_KEY, key)
  out.byte(EXACT_NUMBER)
}

/** Appends the key of a Date. */
export function writeTimeKey(out: ByteWriter, ms: number): void {
  writeOrderedFloat(out, DATE, ms)
}

/** Appends the start of a Spelled. Its text must follow, as a key. */
export function startSpelledKey(out: ByteWriter, order: number, isTime: boolean): void {
  writeOrderedFloat(out, NUMBER_KEY, order)
  out.byte(isTime ? SPELLED_TIME : SPELLED_NUMBER)
}

function writeSpelled(out: ByteWriter, { order, text, isTime }: Spelled): void {
  const excess = !isTime && isLong(text) && Number(text) === order ? excessOver(text, String(order)) : 0n
  if (excess === 0n) {
    startSpelledKey(out, order, isTime)
  } else {
    writeOrderedFloat(out, NUMBER_KEY, order)
    out.byte(excess < 0n ? LONG_BELOW : LONG_ABOVE)
    writeBigInt(out, excess)
  }
  writeString(out, text)
}

function writeOrderedFloat(out: ByteWriter, tag: number, value: number): void {
  out.reserve(9)
  const { view, at } = out
  view.setUint8(at, tag)
  if (Number.isNaN(value)) {
    view.setBigInt64(at + 1, -1n)
  } else {
    // Adding zero turns -0 into 0: they are one key, as in a Map.
    view.setFloat64(at + 1, value + 0)
    const sign = view.getInt32(at + 1) >> 31
    view.setInt32(at + 1, view.getInt32(at + 1) ^ (sign | 0x80000000))
    view.setInt32(at + 5, view.getInt32(at + 5) ^ sign)
  }
  out.at = at + 9
}

function writeBigInt(out: ByteWriter, key: bigint): void {
  const nearest = Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(key)))
  const distance = key - BigInt(nearest)
  const digits = distance === 0n ? '' : (distance < 0n ? -distance : distance).toString(16)
  const length = Math.ceil(digits.length / 2)
  writeOrderedFloat(out, NUMBER_KEY, nearest)
  out.byte(distance < 0n ? BELOW : ABOVE)
  out.reserve(4 + length)
  const start = out.at
  out.view.setUint32(start, length)
  if (length > 0) out.bytes.write(digits.padStart(2 * length, '0'), start + 4, 'hex')
  out.at += 4 + length
  if (distance < 0n) invert(out, start)
}

function writeOtherKey(out: ByteWriter, key: unknown, depth: number): void {
  if (depth > MAX_DEPTH) throw notAKey(key, `It is nested more than ${MAX_DEPTH} deep.`)
  if (Array.isArray(key)) {
    out.byte(ARRAY_KEY)
    for (let index = 0; index < key.length; index++) writeKey(out, key[index], depth + 1)
    out.byte(KEY_END)
  } else if (key === null) {
    out.byte(NULL_KEY)
  } else if (typeof key === 'boolean') {
    out.byte(key ? TRUE : FALSE)
  } else if (typeof key === 'bigint') {
    writeBigInt(out, key)
  } else if (key instanceof Uint8Array) {
    out.byte(BYTES_KEY)
    out.append(key)
    terminate(out, out.at - key.length)
  } else if (key instanceof Descending) {
    const start = out.at
    writeKey(out, key.key, depth + 1)
    invert(out, start)
  } else if (key instanceof EncodedKey) {
    out.append(key.bytes)
  } else if (key instanceof Instant) {
    startSpelledKey(out, key.getTime(), true)
    writeString(out, '')
  } else if (key instanceof Date && !Number.isNaN(key.getTime())) {
    writeTimeKey(out, key.getTime())
  } else if (key instanceof Spelled) {
    writeSpelled(out, key)
  } else {
    throw notAKey(
      key,
      'A key is null, a boolean, number, bigint, string, Date or Uint8Array, or an array of these.',
    )
  }
}

function invert({ view, at }: ByteWriter, start: number): void {
  for (let index = start; index < at; index += 4) view.setInt32(index, ~view.getInt32(index, true), true)
}

function notAKey(key: unknown, advice: string): RiffleError {
  return new RiffleError(`${describe(key)} cannot be a key. ${advice}`)
}

export class KeyReader {
  /** Where the last key read ended. */
  end = 0
  private readonly float = new DataView(new ArrayBuffer(8))
  private readonly unescaped = new ByteWriter()

  read(bytes: Buffer, start: number): Key {
    this.end = start
    return this.next(bytes)
  }

  private next(bytes: Buffer): Key {
    const flip = bytes[this.end] < 0x80 ? 0 : 0xff
    switch (bytes[this.end++] ^ flip) {
      case STRING_KEY:
        return this.string(bytes, flip)
      case NUMBER_KEY:
        return this.number(bytes, flip) as Key // only a query meets a Spelled
      case ARRAY_KEY: {
        const elements: Key[] = []
        while ((bytes[this.end] ^ flip) !== KEY_END) elements.push(this.next(bytes))
        this.end++
        return elements
      }
      case BYTES_KEY:
        return Buffer.from(this.unescape(bytes, flip))
      case DATE:
        return new Date(this.readFloat(bytes, flip))
      case NULL_KEY:
        return null
      case FALSE:
        return false
      case TRUE:
        return true
      default:
        throw new Error(`no key starts at byte ${this.end - 1}`)
    }
  }

  private string(bytes: Buffer, flip: number): string {
    const start = this.end
    let end = start
    if (flip === 0) while (bytes[end] > KEY_ESCAPE) end++
    if (flip !== 0 || bytes[end] !== KEY_END) return this.unescape(bytes, flip).toString()
    this.end = end + 1
    return bytes.toString('utf8', start, end)
  }

  private unescape(bytes: Buffer, flip: number): Buffer {
    const out = this.unescaped
    out.at = 0
    for (let byte = bytes[this.end++] ^ flip; byte !== KEY_END; byte = bytes[this.end++] ^ flip) {
      out.byte(byte === KEY_ESCAPE ? (bytes[this.end++] ^ flip) - 1 : byte)
    }
    return out.written()
  }

  private readFloat(bytes: Buffer, flip: number): number {
    const negative = (bytes[this.end] ^ flip) < 0x80
    const mask = negative ? flip ^ 0xff : flip
    for (let index = 0; index < 8; index++) this.float.setUint8(index, bytes[this.end++] ^ mask)
    return negative ? this.float.getFloat64(0) : -this.float.getFloat64(0)
  }

  private number(bytes: Buffer, flip: number): number | bigint | Spelled | Instant {
    const nearest = this.readFloat(bytes, flip)
    const side = bytes[this.end++] ^ flip
    if (side === EXACT_NUMBER) return nearest
    if (side === LONG_BELOW || side === LONG_ABOVE) this.next(bytes)
    if (side !== BELOW && side !== ABOVE) {
      const text = this.next(bytes) as string
      return text === '' && side === SPELLED_TIME
        ? new Instant(nearest)
        : new Spelled(nearest, text, side === SPELLED_TIME)
    }
    const mask = side === BELOW ? flip ^ 0xff : flip
    const length = (bytes.readInt32BE(this.end) ^ Math.imul(mask, 0x01010101)) >>> 0
    this.end += 4
    let distance = 0n
    for (let index = 0; index < length; index++)
      distance = (distance << 8n) | BigInt(bytes[this.end++] ^ mask)
    return BigInt(nearest) + (side === BELOW ? -distance : distance)
  }
}

const roundTrip = { out: new ByteWriter(), reader: new KeyReader() }

/** A key as it would come back from the shuffle, without `desc`. Throws if it is not a key. */
export function plainKey(key: unknown): Key {
  if (typeof key === 'string' || typeof key === 'number' || key === null) return key
  if (key instanceof Uint8Array || key instanceof ByteSpan) return key as Key
  if (Array.isArray(key) && key.findIndex((part) => typeof part !== 'string' && typeof part !== 'number') < 0)
    return key
  roundTrip.out.at = 0
  writeKey(roundTrip.out, key)
  return roundTrip.reader.read(roundTrip.out.bytes, 0)
}
