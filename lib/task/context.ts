// The `task` that job code is given.

import { RiffleError, UsageError } from '../base/errors.js'
import type { Metrics } from '../base/metrics.js'
import { describe } from '../base/text.js'
import type { Batch, Place } from '../input/format.js'
import type { AsyncTracker } from './async-tracker.js'
import type { Task } from './definition.js'
import type { Emitter } from './emitter.js'
import type { WorkerState } from './worker-state.js'

/** Counters are a summary for people. Counting by key is what `emit` is for. */
const MAX_COUNTERS = 10_000

/** What a `task` is built from. */
export interface TaskServices extends Pick<Task, 'id' | 'phase' | 'index' | 'params' | 'status'> {
  readonly metrics: Metrics
  readonly workerState: WorkerState
  readonly sideFiles: Readonly<Record<string, string>>
}

/** What the calls to one `map` or `reduce` function share. */
export interface CallContext {
  readonly emitter: Emitter
  readonly task: Task
  readonly workerState: WorkerState
  readonly tracker: AsyncTracker
}

/** A batch and the file that it came from. */
export interface Origin {
  readonly batch: Batch<unknown>
  readonly file?: string
  offsetOf(place: Place): number | undefined
}

/** Its methods are bound, so that job code can destructure them. */
export class TaskContext implements Task {
  readonly id: string
  readonly phase: Task['phase']
  readonly index: number
  readonly params: Task['params']
  state: unknown = undefined
  /** The batch being mapped. */
  origin: Origin | undefined = undefined
  /** Whether job code has read `file`, and so may depend on what its input is called. */
  fileWasRead = false

  constructor(
    private readonly services: TaskServices,
    readonly signal: AbortSignal,
    readonly output: Task['output'],
  ) {
    this.id = services.id
    this.phase = services.phase
    this.index = services.index
    this.params = services.params
  }

  get file(): string | undefined {
    this.fileWasRead = true
    return this.origin?.file
  }

  get offset(): number | undefined {
    return this.origin?.offsetOf(this.origin.batch.place(this.services.workerState.index))
  }

  get text(): string | undefined {
    return this.origin?.batch.text?.(this.services.workerState.index)
  }

  readonly count = (name: string, by = 1): void => {
    const { metrics, workerState } = this.services
    if (typeof name !== 'string' || !Number.isFinite(by)) {
      throw new RiffleError(
        `task.count takes a name and a number, not ${describe(name)} and ${describe(by)}.`,
      )
    }
    if (metrics.counters.size >= MAX_COUNTERS && !metrics.counters.has(name)) {
      throw new RiffleError(
        `A task can have ${MAX_COUNTERS} counters. To count by key, emit with combine: sum.`,
      )
    }
    metrics.count(name, by)
    workerState.markAlive()
  }

  readonly status = (text: string): void => {
    this.services.workerState.markAlive()
    this.services.status(String(text))
  }

  readonly sideFile = (name: string): string => {
    const { sideFiles } = this.services
    if (Object.hasOwn(sideFiles, name)) return sideFiles[name]
    const known = Object.keys(sideFiles).map(describe).join(', ') || 'none'
    throw new UsageError(
      `There is no side file ${describe(name)}. Give it with --files or --archives. Given: ${known}.`,
    )
  }
}

export function isPromise(result: unknown): result is PromiseLike<unknown> {
  return result !== undefined && typeof (result as PromiseLike<unknown> | null)?.then === 'function'
}
