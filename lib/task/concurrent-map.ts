// A map task's feeder: it reads on, through batches and splits, for as long as the window has room.

import type { CallWindow } from './call-window.js'
import type { Emitter } from './emitter.js'
import { originOf, type SplitBatch } from './map-stream.js'
import type { MapFunction } from './mappers.js'
import { roughBytesOf } from './rough-bytes.js'

/** A batch keeps its input as bytes, as text and as records. */
const COPIES = 4
/** It also keeps the lines that its format left out, but not from further back than this. */
const MAX_GAP_BYTES = 256 << 10

export async function startCalls(
  window: CallWindow<SplitBatch>,
  batches: AsyncIterable<SplitBatch>,
  map: MapFunction,
  emitter: Emitter,
): Promise<void> {
  let lastOffset = 0
  for await (const ticket of batches) {
    const { batch, refused } = ticket
    await window.room()
    window.reserve(
      ticket,
      refused.reduce((bytes, record) => bytes + roughBytesOf(record), 0),
    )
    const origin = originOf(ticket)
    for (const [index, record] of batch.records.entries()) {
      const { offset } = batch.place(index)
      const gapBytes = Math.min(MAX_GAP_BYTES, offset - lastOffset)
      const bytes = Math.max(
        COPIES * gapBytes,
        COPIES * (batch.text?.(index).length ?? 0) || roughBytesOf(record),
      )
      lastOffset = offset
      await window.room()
      window.start({ ticket, emitter, bytes, origin, index, run: (emit, task) => map(record, emit, task) })
    }
  }
}

/** Each batch, once it is the turn of its first call. */
export async function* batchesInTurn(window: CallWindow<SplitBatch>): AsyncGenerator<SplitBatch> {
  for (let item = await window.next(); item; item = await window.next(item)) yield item
}
