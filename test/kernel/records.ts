// Records as the kernel holds them, and keys that try its loops.

import fc from 'fast-check'
import { RecordWriter } from '../../dist/lib/shuffle/record.js'
import { SEEDED } from '../support/arbitraries.js'

/** Lengths around the kernel's words and vectors. */
const LENGTHS = [0, 1, 2, 5, 6, 7, 8, 9, 13, 14, 15, 16, 17, 23, 24, 25, 29, 30, 31, 32, 33, 47, 48, 49, 300]

export const often = { ...SEEDED, numRuns: 60 }

/** Bytes of one of those lengths. */
export const bytesFrom = (alphabet) =>
  fc
    .constantFrom(...LENGTHS)
    .chain((length) => fc.array(fc.constantFrom(...alphabet), { minLength: length, maxLength: length }))
    .map((bytes) => Buffer.from(bytes))

/** A sort key: it ends with its only zero, so that none is a prefix of another. */
export const sortKey = (...parts) => Buffer.concat([...parts.map((part) => Buffer.from(part)), Buffer.of(0)])

/** Lists of keys that repeat, share a prefix of any length, differ only in their last byte, or are all equal. */
export const keyLists = fc
  .record({
    prefix: bytesFrom([0x61, 0xff]),
    tails: fc.array(bytesFrom([1, 0x61, 0x61, 0x61, 0x61, 0x80, 0xff]), {
      minLength: 1,
      maxLength: 40,
      size: 'max',
    }),
    lastBytes: fc.constantFrom(1, 2, 255),
    count: fc.constantFrom(1, 2, 19, 20, 21, 22, 200, 3000),
    seed: fc.nat(),
  })
  .map(({ prefix, tails, lastBytes, count, seed }) =>
    Array.from({ length: count }, (_, index) => {
      const drawn = scatter(seed + index)
      return sortKey(prefix, tails[(drawn >>> 16) % tails.length], [1 + (drawn % lastBytes)])
    }),
  )

export const below = (count) => [...Array(count).keys()]

export const scatter = (number) => Math.imul(number ^ (number >>> 3), 0x9e3779b1) >>> 0

export function floatValue(number) {
  const value = Buffer.alloc(9, 5)
  value.writeDoubleLE(number, 1)
  return value
}

export function encode([key, value]) {
  const isLong = key.length >= 0xffff || value.length >= 0xffff
  const header = isLong
    ? Uint32Array.of(-1, key.length, value.length)
    : Uint16Array.of(key.length, value.length)
  return Buffer.concat([Buffer.from(header.buffer), key, value])
}

/** A block of pairs, between bytes that are not its own. */
export function blockOf(pairs) {
  const bytes = Buffer.concat([Buffer.alloc(3, 0xee), ...pairs.map(encode), Buffer.alloc(8, 0xee)])
  return { bytes, view: new DataView(bytes.buffer, bytes.byteOffset), start: 3, end: bytes.length - 8 }
}

export function pairsIn({ bytes, start, end }) {
  const pairs = []
  for (let at = start; at < end; ) {
    const isLong = bytes.readInt32LE(at) === -1
    const keyAt = at + (isLong ? 12 : 4)
    const valueAt = keyAt + (isLong ? bytes.readUInt32LE(at + 4) : bytes.readUInt16LE(at))
    at = valueAt + (isLong ? bytes.readUInt32LE(at + 8) : bytes.readUInt16LE(at + 2))
    pairs.push([Buffer.from(bytes.subarray(keyAt, valueAt)), Buffer.from(bytes.subarray(valueAt, at))])
  }
  return pairs
}

export function drained(blocks) {
  const pairs = []
  for (let block = blocks.next(); block; block = blocks.next()) pairs.push(pairsIn(block))
  return pairs.flat()
}

/** A block of one pair, as the engine encodes it. */
export function encodedPair(key, value) {
  const out = new RecordWriter()
  out.add(key, value)
  return out.asBlock()
}

export const sorted = (pairs) => pairs.toSorted(([a], [b]) => a.compare(b))

/** Pairs as text, which compares quickly and shows what differs. */
export const shown = (pairs) =>
  pairs.map((pair) => pair.map((bytes) => bytes.toString('hex')).join(' ')).join('\n')

/** Each key with its place in the list as its value, so that a sort that is not stable shows. */
export const numbered = (keys) => keys.map((key, index) => [key, Buffer.from(String(index))])

/** The kernel's folds by number, and what each should do. */
export const FOLDS = { 1: (a, b) => a + b, 2: Math.min, 3: Math.max }

/** Each key with its numbers folded, in key order. */
export function totalsOf(pairs, fold) {
  const totals = new Map()
  for (const [key, number] of pairs) {
    const name = key.toString('hex')
    totals.set(name, totals.has(name) ? FOLDS[fold](totals.get(name), number) : number)
  }
  return sorted([...totals].map(([name, total]) => [Buffer.from(name, 'hex'), floatValue(total)]))
}
