// A task is a pipeline of stages, each of which hands pairs to the next.
//
//   map:    input → mapper → combiner → shuffle        reduce:    shuffle → reducer → output

import { RiffleError } from '../../base/errors.js'
import type { ByteSpan } from '../../bytes/byte-span.js'

/** A command's output cannot be parsed as pairs. */
export class ProtocolError extends RiffleError {}

export interface PairConsumer {
  /** The spans are valid only during the call. */
  take(key: ByteSpan, value: ByteSpan): void
  /** A faster way to `take` one pair several times. */
  takeCopies?(key: ByteSpan, value: ByteSpan, times: number): void
}

/** A stage's `end` also ends the stages after it. */
export interface Stage extends PairConsumer {
  /** Call between batches. Returns a promise if the stage needs time before the next one. */
  settle(): Promise<void> | undefined
  /** Resolves once every pair has been handed on. */
  end(): Promise<void>
}

/** The last stage of a pipeline. */
export function sinkStage(take: PairConsumer['take'], settle: Stage['settle'] = () => undefined): Stage {
  return { take, settle, end: async () => {} }
}
