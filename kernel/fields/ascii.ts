// The characters that the scanners look for, and the searches that they share.

import { positionsUpTo, VECTOR_BYTES } from '../bytes'

export const TAB: u8 = 0x09
export const LF: u8 = 0x0a
export const CR: u8 = 0x0d
export const SPACE: u8 = 0x20
export const QUOTE: u8 = 0x22
export const PERCENT: u8 = 0x25
export const APOSTROPHE: u8 = 0x27
export const OPEN_PARENTHESIS: u8 = 0x28
export const PLUS: u8 = 0x2b
export const COMMA: u8 = 0x2c
export const MINUS: u8 = 0x2d
export const DOT: u8 = 0x2e
export const SLASH: u8 = 0x2f
export const ZERO: u8 = 0x30
export const COLON: u8 = 0x3a
export const SEMICOLON: u8 = 0x3b
export const EQUALS: u8 = 0x3d
export const QUESTION_MARK: u8 = 0x3f
export const UPPER_A: u8 = 0x41
export const UPPER_T: u8 = 0x54
export const UPPER_Z: u8 = 0x5a
export const OPEN_BRACKET: u8 = 0x5b
export const BACKSLASH: u8 = 0x5c
export const CLOSE_BRACKET: u8 = 0x5d
export const LOWER_A: u8 = 0x61
export const LOWER_E: u8 = 0x65
export const LOWER_U: u8 = 0x75
export const LOWER_X: u8 = 0x78
export const LOWER_Z: u8 = 0x7a
export const OPEN_BRACE: u8 = 0x7b
export const BAR: u8 = 0x7c
export const CLOSE_BRACE: u8 = 0x7d

/** The value of the digit at `at`, or more than 9 if that is no digit. */
export function digitAt(at: usize): u32 {
  return (load<u8>(at) as u32) - ZERO
}

export function afterDigits(at: usize): usize {
  while (true) {
    const others = ~digitsIn(v128.load(at)) & 0xffff
    if (others !== 0) return at + ctz(others)
    at += VECTOR_BYTES
  }
}

/** A bit for each of 16 bytes that is a digit. */
export function digitsIn(bytes: v128): i32 {
  return positionsUpTo(i8x16.sub(bytes, i8x16.splat(ZERO)), 9)
}

/** The first of two bytes from `at` on, or else `to`. */
export function firstOf(at: usize, to: usize, one: u8, other: u8): usize {
  for (; at < to; at += VECTOR_BYTES) {
    const bytes = v128.load(at)
    const found = i8x16.bitmask(
      v128.or(i8x16.eq(bytes, i8x16.splat(one)), i8x16.eq(bytes, i8x16.splat(other))),
    )
    if (found !== 0) return min(to, at + ctz(found))
  }
  return to
}

/** Only for comparing with a letter. */
export function lowerAt(at: usize): u8 {
  return load<u8>(at) | 0x20
}

export function isLetterAt(at: usize): bool {
  return (lowerAt(at) as u32) - LOWER_A < 26
}

/** Whether the bytes at `at` begin with `length` of those of `word`, whose lowest byte is the first. */
export function opensWith(at: usize, word: u64, length: u32): bool {
  return (load<u64>(at) ^ word) << (64 - 8 * length) === 0
}
