// Walks a cursor key by key, and gives each key's values to the job's `reduce` as they stream past.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import type { Key } from '../bytes/keys.js'
import { readValue } from '../bytes/values.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import type { Cursor } from '../shuffle/record.js'
import { isPromise } from './context.js'
import type { Emit, Reduce, Task } from './definition.js'
import type { HeavyKey } from './status.js'
import type { Vitals } from './vitals.js'

const SLICE_BYTES = 128 << 10
const SLICE_KEYS = 256
const HEAVIEST_KEYS = 10

/** What a Reducer calls. */
export interface ReducerOptions {
  /** Without it, every value is emitted under its key. */
  readonly reduce?: Reduce
  readonly emit: Emit
  /** Takes the cursor's record undecoded, or returns false. Its key is `[keyAt, keyEnd)`. */
  readonly emitEncoded?: (from: Cursor, keyAt: number, keyEnd: number) => boolean
  readonly task: Task
  readonly vitals: Vitals
}

/** Reduces a cursor, a slice at a time. */
export class Reducer {
  groups = 0
  records = 0
  bytes = 0
  readonly heaviestKeys: HeavyKey[] = []
  /** The bytes with which each sort key of the current group begins. */
  private readonly group = new ByteWriter()
  private groupStart = 0
  private heavyAbove = 1
  private hasRecord: boolean
  private inGroup = false

  constructor(
    private readonly context: ShuffleContext,
    private readonly cursor: Cursor,
    private readonly options: ReducerOptions,
  ) {
    this.hasRecord = cursor.step()
  }

  /** The key being reduced, for a message about it. */
  get key(): Key | undefined {
    return this.group.at > 0 ? this.context.layout.keyIn(this.group.bytes, 0) : undefined
  }

  /** Does a little work. False once there is no more. */
  slice(): boolean | Promise<boolean> {
    const { reduce } = this.options
    return reduce ? this.reduceGroups(reduce) : this.copyRecords()
  }

  private copyRecords(): boolean {
    const { cursor, context, group } = this
    const { emit, emitEncoded } = this.options
    const undecoded = context.combiner?.stateIsResult === false ? undefined : emitEncoded
    for (const limit = this.bytes + SLICE_BYTES; this.hasRecord && this.bytes < limit; this.advance()) {
      if (!this.inGroup) this.startGroup()
      if (undecoded?.(cursor, cursor.keyAt + context.layout.prefixBytes, cursor.keyAt + group.at)) continue
      emit(context.layout.keyIn(cursor.bytes, cursor.keyAt), this.value())
    }
    return this.hasRecord
  }

  private reduceGroups(reduce: Reduce): boolean | Promise<boolean> {
    const { cursor, group } = this
    const { emit, task, vitals } = this.options
    const { layout } = this.context
    for (let keys = 0, limit = this.bytes + SLICE_BYTES; keys < SLICE_KEYS && this.bytes < limit; keys++) {
      while (this.inGroup) this.advance()
      if (!this.hasRecord) return false
      this.startGroup()
      vitals.startKey(group, layout.prefixBytes, group.at)
      const result = reduce(
        layout.keyIn(cursor.bytes, cursor.keyAt),
        new Values(this, this.groups),
        emit,
        task,
      )
      if (isPromise(result)) return Promise.resolve(result).then(() => true)
    }
    return true
  }

  /** For `Values`: the next value of the group with this number. */
  nextValue(group: number): IteratorResult<unknown> {
    if (group !== this.groups) {
      throw new RiffleError(
        'values was read after its call to reduce had ended. Return or await the promise.',
      )
    }
    if (!this.inGroup) return { done: true, value: undefined }
    const value = this.value()
    this.advance()
    return { done: false, value }
  }

  private value(): unknown {
    const { cursor } = this
    const { combiner } = this.context
    const stored = readValue(cursor, cursor.valueAt, cursor.end)
    return combiner ? combiner.finish(stored) : stored
  }

  private startGroup(): void {
    const { cursor, group } = this
    group.at = 0
    group.copy(cursor, cursor.keyAt, this.context.layout.groupEnd(cursor))
    this.groups++
    this.groupStart = this.records
    this.inGroup = true
  }

  private advance(): void {
    const { cursor } = this
    this.records++
    this.bytes += cursor.end - cursor.start
    this.hasRecord = cursor.step()
    this.inGroup = this.hasRecord && cursor.startsWith(this.group)
    if (!this.inGroup && this.records - this.groupStart > this.heavyAbove) this.noteHeavyKey()
  }

  private noteHeavyKey(): void {
    const heaviest = this.heaviestKeys
    heaviest.push({ key: describe(this.key), records: this.records - this.groupStart })
    heaviest.sort((a, b) => b.records - a.records).splice(HEAVIEST_KEYS)
    if (heaviest.length === HEAVIEST_KEYS) this.heavyAbove = heaviest[HEAVIEST_KEYS - 1].records
  }
}

class Values implements IterableIterator<unknown> {
  private walked = false

  constructor(
    private readonly reducer: Reducer,
    private readonly group: number,
  ) {}

  [Symbol.iterator](): IterableIterator<unknown> {
    if (this.walked) {
      throw new RiffleError(
        'values can be walked only once. If they fit in memory, copy them first: [...values].',
      )
    }
    this.walked = true
    return this
  }

  /** In a job with no types, `emit(key, values.length)` would otherwise emit nothing for every key. */
  get length(): never {
    throw new RiffleError('values is not an array, and has no length. Count them in a loop, or use combine.')
  }

  next(): IteratorResult<unknown> {
    return this.reducer.nextValue(this.group)
  }
}
