// Cuts a split into blocks of whole records.
//
// Ownership: a split begins after the first terminator found from its `start`, unless it begins the file,
// and ends with the first terminator found from its `end`. Neighbours make the same search from the same
// byte, so they agree on the boundary, and every record has exactly one owner.

import { noteBlock } from '../base/pacing.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { oversizedRecord, type Place, type SplitSource } from './format.js'
import type { Terminator } from './terminators.js'

/** Small enough that a block's text, and the records cut from it, stay in the young heap and the cache. */
const BLOCK_BYTES = 64 << 10

/** Whole records, each with its terminator, except perhaps the last in the file. */
export interface RecordBlock {
  /** Overwritten when the next block is asked for. */
  readonly bytes: Buffer
  readonly offset: number
}

/** The records that a split owns. `placeAt` describes the one after the last block, should it be too long. */
export async function* recordBlocks(
  source: SplitSource,
  terminator: Terminator,
  placeAt: (offset: number) => Place = (offset) => ({ offset }),
): AsyncGenerator<RecordBlock> {
  const held = new ByteWriter()
  let offset = source.start
  let skipping = !source.atStart

  for await (const chunk of source.bytes) {
    for (let taken = 0; taken < chunk.length; taken += BLOCK_BYTES) {
      const unsearched = Math.max(0, held.at - terminator.overlapBytes)
      held.append(chunk.subarray(taken, taken + BLOCK_BYTES))
      const bytes = terminator.settled(held.written())

      let start = 0
      if (skipping) {
        start = terminator.firstEnd(bytes, 0)
        skipping = start < 0
        if (skipping) start = Math.max(0, held.at - terminator.overlapBytes)
        if (skipping && offset + start >= source.end) return
      }

      const splitEnd = Math.max(unsearched, source.end - offset)
      const last = splitEnd < bytes.length ? terminator.firstEnd(bytes, splitEnd) : -1
      const end = Math.max(start, last >= 0 ? last : terminator.lastEnd(bytes, Math.max(start, unsearched)))
      noteBlock(end - start)
      if (end > start) yield { bytes: bytes.subarray(start, end), offset: offset + start }
      if (last >= 0) return

      held.discard(end)
      offset += end
      if (held.at > source.maxRecordBytes + terminator.overlapBytes)
        throw oversizedRecord(source, placeAt(offset))
    }
  }
  if (!skipping && held.at > 0) yield { bytes: held.written(), offset }
}
