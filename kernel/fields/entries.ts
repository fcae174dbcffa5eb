// Turns rows of cells into the entries of their groups, as lib/query/runtime/groups/ does for any value. A row with
// a cell that is not plainly text, a number or a time is left to that.
//
//   program = isUtc:u32  keys:u32  items:u32  item*           the key's parts, and then the aggregates
//   item    = firstCell:u32  stride:u32  isPart:u32  operation:u32

import {
  ARRAY_KEY,
  CELL_BYTES,
  CLF_FORM,
  COUNT_OPERATION,
  COUNT_SLOT,
  DECIMAL_SLOT,
  DISTINCT_OPERATION,
  FLOAT_FORM,
  FLOAT_SLOT,
  FLOAT_VALUE_BYTES,
  ISO_FORM,
  KEY_END,
  LOCAL_ISO_FORM,
  MAX_FOLD,
  MAX_OPERATION,
  MEAN_OPERATION,
  MIN_FOLD,
  NULL_CELL,
  NULL_KEY,
  NUMBER_CELL,
  NUMBER_SLOT,
  PADDED_FORM,
  PERCENTILES_OPERATION,
  PLAIN_FORM,
  SCALE_BITS,
  SHORT_HEADER_BYTES,
  SHORTEST_FORM,
  SPELLED_NUMBER,
  SPELLED_TIME,
  STRING_KEY,
  SUM_FOLD,
  SUM_OPERATION,
  TEXT_CELL,
  VALUE_SLOT,
} from '../../lib/kernel/constants'
import { copyShort } from '../bytes'
import { writeFloat, writeNumberKey } from '../numbers'
import { writeHeader } from '../record'
import { alsoReturn } from '../results'
import { DECLINED, formOf, kindOf, lengthOf, numberOf, startOf } from './cell'
import { powerOfTen } from './decimal'

const ITEM_BYTES: u32 = 16
const ITEMS = 12
/** What a part of a key, or the rest of an entry, takes at most beside its text. */
const MARGIN_BYTES: u32 = 64

let limit: usize = 0
let entries: u32 = 0
let declinedEnd: usize = 0

export function startEntries(declined: usize): void {
  declinedEnd = declined
}

/** Where the list ends of the places, among `rows`, of those that were declined since `startEntries`. */
export function declinedEntriesEnd(): usize {
  return declinedEnd
}

/**
 * Writes the entries of `rows[from, to)` while they fit before `outEnd`, which is less than 32 KiB on. With `firsts`,
 * a row stands for each of its parts. Returns where the entries end, then the next row's place, and then their count.
 */
export function appendEntries(
  program: usize,
  rows: usize,
  from: u32,
  to: u32,
  firsts: usize,
  start: usize,
  outEnd: usize,
): usize {
  let out = start
  let at = from
  limit = outEnd
  entries = 0
  const countsParts = isCountOfOneKey(program) && load<u32>(program + ITEMS, 8) !== 0
  // The second half is for the last row, so only a row with much to write is declined for want of room.
  for (const half = start + (outEnd - start) / 2; at < to && out < half; at++) {
    const row = load<u32>(rows + 4 * at)
    const partsEnd = firsts === 0 ? 1 : load<u32>(firsts + 4 * row, 4)
    const earlier = entries
    let part = firsts === 0 ? 0 : load<u32>(firsts + 4 * row)
    let end = part < partsEnd ? out : DECLINED
    if (countsParts && end !== DECLINED) {
      end = countTexts(cellIn(program + ITEMS, row, part), partsEnd - part, program, end)
    } else {
      for (; part < partsEnd && end !== DECLINED; part++) end = appendRecord(program, row, part, end)
    }
    if (end !== DECLINED) {
      out = end
      continue
    }
    entries = earlier
    store<u32>(declinedEnd, at)
    declinedEnd += 4
  }
  alsoReturn(at, entries)
  return out
}

function isCountOfOneKey(program: usize): bool {
  const operation = load<i32>(program + ITEMS + ITEM_BYTES, 12)
  return load<u32>(program, 4) === 1 && load<u32>(program, 8) === 2 && operation === COUNT_OPERATION
}

/** As `appendRecord` for each of some parts, which are only counted. A line has many, so they get a loop of their own. */
function countTexts(first: usize, count: u32, program: usize, out: usize): usize {
  for (let cell = first; cell < first + count * CELL_BYTES; cell += CELL_BYTES) {
    const keyEnd = writeKeyPart(out + SHORT_HEADER_BYTES, cell, program)
    if (keyEnd === DECLINED) return DECLINED
    out = endEntry(out, writeCode(keyEnd, 0, COUNT_SLOT, SUM_FOLD), 1)
  }
  return out
}

function cellIn(item: usize, row: u32, part: u32): usize {
  return load<u32>(item) + load<u32>(item, 4) * (load<u32>(item, 8) !== 0 ? part : row)
}

