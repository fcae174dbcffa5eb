// Guesses each member's name from the name before it, since the lines of a file mostly have one order. A right guess
// is one comparison, in place of finding the name's end and looking it up. Guesses last for one batch.
//
//   guess = text:u32 (where the name was last seen)  bytes:u16  next:u16  keys:u32  key:u32

import { areSame, headOf } from '../bytes'
import { hashOf } from '../hash'

const GUESS_BYTES: u32 = 16
const BYTES = 4
const NEXT = 6
const KEYS = 8
const KEY = 12
const SLOT_BITS: u32 = 9
const GUESSES = memory.data(GUESS_BYTES << SLOT_BITS, 16)

/** A right guess earns one, and a wrong one costs two. Where names have no order, guessing soon stops. */
const FIRST_CREDIT = 256

let guess = GUESSES
let credit = 0

export function forgetNames(): void {
  memory.fill(GUESSES, 0xff, GUESS_BYTES << SLOT_BITS)
  credit = FIRST_CREDIT
}

export function expectFirstName(): void {
  guess = GUESSES
}

/** Whether the text at `at` is the expected name, from its quote to its colon, in an object with these wanted keys. */
export function isExpectedName(at: usize, keys: usize): bool {
  return (
    credit > 0 && load<u32>(guess, KEYS) === keys && areSame(at, load<u32>(guess), load<u16>(guess, BYTES))
  )
}

/** Takes `[from, to)` in place of the expected name. `key` is its entry among `keys`, or 0. */
export function learnName(from: usize, to: usize, keys: usize, key: usize): void {
  if (credit > 0) replaceGuess(from, to, keys, key)
}

function replaceGuess(from: usize, to: usize, keys: usize, key: usize): void {
  // The same name in another object has another successor.
  const hash = hashOf(from, to - from, headOf(from, to - from), i32x4.splat(~keys))
  store<u32>(guess, from)
  store<u16>(guess, to - from, BYTES)
  store<u16>(guess, GUESS_BYTES * (hash >> (32 - SLOT_BITS)), NEXT)
  store<u32>(guess, keys, KEYS)
  store<u32>(guess, key, KEY)
  guess = GUESSES + load<u16>(guess, NEXT)
  credit -= 2
}

export function expectedBytes(): u32 {
  return load<u16>(guess, BYTES)
}

/** Returns the expected name's entry among the wanted keys, or 0, and goes on to expect the name after it. */
export function takeName(): usize {
  const key = load<u32>(guess, KEY)
  guess = GUESSES + load<u16>(guess, NEXT)
  credit++
  return key
}
