// Walks a cursor key by key, and gives each key's values to the job's `reduce` as they stream past.

import { ByteWriter } from '../bytes/byte-writer.js'
import type { Key } from '../bytes/keys.js'
import { readValue } from '../bytes/values.js'
import type { Block } from '../kernel/block.js'
import { FLOAT_VALUE, INT_VALUE, SMALL_VALUE } from '../kernel/constants.js'
import type { Cursor } from '../shuffle/cursor.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import { keyLength, keyStart, recordEnd, sharedLength } from '../shuffle/record.js'
import { type CallContext, isPromise } from './context.js'
import type { Reduce } from './definition.js'
import { HeavyKeys } from './heavy-keys.js'
import { readTooLate, type ValueSource, Values } from './values.js'

export const SLICE_BYTES = 128 << 10
const SLICE_KEYS = 256

/** How keys and values are stored in the records that are reduced. */
export type RecordEncoding = Pick<ShuffleContext, 'layout' | 'combiner'>

interface ReducerOptions extends CallContext {
  /** Without it, every value is emitted under its key. */
  readonly reduce?: Reduce
  /** With no `reduce`: whether records may be emitted undecoded. By default, all but a combiner's states. */
  readonly isVerbatim?: boolean
}

/** A reduce task's work, done a slice at a time. */
export type Reduction = Pick<Reducer, 'slice' | 'key' | 'groups' | 'records' | 'bytes' | 'heavyKeys'>

export class Reducer implements ValueSource {
  groups = 0
  records = 0
  bytes = 0
  readonly heavyKeys = new HeavyKeys()
  /** The prefix that the sort keys of the current group share. */
  protected readonly group = new ByteWriter()
  private groupStart = 0
  protected hasRecord: boolean
  protected inGroup = false
  /** The last range of records that was found to have numbers for values. */
  private numbers?: Block & { readonly within: Block }

  constructor(
    protected readonly encoding: RecordEncoding,
    protected readonly cursor: Cursor,
    protected readonly options: ReducerOptions,
  ) {
    this.hasRecord = cursor.step()
  }

  /** The key being reduced, for a message about it. */
  get key(): Key | undefined {
    return this.keyAtCursor()
  }

  private keyAtCursor(): Key | undefined {
    return this.group.at > 0 ? this.encoding.layout.keyIn(this.group.bytes, 0) : undefined
  }

  /** Does a little work. False once there is no more. */
  slice(): boolean | Promise<boolean> {
    const { reduce, tracker } = this.options
    return reduce ? tracker.track(() => this.reduceGroups(reduce)) : this.copyRecords()
  }

  /** Emits the cursor's record, decoded. */
  protected emitRecord(): void {
    const { cursor } = this
    this.options.emitter.emit(this.encoding.layout.keyIn(cursor.bytes, cursor.keyAt), this.value())
  }

  private copyRecords(): boolean {
    const { cursor } = this
    const { layout } = this.encoding
    const { emitter } = this.options
    for (const limit = this.bytes + SLICE_BYTES; this.hasRecord && this.bytes < limit; this.advance()) {
      if (!this.inGroup) this.startGroup()
      const verbatim = this.verbatimBlock()
      const end = verbatim ? emitter.emitEncoded(verbatim, cursor.start, layout.prefixBytes) : cursor.start
      if (end > cursor.start) emitter.pairs += this.skipToLastBefore(end)
      else this.emitRecord()
    }
    return this.hasRecord
  }

  /** A block of records that can be emitted as they are, if the cursor's is one of them. */
  private verbatimBlock(): Block | undefined {
    const { block, bytes, view, start } = this.cursor
    const finished = this.options.isVerbatim === false ? 'none' : (this.encoding.combiner?.finished ?? 'all')
    if (finished !== 'numbers') return finished === 'all' ? block : undefined
    const { numbers } = this
    if (numbers?.within === block && start < numbers.end) return numbers
    let end = start
    while (end < block.end && isNumberTag(bytes[keyStart(view, end) + keyLength(view, end)]))
      end = recordEnd(view, end)
    this.numbers = end > start ? { bytes, view, start, end, within: block } : undefined
    return this.numbers
  }

  /** Moves on within the block, counting groups as `advance` does, but copying no key. Returns how many records it saw. */
  private skipToLastBefore(end: number): number {
    const { cursor } = this
    const { layout } = this.encoding
    const { block, view } = cursor
    const recordsBefore = this.records
    let at = cursor.start
    for (let next = cursor.end; next < end; at = next, next = recordEnd(view, at)) {
      const keyAt = keyStart(view, at)
      const length = layout.groupEnd(block, at) - keyAt
      this.records++
      if (sharedLength(view, keyAt, view, keyStart(view, next), length) === length) continue
      if (this.records - this.groupStart > this.heavyKeys.threshold) {
        this.copyGroupKey(at)
        this.addHeavyKey()
      }
      this.groups++
      this.groupStart = this.records
    }
    this.bytes += at - cursor.start
    this.copyGroupKey(at)
    cursor.moveTo(at)
    return this.records - recordsBefore + 1
  }

  private reduceGroups(reduce: Reduce): boolean | Promise<boolean> {
    const { cursor, group } = this
    const { emitter, task, workerState } = this.options
    const { layout } = this.encoding
    for (let keys = 0, limit = this.bytes + SLICE_BYTES; keys < SLICE_KEYS && this.bytes < limit; keys++) {
      while (this.inGroup) this.advance()
      if (!this.hasRecord) return false
      this.startGroup()
      workerState.startKey(group, layout.prefixBytes, group.at)
      const pairsBefore = emitter.pairs
      const result = reduce(
        layout.keyIn(cursor.bytes, cursor.keyAt),
        new Values(this, this.groups),
        emitter.emit,
        task,
      )
      if (result === undefined) continue
      if (isPromise(result)) return emitter.checkResolved('reduce', result, pairsBefore)
      emitter.checkReturned('reduce', result, pairsBefore)
    }
    return true
  }

  /** For `Values`: the next value of the group with this number. */
  nextValue(group: number): IteratorResult<unknown> {
    if (group !== this.groups) throw readTooLate()
    if (!this.inGroup) return { done: true, value: undefined }
    const value = this.value()
    this.advance()
    return { done: false, value }
  }

  private value(): unknown {
    return this.finished(this.storedValue())
  }

  protected storedValue(): unknown {
    const { cursor } = this
    return readValue(cursor, cursor.valueAt, cursor.end)
  }

  protected finished(stored: unknown): unknown {
    const { combiner } = this.encoding
    return combiner ? combiner.finish(stored) : stored
  }

  protected startGroup(): void {
    this.copyGroupKey(this.cursor.start)
    this.groups++
    this.groupStart = this.records
    this.inGroup = true
  }

  private copyGroupKey(recordAt: number): void {
    const { cursor, group } = this
    group.at = 0
    group.copy(cursor, keyStart(cursor.view, recordAt), this.encoding.layout.groupEnd(cursor, recordAt))
  }

  protected advance(): void {
    const { cursor } = this
    this.records++
    this.bytes += cursor.end - cursor.start
    this.hasRecord = cursor.step()
    this.inGroup = this.hasRecord && cursor.startsWith(this.group)
    if (!this.inGroup && this.records - this.groupStart > this.heavyKeys.threshold) this.addHeavyKey()
  }

  private addHeavyKey(): void {
    this.heavyKeys.add(this.keyAtCursor(), this.records - this.groupStart)
  }
}

function isNumberTag(tag: number): boolean {
  return tag === FLOAT_VALUE || tag === INT_VALUE || tag >= SMALL_VALUE
}
