// HyperLogLog (Flajolet and others, 2007), read with Ertl's estimator (2017), which needs no table of biases.
// A state depends only on the set of values behind it, so no order or grouping of merges changes a result.
//
//   hash  = register:14 bits  tail:39 bits
//   state = one hash | sorted hashes, up to EXACT_UP_TO | for each register, its highest rank
//   rank  = 1 + the zeros that a tail starts with

import { checkNoOptions } from '../base/arguments.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Key, writeKey } from '../bytes/keys.js'
import type { Aggregator } from '../shuffle/combiner.js'

const REGISTERS = 2 ** 14
const TAIL_BITS = 39
const TAILS = 2 ** TAIL_BITS
/** This many hashes take as much memory as the registers. */
const EXACT_UP_TO = REGISTERS / 8

type Sketch = number | number[] | Uint8Array

/**
 * How many different values a key has, in 16 KiB at most. Values must be things that can be keys.
 * The count is exact up to 2,048. Beyond, its standard error is 0.81%: 99 counts in 100 are within 2.1%.
 */
export function approxDistinct(...none: []): Aggregator<Key, Sketch, number> {
  checkNoOptions('approxDistinct', none)
  return { start: hashOf, merge, finish }
}

function merge(a: Sketch, b: Sketch): Sketch {
  if (typeof b === 'number') return add(a, b)
  if (Array.isArray(b)) return b.reduce<Sketch>(add, a)
  const registers = a instanceof Uint8Array ? a : registersOf([a].flat())
  for (let index = 0; index < REGISTERS; index++) registers[index] = Math.max(registers[index], b[index])
  return registers
}

function add(sketch: Sketch, hash: number): Sketch {
  if (sketch === hash) return sketch
  if (typeof sketch === 'number') return sketch < hash ? [sketch, hash] : [hash, sketch]
  if (!Array.isArray(sketch)) return raise(sketch, hash)
  let low = 0
  for (let high = sketch.length; low < high; ) {
    const middle = (low + high) >>> 1
    if (sketch[middle] === hash) return sketch
    if (sketch[middle] > hash) high = middle
    else low = middle + 1
  }
  sketch.splice(low, 0, hash)
  return sketch.length > EXACT_UP_TO ? registersOf(sketch) : sketch
}

function registersOf(hashes: number[]): Uint8Array {
  return hashes.reduce<Uint8Array>(raise, Buffer.alloc(REGISTERS))
}

function raise(registers: Uint8Array, hash: number): Uint8Array {
  const index = Math.floor(hash / TAILS)
  const tail = hash - index * TAILS
  const high = Math.floor(tail / 2 ** 32)
  const tailLength = high > 0 ? 64 - Math.clz32(high) : 32 - Math.clz32(tail)
  registers[index] = Math.max(registers[index], 1 + TAIL_BITS - tailLength)
  return registers
}

function finish(sketch: Sketch): number {
  if (typeof sketch === 'number') return 1
  if (Array.isArray(sketch)) return sketch.length
  let empty = 0
  let harmonic = 0
  for (const rank of sketch) {
    if (rank === 0) empty++
    else harmonic += 2 ** -rank
  }
  // Ertl's other correction, for full registers, matters only as the count nears 2^53.
  const estimate = REGISTERS ** 2 / (2 * Math.LN2) / (harmonic + REGISTERS * sigma(empty / REGISTERS))
  return Math.max(EXACT_UP_TO + 1, Math.round(estimate))
}

/** Ertl's correction for empty registers: x + x² + 2x⁴ + 4x⁸ + …, where x is their share. */
function sigma(share: number): number {
  let total = share
  for (let power = share ** 2, weight = 1; total + power * weight > total; power **= 2, weight *= 2) {
    total += power * weight
  }
  return total
}

const encoded = new ByteWriter()

/** 53 bits, from two lanes of multiply and shift over the key's bytes. `--state` stores these, so they are fixed. */
function hashOf(value: Key): number {
  encoded.at = 0
  writeKey(encoded, value)
  const { view, at: length } = encoded
  // The last word may reach into the writer's slack.
  view.setInt32(length, 0)
  let high = length
  let low = 0x9e3779b9
  for (let at = 0; at < length; at += 4) {
    high = scramble(high ^ view.getInt32(at, true))
    low = scramble(low + high)
    high = (high + low) | 0
  }
  return (scramble(high) >>> 11) * 2 ** 32 + (low >>> 0)
}

/** A one-to-one mix of 32 bits, with MurmurHash3's constants. */
function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
  return twice ^ (twice >>> 16)
}
