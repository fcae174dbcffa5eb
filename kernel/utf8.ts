/** Writes a code point as UTF-8, and returns where it ends. */
export function writePoint(out: usize, point: u32): usize {
  if (point < 0x80) {
    store<u8>(out, point)
    return out + 1
  }
  const following: u32 = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3
  store<u8>(out++, (0xff80 >> following) | (point >> (6 * following)))
  for (let left = following; left > 0; left--) store<u8>(out++, 0x80 | ((point >> (6 * (left - 1))) & 0x3f))
  return out
}
