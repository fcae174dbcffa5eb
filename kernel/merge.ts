// A k-way merge as a tournament. Each inner node remembers the loser of its match, so replacing the winner
// replays one path: about log2(k) matches, nearly all decided by eight cached key bytes.
// Ties go to the earlier input, which keeps a key's values in input order.
//
//   | input input … | node node … |
//   input = prefix:u64  record:u32 (0 once it has ended)  blockEnd:u32
//   node  = input:u32          Node 0 is the winner. Node n has the children 2n and 2n + 1. Input i is leaf k + i.

import { MERGE_HAS_ENDED, MERGE_INPUT_BYTES, MERGE_IS_FULL } from '../lib/kernel/constants'
import { copy, prefixOf } from './bytes'
import { compareKeys, keyLength, keyOf, recordLength } from './record'
import { alsoReturn } from './results'

function inputAt(inputs: usize, input: u32): usize {
  return inputs + input * MERGE_INPUT_BYTES
}

function nodeAt(inputs: usize, count: u32, node: u32): usize {
  return inputAt(inputs, count) + 4 * node
}

function recordIn(input: usize): usize {
  return load<u32>(input, 8)
}

function moveTo(input: usize, record: usize): void {
  store<u64>(input, record === 0 ? u64.MAX_VALUE : prefixOf(keyOf(record), keyLength(record)))
  store<u32>(input, record, 8)
}

/** Gives an input its next block. An empty one ends it. */
export function feedInput(inputs: usize, input: u32, from: usize, to: usize): void {
  moveTo(inputAt(inputs, input), from === to ? 0 : from)
  store<u32>(inputAt(inputs, input), to, 12)
}

/** Plays every match. Call it once each input has been fed. */
export function startMerge(inputs: usize, count: u32): void {
  store<u32>(nodeAt(inputs, count, 0), play(inputs, count, 1))
}

/**
 * Copies records to `out` in order, for as long as they end before `outEnd`. Returns where they end, and then
 * why it stopped: the number of an input that must be fed, MERGE_IS_FULL or MERGE_HAS_ENDED.
 */
export function merge(inputs: usize, count: u32, out: usize, outEnd: usize): usize {
  let winner = load<u32>(nodeAt(inputs, count, 0))
  let reason = MERGE_HAS_ENDED
  for (;;) {
    winner = replay(inputs, count, winner)
    const input = inputAt(inputs, winner)
    const record = recordIn(input)
    if (record === 0) break
    const length = recordLength(record)
    if (length > outEnd - out) {
      reason = MERGE_IS_FULL
      break
    }
    copy(out, record, length)
    out += length
    if (record + length === load<u32>(input, 12)) {
      reason = winner
      break
    }
    moveTo(input, record + length)
  }
  store<u32>(nodeAt(inputs, count, 0), winner)
  alsoReturn(reason)
  return out
}

/**
 * For a record that is too long for any output: skips it without copying. Returns where it starts, and then
 * the number of its input if that must now be fed, or else MERGE_IS_FULL, and then where the record ends.
 */
export function takeWinner(inputs: usize, count: u32): usize {
  const winner = load<u32>(nodeAt(inputs, count, 0))
  const input = inputAt(inputs, winner)
  const record = recordIn(input)
  const end = record + recordLength(record)
  const isLast = end === load<u32>(input, 12)
  if (!isLast) moveTo(input, end)
  alsoReturn(isLast ? winner : MERGE_IS_FULL, end)
  return record
}

function play(inputs: usize, count: u32, node: u32): u32 {
  if (node >= count) return node - count
  const left = play(inputs, count, 2 * node)
  const right = play(inputs, count, 2 * node + 1)
  const leftWins = beats(inputAt(inputs, left), inputAt(inputs, right))
  store<u32>(nodeAt(inputs, count, node), leftWins ? right : left)
  return leftWins ? left : right
}

function replay(inputs: usize, count: u32, winner: u32): u32 {
  for (let node = (count + winner) >> 1; node > 0; node >>= 1) {
    const rival = load<u32>(nodeAt(inputs, count, node))
    // A mask in place of a branch, whose outcome no processor could predict.
    const swap = (rival ^ winner) & -i32(beats(inputAt(inputs, rival), inputAt(inputs, winner)))
    store<u32>(nodeAt(inputs, count, node), rival ^ swap)
    winner ^= swap
  }
  return winner
}

function beats(a: usize, b: usize): bool {
  if (load<u64>(a) !== load<u64>(b)) return load<u64>(a) < load<u64>(b)
  if (recordIn(a) === 0 || recordIn(b) === 0) return recordIn(a) !== 0
  const order = compareKeys(recordIn(a), recordIn(b))
  return order === 0 ? a < b : order < 0
}
