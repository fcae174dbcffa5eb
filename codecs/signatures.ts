// How each format's first bytes look. A file that ends partway through its signature still has it.

const hex = (digits: string) => Buffer.from(digits, 'hex')

/** The first bytes of a member, stream or frame. */
export const MAGIC = {
  gzip: hex('1f8b08'),
  zstd: hex('28b52ffd'),
  lz4: hex('04224d18'),
  legacyLz4: hex('02214c18'),
  snappy: Buffer.from('\xff\x06\0\0sNaPpY', 'latin1'),
  xz: hex('fd377a585a00'),
}

/** Whether `bytes` start with `magic`, or end partway through it. */
export function startsLike(bytes: Buffer, magic: Buffer): boolean {
  const length = Math.min(bytes.length, magic.length)
  return length > 0 && magic.compare(bytes, 0, length, 0, length) === 0
}

/** How much of a gzip member tells whether it is a BGZF block, and how long. */
export const BGZF_HEADER_BYTES = 18

const BGZF_START = hex('1f8b0804')
const BGZF_EXTRA_FIELD = hex('060042430200')

/** The stored length of the BGZF block whose header is at `at`, if one is. */
export function bgzfBlockBytes(bytes: Buffer, at = 0): number | undefined {
  const header = bytes.subarray(at, at + BGZF_HEADER_BYTES)
  if (header.length < BGZF_HEADER_BYTES) return undefined
  const isBlock = startsLike(header, BGZF_START) && startsLike(header.subarray(10), BGZF_EXTRA_FIELD)
  return isBlock ? header.readUInt16LE(16) + 1 : undefined
}

const BZIP2_BLOCK = hex('314159265359')
const BZIP2_END = hex('177245385090')

/** Whether `head` opens a bzip2 stream. */
export function isBzip2(head: Buffer): boolean {
  if (!/^BZh[1-9]?$/.test(head.toString('latin1', 0, 4))) return false
  const marker = head.subarray(4)
  if (marker.length === 0 || startsLike(marker, BZIP2_END)) return true
  // All is printable ("BZh91AY&SY") up to the block's CRC. The byte after that never is: but for a flag,
  // it holds the top bits of an offset below 900,000.
  return startsLike(marker, BZIP2_BLOCK) && ((marker.at(10) ?? 0) & 0x7f) <= 900_000 >> 17
}

/** zstd and LZ4 share a frame that readers skip: `5? 2a 4d 18  length:u32le  bytes`. */
export const SKIPPABLE_HEADER_BYTES = 8

const SKIPPABLE_TAIL = hex('2a4d18')

/** Whether `bytes` start like a skippable frame. */
export function isSkippable(bytes: Buffer): boolean {
  return bytes[0] >> 4 === 5 && (bytes.length === 1 || startsLike(bytes.subarray(1), SKIPPABLE_TAIL))
}

/** Whether `head` has `magic` after any skippable frames, or ends too soon to rule that out. */
export function opensWithFrame(head: Buffer, magic: Buffer): boolean {
  // The first three bytes of a skippable frame are printable, and so is the first of zstd's magic number.
  if (/^[ -~]*$/.test(head.toString('latin1', 0, 4))) return false
  let rest = head
  while (isSkippable(rest)) {
    if (rest.length < SKIPPABLE_HEADER_BYTES) return true
    rest = rest.subarray(SKIPPABLE_HEADER_BYTES + rest.readUInt32LE(4))
  }
  return rest.length === 0 || startsLike(rest, magic)
}
