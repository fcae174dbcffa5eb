// What one concurrent call has done, held until the calls before it have had their turn.

import { inspect } from 'node:util'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { Backlog } from './backlog.js'
import type { CurrentCall, Origin, TaskContext } from './context.js'
import type { Emit } from './definition.js'
import type { PairQueue } from './pair-queue.js'

/** A pair that is not plain data, which an output format may yet take. It cannot be copied, so it is watched. */
interface LivePair {
  readonly key: unknown
  readonly value: unknown
  readonly looks: string
}

function looksOf(key: unknown, value: unknown): string {
  return inspect([key, value], { depth: 8, maxArrayLength: null, maxStringLength: null })
}

export class HeldCall implements CurrentCall {
  readonly counts = new Map<string, number>()
  /** The last that it gave to `task.status`. */
  status?: string
  /** Whether it is running in its turn, so that its status is the task's. */
  isOldest = false
  /** What its pairs take outside the backlog. */
  liveBytes = 0
  private queue?: PairQueue
  private pairs = 0
  /** By their numbers among the call's pairs. */
  private live?: Map<number, LivePair>

  constructor(
    private readonly backlog: Backlog,
    readonly origin?: Origin,
    readonly index = 0,
  ) {}

  emit(key: unknown, value: unknown, output?: string): void {
    this.queue ??= this.backlog.newQueue()
    if (!this.queue.tryEmit(key, value, output)) {
      const looks = looksOf(key, value)
      this.live ??= new Map()
      this.live.set(this.pairs, { key, value, looks })
      this.liveBytes += 2 * looks.length
      this.queue.emit(null, undefined, output)
    }
    this.pairs++
  }

  /** Takes as little memory as it can, for a long wait. */
  shrink(): void {
    this.queue?.shrink()
  }

  /** Does it all for real. Call it outside any call, or `task` would hold it again. */
  replay(emit: Emit, task: TaskContext): void {
    const { queue } = this
    for (const [name, by] of this.counts) task.count(name, by)
    try {
      for (let number = 0; queue?.step(); number++) {
        const { output } = queue
        const target = output === undefined ? emit : task.output(output)
        const live = this.live?.get(number)
        if (live) emitUnchanged(target, live)
        else target(output === undefined ? queue.emittableKey : queue.key, queue.value)
      }
    } finally {
      queue?.clear()
    }
  }
}

function emitUnchanged(emit: Emit, { key, value, looks }: LivePair): void {
  if (looksOf(key, value) !== looks) {
    throw new RiffleError(
      `${describe([key, value])} was changed after it was emitted. With concurrency, emit a copy, or plain data.`,
    )
  }
  emit(key, value)
}
