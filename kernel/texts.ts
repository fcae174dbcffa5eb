// Pairs of a short text and a number, as records. JavaScript only lays their UTF-16 side by side.
//
//   queue = number:f64[MAX_TEXTS] (NaN for no value)  length:u8[MAX_TEXTS]  unit:u16*

import {
  KEY_END,
  KEY_ESCAPE,
  SHORT_HEADER_BYTES,
  STRING_KEY,
  TEXT_LENGTHS_AT,
  TEXT_UNITS_AT,
  VALUE_AS_FLOAT,
  VALUE_IN_KEY_TOO,
} from '../lib/kernel/constants'
import { VECTOR_BYTES } from './bytes'
import { writeFloat, writeNumber, writeNumberKey } from './numbers'
import { writeHeader } from './record'
import { writePoint } from './utf8'

/** Writes a record for each of the first `count` pairs, and returns where they end. No text has a lone surrogate. */
export function appendTexts(queue: usize, count: u32, form: i32, out: usize): usize {
  let units = queue + TEXT_UNITS_AT
  for (let pair: u32 = 0; pair < count; pair++) {
    const length = load<u8>(queue + pair, TEXT_LENGTHS_AT) as u32
    const number = load<f64>(queue + 8 * pair)
    const key = out + SHORT_HEADER_BYTES
    store<u8>(key, STRING_KEY)
    let value = encode(key + 1, units, length)
    store<u8>(value++, KEY_END)
    if (form === VALUE_IN_KEY_TOO) value = writeNumberKey(value, number)
    let end = value
    if (form === VALUE_AS_FLOAT) end = writeFloat(value, number)
    else if (!Number.isNaN(number)) end = writeNumber(value, number)
    writeHeader(out, value - key, end - value)
    out = end
    units += 2 * length
  }
  return out
}

/** Writes units as escaped UTF-8, and returns where that ends. Plain ASCII goes 16 units at a time. */
function encode(out: usize, units: usize, length: u32): usize {
  let done: u32 = 0
  do {
    // A unit that does not fit a byte becomes 0 or 255, so all that is not plain is then below 2 as a signed byte.
    const bytes = i8x16.narrow_i16x8_u(v128.load(units + 2 * done), v128.load(units + 2 * done, 16))
    v128.store(out + done, bytes)
    const plain = ctz(i8x16.bitmask(i8x16.le_s(bytes, i8x16.splat(KEY_ESCAPE as i8)))) as u32
    if (plain < min(VECTOR_BYTES, length - done))
      return encodeEach(out + done, units + 2 * done, units + 2 * length)
    done += VECTOR_BYTES
  } while (done < length)
  return out + length
}

function encodeEach(out: usize, from: usize, to: usize): usize {
  for (; from < to; from += 2) {
    const unit = load<u16>(from) as u32
    if (unit <= (KEY_ESCAPE as u32)) {
      store<u8>(out++, KEY_ESCAPE)
      store<u8>(out++, unit + 1)
    } else if ((unit & 0xf800) !== 0xd800) {
      out = writePoint(out, unit)
    } else {
      from += 2
      out = writePoint(out, 0x10000 + ((unit & 0x3ff) << 10) + ((load<u16>(from) as u32) & 0x3ff))
    }
  }
  return out
}
