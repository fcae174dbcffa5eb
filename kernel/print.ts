// Prints records as lines, so that the commonest results go from the merge to the file undecoded:
// a key that is text, with no value, or with one that is text or a whole number.
//
//   line = key (TAB value)? LF

import {
  BYTES_KEY,
  KEY_END,
  KEY_ESCAPE,
  PRINT_ESCAPED,
  PRINT_RAW,
  STRING_KEY,
  STRING_VALUE,
} from '../lib/kernel/constants'
import { positionsOf, positionsUpTo, VECTOR_BYTES } from './bytes'
import { numberIn } from './numbers'
import { keyOf, recordLength, recordValue, valueLength } from './record'
import { alsoReturn } from './results'

const TAB: u8 = 0x09
const LF: u8 = 0x0a
const CR: u8 = 0x0d
const MINUS: u8 = 0x2d
const ZERO: u8 = 0x30
const BACKSLASH: u8 = 0x5c
const LETTER_N: u8 = 0x6e
const LETTER_R: u8 = 0x72
const LETTER_T: u8 = 0x74

/** Returned in place of an end address if the kernel cannot print something. */
const UNPRINTABLE: usize = 0

/**
 * Prints the records `[from, to)` up to the first that it cannot. Their keys start after `prefixBytes`.
 * Returns where the lines end, and then that first record. They take at most twice the room.
 */
export function print(from: usize, to: usize, prefixBytes: u32, style: i32, out: usize): usize {
  let record = from
  for (; record < to; record += recordLength(record)) {
    const key = keyOf(record) + prefixBytes
    if (load<u8>(key) !== (style === PRINT_RAW ? BYTES_KEY : STRING_KEY)) break
    let end = printText(out, key + 1, recordValue(record), style, true)
    if (end !== UNPRINTABLE && valueLength(record) > 0) end = printValue(end, record, style)
    if (end === UNPRINTABLE) break
    store<u8>(end, LF)
    out = end + 1
  }
  alsoReturn(record)
  return out
}

function printValue(out: usize, record: usize, style: i32): usize {
  const value = recordValue(record)
  store<u8>(out, TAB)
  if (load<u8>(value) !== STRING_VALUE) return printWhole(out + 1, numberIn(record))
  return printText(out + 1, value + 1, value + valueLength(record), style, false)
}

/** A key's text is escaped as keys are, and has an end of its own before `to`. */
function printText(out: usize, from: usize, to: usize, style: i32, isKey: bool): usize {
  while (from < to) {
    const bytes = v128.load(from)
    v128.store(out, bytes)
    let special = positionsUpTo(bytes, KEY_ESCAPE as u8)
    if (style !== PRINT_RAW) special |= positionsOf(bytes, LF) | positionsOf(bytes, CR)
    if (style === PRINT_ESCAPED) special |= positionsOf(bytes, TAB) | positionsOf(bytes, BACKSLASH)
    if (special === 0 && from + VECTOR_BYTES < to) {
      from += VECTOR_BYTES
      out += VECTOR_BYTES
      continue
    }
    const plain = min<u32>(ctz(special), to - from)
    from += plain
    out += plain
    if (from === to) break

    const byte = load<u8>(from++)
    if (isKey && byte === KEY_END) break
    if (byte <= (KEY_ESCAPE as u8)) {
      store<u8>(out++, isKey ? load<u8>(from++) - 1 : byte)
    } else if (style === PRINT_ESCAPED) {
      store<u8>(out++, BACKSLASH)
      store<u8>(out++, byte === TAB ? LETTER_T : byte === LF ? LETTER_N : byte === CR ? LETTER_R : byte)
    } else {
      return UNPRINTABLE
    }
  }
  return out
}

function printWhole(out: usize, number: f64): usize {
  if (!Number.isSafeInteger(number)) return UNPRINTABLE
  if (number < 0) store<u8>(out++, MINUS)
  let rest = abs(number) as u64
  let end = out + 1
  for (let power: u64 = 10; power <= rest; power *= 10) end++
  for (let digit = end; digit > out; rest /= 10) store<u8>(--digit, ZERO + ((rest % 10) as u8))
  return end
}
