// The `task` that job code is given.

import { RiffleError, UsageError } from '../base/errors.js'
import type { Metrics } from '../base/metrics.js'
import { describe, printable } from '../base/text.js'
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
  /** Whether a place's line counts from the start of the file. */
  readonly startsFile?: boolean
}

/** With `concurrency`: the call that is using the task, which holds what it does until its turn. */
export interface CurrentCall {
  readonly origin?: Origin
  readonly index: number
  readonly counts: Map<string, number>
  readonly isOldest: boolean
  status?: string
  emit(key: unknown, value: unknown, output: string): void
}

/** Its methods are bound, so that job code can destructure them. */
export class TaskContext implements Task {
  readonly id: string
  readonly phase: Task['phase']
  readonly index: number
  readonly params: Task['params']
  state: unknown = undefined
  isSetUp = false
  /** The batch being mapped. */
  origin: Origin | undefined = undefined
  /** Whether job code has read `file`, and so may depend on what its input is called. */
  fileWasRead = false
  /** Under `--skip-bad`: where counts wait until their record is known to be kept. */
  heldCounts: Map<string, number> | undefined = undefined
  currentCall: (() => CurrentCall | undefined) | undefined = undefined

  constructor(
    private readonly services: TaskServices,
    readonly signal: AbortSignal,
    private readonly openOutput: Task['output'],
  ) {
    this.id = services.id
    this.phase = services.phase
    this.index = services.index
    this.params = services.params
  }

  get file(): string | undefined {
    this.fileWasRead = true
    return (this.currentCall?.() ?? this).origin?.file
  }

  get offset(): number | undefined {
    const call = this.currentCall?.()
    const { origin } = call ?? this
    return origin?.offsetOf(origin.batch.place((call ?? this.services.workerState).index))
  }

  get text(): string | undefined {
    const call = this.currentCall?.()
    return (call ?? this).origin?.batch.text?.((call ?? this.services.workerState).index)
  }

  /** Where the current record is, as far as that is known with no reading. Empty outside `map`. */
  get place(): string {
    const { origin } = this
    if (origin?.file === undefined) return ''
    const place = origin.batch.place(this.services.workerState.index)
    const offset = origin.offsetOf(place)
    const file = printable(origin.file)
    if (origin.startsFile && place.line) return `${file}:${place.line}`
    return offset === undefined ? file : `${file}, byte ${offset}`
  }

  readonly output: Task['output'] = (name, format) => {
    const emit = this.openOutput(name, format)
    if (this.isSetUp && !this.currentCall) return emit
    // Who holds its pairs is known only when they come.
    return (key, value) => {
      const call = this.currentCall?.()
      if (call) call.emit(key, value, name)
      else this.openOutput(name)(key, value)
    }
  }

  readonly count = (name: string, by = 1): void => {
    const { metrics, workerState } = this.services
    if (typeof name !== 'string' || !Number.isFinite(by)) {
      throw new RiffleError(
        `task.count takes a name and a number, not ${describe(name)} and ${describe(by)}.`,
      )
    }
    const held = this.currentCall?.()?.counts ?? this.heldCounts
    if (Math.max(metrics.counters.size, held?.size ?? 0) >= MAX_COUNTERS && !metrics.counters.has(name)) {
      throw new RiffleError(
        `A task can have ${MAX_COUNTERS} counters. To count by key, emit with combine: sum.`,
      )
    }
    if (held) held.set(name, (held.get(name) ?? 0) + by)
    else metrics.count(name, by)
    workerState.markAlive()
  }

  readonly status = (text: string): void => {
    this.services.workerState.markAlive()
    const call = this.currentCall?.()
    if (call) call.status = String(text)
    if (!call || call.isOldest) this.services.status(String(text))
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
