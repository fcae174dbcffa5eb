// Spans of input as the keys of records, so that bytes reach the sort without ever being a string.
//
//   span = start:u32  end:u32

import { KEY_END, KEY_ESCAPE, SHORT_HEADER_BYTES } from '../lib/kernel/constants'
import { positionsUpTo, VECTOR_BYTES } from './bytes'
import { writeHeader } from './record'

/**
 * Writes a record with no value for each span of `input`, and returns where they end. A key is `tag` and the span's
 * bytes, escaped. Each must be short enough for the short header, even if every byte is escaped.
 */
export function appendKeys(input: usize, spans: usize, count: u32, tag: u8, out: usize): usize {
  for (let span = spans; span < spans + 8 * count; span += 8) {
    const key = out + SHORT_HEADER_BYTES
    store<u8>(key, tag)
    const end = copyEscaped(key + 1, input + load<u32>(span), input + load<u32>(span, 4))
    store<u8>(end, KEY_END)
    writeHeader(out, end + 1 - key, 0)
    out = end + 1
  }
  return out
}

function copyEscaped(out: usize, from: usize, to: usize): usize {
  while (from < to) {
    const bytes = v128.load(from)
    v128.store(out, bytes)
    const special = positionsUpTo(bytes, KEY_ESCAPE as u8)
    if (special === 0 && from + VECTOR_BYTES < to) {
      from += VECTOR_BYTES
      out += VECTOR_BYTES
      continue
    }
    const plain = min<u32>(ctz(special), to - from)
    from += plain
    out += plain
    if (from === to) break
    store<u8>(out, KEY_ESCAPE)
    store<u8>(out, load<u8>(from++) + 1, 1)
    out += 2
  }
  return out
}
