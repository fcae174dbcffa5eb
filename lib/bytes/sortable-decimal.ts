// A decimal number as bytes that sort in numeric order. It is exact at any length, which a float is not.
//
//   decimal   = ZERO | magnitude | ~(magnitude END)
//   magnitude = (SHORT+wholeDigits | LONG wholeDigits:u32be) digit*
//
// The digits run on past the point, without leading zeros before it or trailing zeros after it.

import type { ByteSpan } from './byte-span.js'
import type { ByteWriter } from './byte-writer.js'
import { writeInt } from './writables.js'

const ZERO = 0x80
const SHORT = 0x81
const LONG = 0xfd
/** Less than any digit. */
const END = 0x02

const MINUS = 0x2d
const POINT = 0x2e
const DIGIT_0 = 0x30

function afterDigits({ bytes, end }: ByteSpan, from: number): number {
  let at = from
  while (at < end && bytes[at] >= DIGIT_0 && bytes[at] <= DIGIT_0 + 9) at++
  return at
}

/** Appends the number that starts at `from`: a minus sign, digits, a point, digits. Anything else is zero. */
export function writeDecimal(out: ByteWriter, key: ByteSpan, from: number): void {
  const { bytes, end } = key
  const isNegative = from < end && bytes[from] === MINUS
  let wholeAt = isNegative ? from + 1 : from
  while (wholeAt < end && bytes[wholeAt] === DIGIT_0) wholeAt++
  const wholeEnd = afterDigits(key, wholeAt)
  const fractionAt = wholeEnd < end && bytes[wholeEnd] === POINT ? wholeEnd + 1 : wholeEnd
  let fractionEnd = afterDigits(key, fractionAt)
  while (fractionEnd > fractionAt && bytes[fractionEnd - 1] === DIGIT_0) fractionEnd--

  const start = out.at
  const wholeDigits = wholeEnd - wholeAt
  if (wholeDigits === 0 && fractionEnd === fractionAt) {
    out.byte(ZERO)
    return
  }
  out.byte(Math.min(LONG, SHORT + wholeDigits))
  if (SHORT + wholeDigits >= LONG) writeInt(out, wholeDigits)
  out.copy(key, wholeAt, wholeEnd)
  out.copy(key, fractionAt, fractionEnd)
  if (!isNegative) return
  out.byte(END)
  invert(out, start)
}

/** Flips every bit written since `start`, which reverses the order of those bytes. */
export function invert({ bytes, at }: ByteWriter, start: number): void {
  for (let index = start; index < at; index++) bytes[index] ^= 0xff
}
