// What passes between the parts of the shuffle: records in key order, a block at a time.

/** A block of every input of a merge fits the second-level cache. LZ4 packs a block of under 64 KiB less well. */
export const BLOCK_BYTES = 80 << 10

/** Bytes, readable singly or as words. */
export interface Memory {
  readonly bytes: Buffer
  readonly view: DataView
}

/** One or more whole records in `[start, end)`, with at least eight readable bytes after them. */
export interface Block extends Memory {
  readonly start: number
  readonly end: number
}

/** Records in key order. A sorted arena, a run and a merge each implement this. */
export interface Blocks {
  /** What a merge should make room for, if that is more than `BLOCK_BYTES`. */
  readonly largestBlockBytes?: number
  /** The next block, which lasts until the next call. Undefined if there is none. */
  next(): Block | undefined
}
