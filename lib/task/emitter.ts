// The `emit` that job code is given, and checks for the mistakes that would lose pairs silently.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import type { Block } from '../kernel/block.js'
import type { PairSink } from '../shuffle/collector.js'
import type { Emit } from './definition.js'

type Role = 'map' | 'reduce'

export type EmitterSink = Omit<PairSink, 'settle'>

/** An `emit` that counts its pairs, and throws for one that comes after its task has ended. */
export class Emitter {
  pairs = 0
  private state: 'open' | 'closed' | 'abandoned' = 'open'
  /** The error for the first data that `map` or `reduce` returned. Thrown only if nothing is emitted. */
  private returned?: RiffleError

  constructor(
    private readonly sink: EmitterSink,
    private readonly lateEmits: { refuse(): Error },
    /** If so, a call that emits nothing may only be gathering what `cleanup` will emit. */
    private readonly hasCleanup = false,
  ) {}

  readonly emit: Emit = (key, value) => {
    if (this.state === 'open') {
      this.sink.emit(key, value)
      this.pairs++
    } else if (this.state === 'closed') {
      throw this.lateEmits.refuse()
    }
  }

  /** For a pair that will be emitted later: throws now what its sink is known to refuse. */
  check(key: unknown, value: unknown): void {
    this.sink.check?.(key, value)
  }

  /** Emits each record of a batch as a key of bytes. Only a collector takes these. */
  emitKeys(batch: ByteBatch): void {
    if (!this.sink.emitKeys) throw new Error('these pairs are not bound for a collector')
    this.sink.emitKeys(batch)
    this.pairs += batch.count
  }

  /** Emits records that are already encoded. Only a collector takes these. */
  emitRecords(block: Block, count: number): void {
    if (!this.sink.emitRecords) throw new Error('these pairs are not bound for a collector')
    this.sink.emitRecords(block, count)
    this.pairs += count
  }

  /** Emits as many of a block's records as the sink takes undecoded, which the caller must count. */
  emitEncoded(block: Block, start: number, prefixBytes: number): number {
    return this.sink.emitEncoded?.(block, start, prefixBytes) ?? start
  }

  /**
   * Checks what a call to `map` or `reduce` returned. Arrow functions return all sorts of things by accident, so
   * only what is clearly a result fails at once. Other data fails if the task emits nothing at all.
   * A number is harmless from a `map` that takes `emit`, as in `ok ? emit(key) : skipped++`.
   */
  checkReturned(role: Role, result: unknown, pairsBefore: number, allowsNumber = false): void {
    if (this.pairs > pairsBefore || (allowsNumber && typeof result === 'number')) return
    const isResult = isPair(result) || (role === 'reduce' && (isScalar(result) || isList(result)))
    if (isResult && !this.hasCleanup) throw notEmitted(role, result)
    if (this.pairs > 0 || this.returned) return
    if (isList(result) || isScalar(result) || (result as object | null)?.constructor === Object)
      this.returned = notEmitted(role, result)
  }

  /** The same for a call that returned a promise. Resolves to true. */
  async checkResolved(role: Role, pending: PromiseLike<unknown>, pairsBefore: number, allowsNumber = false) {
    this.checkReturned(role, await pending, pairsBefore, allowsNumber)
    return true
  }

  /** Throws if the job's function has only returned what it meant to emit. */
  assertNothingReturned(): void {
    if (this.pairs === 0 && this.returned) throw this.returned
  }

  close(): void {
    if (this.state === 'open') this.state = 'closed'
  }

  /** After a failure, callbacks may still be under way. What they emit is dropped. */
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
