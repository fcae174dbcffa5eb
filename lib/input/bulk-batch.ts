import type { Batch, Place } from './format.js'

/** Records that stay bytes. No object is made for any of them, so only a mapper that knows the class can map it. */
export abstract class BulkBatch implements Batch<never> {
  readonly records: readonly never[] = []
  abstract readonly count: number
  abstract place(index: number): Place
}

/** How many records a batch of either kind has. */
export function countOf(batch: Batch<unknown>): number {
  return batch instanceof BulkBatch ? batch.count : batch.records.length
}
