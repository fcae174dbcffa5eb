// A task is a row of stages, each of which hands pairs to the next.
//
//   map:    input → mapper → combiner → shuffle        reduce:    shuffle → reducer → output

import { RiffleError } from '../../base/errors.js'
import type { ByteSpan } from '../../bytes/byte-span.js'

/** Bytes that should be pairs are not. */
export class ProtocolError extends RiffleError {}

/** Whatever is given pairs. */
export interface PairTaker {
  /** The spans are valid only during the call. */
  take(key: ByteSpan, value: ByteSpan): void
  /** The same as `take`, so many times, if there is a quicker way to that. */
  takeCopies?(key: ByteSpan, value: ByteSpan, times: number): void
}

/** One stage. What it is told to do, it has the stages after it do as well. */
export interface Stage extends PairTaker {
  /** Call between batches. Returns a promise if the stage needs time before the next one. */
  settle(): Promise<void> | undefined
  /** Resolves once every pair has been handed on. */
  end(): Promise<void>
}

/** A last stage. */
export function sinkStage(take: PairTaker['take'], settle: Stage['settle'] = () => undefined): Stage {
  return { take, settle, end: async () => {} }
}
