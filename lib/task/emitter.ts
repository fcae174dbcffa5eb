// The `emit` that job code is given, and the slips around it that would lose pairs without a word.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import type { Block } from '../kernel/block.js'
import type { PairSink } from '../shuffle/collector.js'
import type { Emit } from './definition.js'

type Role = 'map' | 'reduce'

/** An `emit` that counts its pairs, and that refuses to lose one which comes too late. */
export class Emitter {
  pairs = 0
  private state: 'open' | 'closed' | 'abandoned' = 'open'
  /** The refusal of the first data that the job's function returned. */
  private returned?: RiffleError

  constructor(
    private readonly sink: Omit<PairSink, 'settle'>,
    private readonly late: { refuse(): Error },
    /** If so, a call that emits nothing may only be gathering what `cleanup` will emit. */
    private readonly hasCleanup = false,
  ) {}

  readonly emit: Emit = (key, value) => {
    if (this.state === 'open') {
      this.sink.emit(key, value)
      this.pairs++
    } else if (this.state === 'closed') {
      throw this.late.refuse()
    }
  }

  /** Emits each record of a batch as a key of bytes. Only a collector takes these. */
  emitKeys(batch: ByteBatch): void {
    if (!this.sink.emitKeys) throw new Error('these pairs are not bound for a collector')
    this.sink.emitKeys(batch)
    this.pairs += batch.count
  }

  /** Emits as many of a block's records as the sink takes undecoded, which the caller must count. */
  emitEncoded(block: Block, start: number, prefixBytes: number): number {
    return this.sink.emitEncoded?.(block, start, prefixBytes) ?? start
  }

  /**
   * Hears what a call to `map` or `reduce` returned. An arrow function returns all sorts of things by the way, so
   * only what is plainly a result is refused at once. Other data is, if nothing is emitted at all.
   */
  hear(role: Role, result: unknown, pairsBefore: number): void {
    if (this.pairs > pairsBefore) return
    const isResult = isPair(result) || (role === 'reduce' && (isScalar(result) || isList(result)))
    if (isResult && !this.hasCleanup) throw notEmitted(role, result)
    if (this.pairs > 0 || this.returned) return
    if (isList(result) || isScalar(result) || (result as object | null)?.constructor === Object)
      this.returned = notEmitted(role, result)
  }

  /** Throws if the job's function has only returned what it meant to emit. */
  assertNothingReturned(): void {
    if (this.pairs === 0 && this.returned) throw this.returned
  }

  close(): void {
    if (this.state === 'open') this.state = 'closed'
  }

  /** After a failure, callbacks may still be under way. What they emit counts for nothing. */
  abandon(): void {
    this.state = 'abandoned'
  }
}

function isList(result: unknown): boolean {
  if (Array.isArray(result)) return result.some((element) => element !== undefined)
  return typeof (result as Partial<Iterator<unknown>> | null)?.next === 'function'
}

function isScalar(result: unknown): boolean {
  return ['string', 'number', 'bigint'].includes(typeof result) || result instanceof Date
}

function isPair(result: unknown): boolean {
  return Array.isArray(result) && result.length === 2 && result[0] !== undefined
}

function notEmitted(role: Role, result: unknown): RiffleError {
  const signature = role === 'map' ? 'map(record, emit)' : 'reduce(key, values, emit)'
  return new RiffleError(
    `${role} returned ${describe(result)}, but only what it emits is kept. ` +
      `Write ${signature} { emit(key, value) }, or return nothing.`,
  )
}
