// xxHash64 with seed 0, as zstd frames use it. V8 compiles BigInt arithmetic under `asUintN(64)` to machine words.

const PRIME_1 = 0x9e3779b185ebca87n
const PRIME_2 = 0xc2b2ae3d27d4eb4fn
const PRIME_3 = 0x165667b19e3779f9n
const PRIME_4 = 0x85ebca77c2b2ae63n
const PRIME_5 = 0x27d4eb2f165667c5n
const STRIPE_BYTES = 32

const wrap = (value: bigint) => BigInt.asUintN(64, value)
const rotate = (word: bigint, bits: bigint) => wrap((word << bits) | (word >> (64n - bits)))

function mix(lane: bigint, word: bigint): bigint {
  const sum = BigInt.asUintN(64, lane + word * PRIME_2)
  return BigInt.asUintN(64, ((sum << 31n) | (sum >> 33n)) * PRIME_1)
}

function hashOfStripes(bytes: Uint8Array): bigint {
  const words = new BigUint64Array(new Uint8Array(bytes).buffer)
  const lanes = BigUint64Array.of(PRIME_1 + PRIME_2, PRIME_2, 0n, -PRIME_1)
  for (let at = 0; at < words.length; at++) lanes[at & 3] = mix(lanes[at & 3], words[at])
  const [a, b, c, d] = lanes
  const merged = rotate(a, 1n) + rotate(b, 7n) + rotate(c, 12n) + rotate(d, 18n)
  return lanes.reduce((hash, lane) => wrap((hash ^ mix(0n, lane)) * PRIME_1 + PRIME_4), merged)
}

/** The hash of one whole buffer. */
export function xxHash64(bytes: Buffer): bigint {
  const { length } = bytes
  let at = length - (length % STRIPE_BYTES)
  let hash = wrap((at > 0 ? hashOfStripes(bytes.subarray(0, at)) : PRIME_5) + BigInt(length))
  for (; at + 8 <= length; at += 8)
    hash = wrap(rotate(hash ^ mix(0n, bytes.readBigUInt64LE(at)), 27n) * PRIME_1 + PRIME_4)
  for (; at + 4 <= length; at += 4)
    hash = wrap(rotate(hash ^ wrap(BigInt(bytes.readUInt32LE(at)) * PRIME_1), 23n) * PRIME_2 + PRIME_3)
  for (; at < length; at++) hash = wrap(rotate(hash ^ wrap(BigInt(bytes[at]) * PRIME_5), 11n) * PRIME_1)
  hash = wrap((hash ^ (hash >> 33n)) * PRIME_2)
  hash = wrap((hash ^ (hash >> 29n)) * PRIME_3)
  return hash ^ (hash >> 32n)
}
