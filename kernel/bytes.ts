// Copying and comparing bytes, 16 at a time. Every region is padded, so a loop may run past the end of its data.

export const VECTOR_BYTES: u32 = 16
export const PREFIX_BYTES: u32 = 8

/** Above this, `memory.copy` is worth the call. */
const SHORT_COPY_BYTES: u32 = 256

/** Sixteen bytes of ones, and then sixteen of zeros. */
const HEAD_MASKS = memory.data<i64>([-1, -1, 0, 0], 32)

/** Copies between regions that do not overlap. It may overwrite up to 16 bytes after the copy. */
export function copy(to: usize, from: usize, length: u32): void {
  if (length > SHORT_COPY_BYTES) {
    memory.copy(to, from, length)
    return
  }
  let done: u32 = 0
  do {
    v128.store(to + done, v128.load(from + done))
    done += VECTOR_BYTES
  } while (done < length)
}

/** The same with no branch for up to 32 bytes, which it may overwrite. Those may overlap the source, after its end. */
export function copyShort(to: usize, from: usize, length: u32): void {
  const second = v128.load(from, 16)
  v128.store(to, v128.load(from))
  v128.store(to, second, 16)
  for (let done: u32 = 2 * VECTOR_BYTES; done < length; done += VECTOR_BYTES)
    v128.store(to + done, v128.load(from + done))
}

/** Moves bytes down within a region, and touches nothing after them. */
export function moveDown(to: usize, from: usize, length: u32): void {
  if (to + length + VECTOR_BYTES <= from) copy(to, from, length)
  else if (to !== from) memory.copy(to, from, length)
}

/** The first 16 of `length` bytes, with zeros in place of those that are missing. */
export function headOf(at: usize, length: u32): v128 {
  return v128.and(v128.load(at), v128.load(HEAD_MASKS + VECTOR_BYTES - min<u32>(length, VECTOR_BYTES)))
}

/** The first 8 of `length` bytes, as a number that orders as they do. `length` may be negative. */
export function prefixOf(at: usize, length: i32): u64 {
  const mask = load<u64>(HEAD_MASKS + VECTOR_BYTES - min<i32>(max<i32>(length, 0), PREFIX_BYTES))
  return bswap<u64>(load<u64>(at) & mask)
}

/** How many bytes, up to `limit`, are the same at two places. */
export function sharedLength(a: usize, b: usize, limit: u32): u32 {
  for (let done: u32 = 0; done < limit; done += VECTOR_BYTES) {
    const same = i8x16.bitmask(i8x16.eq(v128.load(a + done), v128.load(b + done)))
    if (same !== 0xffff) return min<u32>(limit, done + ctz(~same))
  }
  return limit
}

/** Whether `length` bytes are the same at two places. */
export function areSame(a: usize, b: usize, length: u32): bool {
  const shared: u32 = ctz(~i8x16.bitmask(i8x16.eq(v128.load(a), v128.load(b))))
  return shared >= length || (shared === VECTOR_BYTES && sharedLength(a, b, length) === length)
}

/** Negative if the bytes at `a` sort first, positive if those at `b` do, and zero if they are the same. */
export function compare(a: usize, aLength: u32, b: usize, bLength: u32): i32 {
  const limit = min<u32>(aLength, bLength)
  const shared = sharedLength(a, b, limit)
  return shared < limit ? (load<u8>(a + shared) as i32) - (load<u8>(b + shared) as i32) : aLength - bLength
}

/** A bit for each of 16 bytes that equals `byte`. */
export function positionsOf(bytes: v128, byte: u8): i32 {
  return i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(byte)))
}

/** A bit for each of 16 bytes that is at most `byte`. */
export function positionsUpTo(bytes: v128, byte: u8): i32 {
  return i8x16.bitmask(i8x16.le_u(bytes, i8x16.splat(byte)))
}

/** The high bit of each of 64 bytes. */
export function highBitsOf(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = (i8x16.bitmask(a) | (i8x16.bitmask(b) << 16)) as u32
  const high = (i8x16.bitmask(c) | (i8x16.bitmask(d) << 16)) as u32
  return (low as u64) | ((high as u64) << 32)
}

/**
 * WebAssembly has no prefetch. To let cache misses overlap, a loop reads what the next one will need, and
 * leaves the result here so that no compiler can drop the reads.
 */
export function keepAlive(touched: u32): void {
  store<u32>(memory.data(4), touched)
}