function appendRecord(program: usize, row: u32, part: u32, first: usize): usize {
  const keys = load<u32>(program, 4)
  const keysEnd = program + ITEMS + ITEM_BYTES * keys
  const key = first + SHORT_HEADER_BYTES
  store<u8>(key, keys === 0 ? NULL_KEY : ARRAY_KEY)
  let at = key + u32(keys !== 1)
  for (let item = program + ITEMS; item < keysEnd; item += ITEM_BYTES) {
    at = writeKeyPart(at, cellIn(item, row, part), program)
    if (at === DECLINED) return DECLINED
  }
  store<u8>(at, KEY_END)
  const keyBytes = at + u32(keys > 1) - key

  let out = first
  const itemsEnd = program + ITEMS + ITEM_BYTES * load<u32>(program, 8)
  for (let item = keysEnd, aggregate: u32 = 0; item < itemsEnd; item += ITEM_BYTES, aggregate++) {
    if (out + 2 * (keyBytes + MARGIN_BYTES) > limit) return DECLINED
    const operation = load<i32>(item, 12)
    if (operation <= PERCENTILES_OPERATION)
      out = writeSlot(out, key, keyBytes, aggregate, COUNT_SLOT, SUM_FOLD, 1)
    if (operation === COUNT_OPERATION) continue
    out = writeOperand(out, key, keyBytes, aggregate, operation, cellIn(item, row, part), program)
    if (out === DECLINED) return DECLINED
  }
  return out
}

function writeOperand(
  out: usize,
  key: usize,
  keyBytes: u32,
  aggregate: u32,
  operation: i32,
  cell: usize,
  program: usize,
): usize {
  const form = formOf(cell)
  if (form < (operation === DISTINCT_OPERATION ? PLAIN_FORM : SHORTEST_FORM)) return DECLINED
  if (operation === SUM_OPERATION || operation === MEAN_OPERATION) {
    if (form === FLOAT_FORM)
      return writeSlot(out, key, keyBytes, aggregate, FLOAT_SLOT, SUM_FOLD, numberOf(cell))
    const scale = form & SCALE_BITS
    return writeSlot(
      out,
      key,
      keyBytes,
      aggregate,
      DECIMAL_SLOT + scale,
      SUM_FOLD,
      nearest(numberOf(cell) * powerOfTen(scale)),
    )
  }
  if (operation === DISTINCT_OPERATION || operation === PERCENTILES_OPERATION) {
    const value = startEntry(out, key, keyBytes, aggregate, VALUE_SLOT, 0)
    const end =
      operation === DISTINCT_OPERATION
        ? writeKeyPart(value, cell, program)
        : writeNumberKey(value, numberOf(cell))
    if (end === DECLINED) return DECLINED
    store<u8>(end, SUM_FOLD)
    return endEntry(out, end + 1, 1)
  }
  if (!isBareNumber(cell)) return DECLINED
  const fold = operation === MAX_OPERATION ? MAX_FOLD : MIN_FOLD
  return writeSlot(
    out,
    key,
    keyBytes,
    aggregate,
    NUMBER_SLOT,
    fold,
    numberOf(cell) === 0 ? 0 : numberOf(cell),
  )
}

function writeSlot(
  out: usize,
  key: usize,
  keyBytes: u32,
  aggregate: u32,
  slot: i32,
  fold: i32,
  amount: f64,
): usize {
  return endEntry(out, startEntry(out, key, keyBytes, aggregate, slot, fold), amount)
}

/** A record's first entry has the key in place, and the others copy it. */
function startEntry(out: usize, key: usize, keyBytes: u32, aggregate: u32, slot: i32, fold: i32): usize {
  const own = out + SHORT_HEADER_BYTES
  if (own !== key) copyShort(own, key, keyBytes)
  return writeCode(own + keyBytes, aggregate, slot, fold)
}

function writeCode(at: usize, aggregate: u32, slot: i32, fold: i32): usize {
  store<u16>(at, aggregate | (((slot << 2) | fold) << 8))
  return at + 2
}

function endEntry(out: usize, keyEnd: usize, amount: f64): usize {
  entries++
  writeHeader(out, keyEnd - out - SHORT_HEADER_BYTES, FLOAT_VALUE_BYTES)
  return writeFloat(keyEnd, amount)
}

function writeKeyPart(out: usize, cell: usize, program: usize): usize {
  if (out + lengthOf(cell) + MARGIN_BYTES > limit) return DECLINED
  return formOf(cell) === PLAIN_FORM ? writeText(out, cell) : writeSpelled(out, cell, program)
}

function writeSpelled(out: usize, cell: usize, program: usize): usize {
  const form = formOf(cell)
  if (isBareNumber(cell)) return writeNumberKey(out, numberOf(cell))
  store<u8>(out, NULL_KEY)
  if (kindOf(cell) === NULL_CELL || (kindOf(cell) === TEXT_CELL && lengthOf(cell) === 0)) return out + 1
  const isTime =
    form === ISO_FORM || form === CLF_FORM || (form === LOCAL_ISO_FORM && load<u32>(program) !== 0)
  if (!isTime && form < PADDED_FORM) return DECLINED
  out = writeNumberKey(out, numberOf(cell))
  store<u8>(out - 1, isTime ? SPELLED_TIME : SPELLED_NUMBER)
  return writeText(out, cell)
}

function writeText(out: usize, cell: usize): usize {
  const length = lengthOf(cell)
  store<u8>(out, STRING_KEY)
  copyShort(out + 1, startOf(cell), length)
  store<u8>(out + 1 + length, KEY_END)
  return out + length + 2
}

/** Whether it is a number that prints as it was written. */
function isBareNumber(cell: usize): bool {
  return formOf(cell) >= SHORTEST_FORM && (formOf(cell) < PADDED_FORM || kindOf(cell) === NUMBER_CELL)
}
