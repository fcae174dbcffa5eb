// Reduces several keys at once. There is one cursor, and the newest call reads its values from that. Before the next
// call can start, those that it has not read yet are moved to the backlog.

import { maybeYield } from '../base/pacing.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import type { Key } from '../bytes/keys.js'
import type { Cursor } from '../shuffle/cursor.js'
import type { CallWindow } from './call-window.js'
import type { CallContext } from './context.js'
import type { Reduce } from './definition.js'
import type { PairQueue } from './pair-queue.js'
import { type RecordEncoding, Reducer } from './reducer.js'
import { readTooLate, Values } from './values.js'

const VALUES_PER_SLICE = 256

/** One key, from the start of its call to its turn. */
export interface Group {
  readonly number: number
  /** The prefix of its sort keys. */
  readonly prefix: Buffer
  moved?: PairQueue
  hasEnded: boolean
}

export class ConcurrentReducer extends Reducer {
  private readonly feeding: Promise<void>
  private readonly shownKey = new ByteWriter()
  private inTurn?: Group
  /** Set if the cursor has failed while values were being moved. */
  private failure?: { error: unknown }

  constructor(
    encoding: RecordEncoding,
    cursor: Cursor,
    context: CallContext,
    reduce: Reduce,
    private readonly window: CallWindow<Group>,
  ) {
    super(encoding, cursor, context)
    this.feeding = window.feed(() => this.startCalls(reduce))
  }

  override get key(): Key | undefined {
    return this.inTurn ? this.encoding.layout.keyIn(this.inTurn.prefix, 0) : super.key
  }

  /** Joins one call. */
  override async slice(): Promise<boolean> {
    const { window, shownKey } = this
    const { emitter, workerState } = this.options
    this.inTurn = await window.next()
    if (!this.inTurn) return this.feeding.then(() => false)
    shownKey.at = 0
    shownKey.append(this.inTurn.prefix)
    workerState.startKey(shownKey, this.encoding.layout.prefixBytes, shownKey.at)
    const pairsBefore = emitter.pairs
    return emitter.checkResolved('reduce', window.join(emitter.emit), pairsBefore)
  }

  private async startCalls(reduce: Reduce): Promise<void> {
    for (let last: Group | undefined; this.hasRecord; ) {
      await this.window.room()
      if (last) await this.leave(last)
      if (this.hasRecord) last = this.startCall(reduce)
    }
  }

  private startCall(reduce: Reduce): Group {
    this.startGroup()
    const group: Group = { number: this.groups, prefix: Buffer.from(this.group.written()), hasEnded: false }
    const key = this.encoding.layout.keyIn(group.prefix, 0)
    const values = new Values({ nextValue: () => this.nextValueOf(group) }, group.number)
    this.window.start({
      ticket: group,
      bytes: 3 * group.prefix.length,
      run: (emit, task) => reduce(key, values, emit, task),
      onEnd() {
        group.hasEnded = true
        group.moved?.clear()
        group.moved = undefined
      },
    })
    return group
  }

  /** Takes the cursor to the next key. The group's call may read on meanwhile. */
  private async leave(group: Group): Promise<void> {
    try {
      for (let count = 1; this.inGroup; count++) {
        if (!group.hasEnded) {
          group.moved ??= this.window.backlog.newQueue()
          group.moved.emit(null, this.storedValue())
        }
        this.advance()
        if (count % VALUES_PER_SLICE !== 0) continue
        await maybeYield()
        this.options.task.signal.throwIfAborted()
      }
    } catch (error) {
      this.failure = { error }
      throw error
    }
  }

  private nextValueOf({ number, moved, hasEnded }: Group): IteratorResult<unknown> {
    if (hasEnded) throw readTooLate()
    if (moved?.step()) return { done: false, value: this.finished(moved.value) }
    if (number !== this.groups) return { done: true, value: undefined }
    if (this.failure) throw this.failure.error
    return this.nextValue(number)
  }
}
