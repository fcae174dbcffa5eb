// How job code is run for one task, wherever that is: in a worker, in `mapReduce()` or in `riffle check`.
//
//   setUp → startMapper … endMappers → cleanUp        or        setUp → reduce, which ends with cleanUp
//
// After a failure at any point, call `abort`. Either way the job's `cleanup` runs exactly once.

import { UsageError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { Blocks } from '../kernel/block.js'
import type { OutputFormat } from '../output/format.js'
import { Cursor } from '../shuffle/cursor.js'
import { CallWindow, type WindowOptions } from './call-window.js'
import { ConcurrentReducer, type Group } from './concurrent-reducer.js'
import { type CallContext, TaskContext, type TaskServices } from './context.js'
import type { Emit, Task } from './definition.js'
import { Emitter, type EmitterSink } from './emitter.js'
import type { LateEmits } from './late-emits.js'
import type { BatchMapper } from './mappers.js'
import { type RecordEncoding, Reducer, type Reduction } from './reducer.js'
import type { Step } from './step.js'
import { WorkerState } from './worker-state.js'

/** What a task needs from the place where it runs. */
interface TaskHost extends TaskServices {
  readonly lateEmits: LateEmits
  /** Where a named output's pairs go. It is called once for each name. Without it, `task.output()` throws. */
  readonly openOutput?: (name: string, format?: OutputFormat) => EmitterSink
  /** Called only for a job with `concurrency`. */
  windowOptions(): WindowOptions
  /** What to throw for an error that came out of job code. `where` names the record, key or function. */
  blame(error: unknown, where: string): unknown
}

/** A host with no runner, which has one task in each phase. */
export type InProcessHost = Omit<TaskHost, 'id' | 'phase' | 'index' | 'workerState' | 'status'>

/** A task that no runner watches. `name` goes into its id. */
export function inProcessTask(name: string, step: Step, phase: Task['phase'], host: InProcessHost) {
  const id = `attempt_${name}_${phase[0]}_000000_0`
  const workerState = new WorkerState()
  return new TaskLifecycle(step, { ...host, id, phase, index: 0, workerState, status() {} })
}

/** One task's calls to job code. */
export class TaskLifecycle {
  readonly task: TaskContext
  /** Wraps the `emit` of each named output. `--skip-bad` uses it to buffer their pairs. */
  interceptOutput?: (emit: Emit, name: string) => Emit
  protected readonly controller = new AbortController()
  private state: 'running' | 'cleaning up' | 'ended' | 'aborted' = 'running'
  private window?: Pick<CallWindow<unknown>, 'abandon' | 'close'>
  private settingUp?: Promise<unknown>
  private readonly emitters: Emitter[] = []
  private readonly mappers: BatchMapper[] = []
  private readonly namedEmitters = new Map<string, Emitter>()

  constructor(
    readonly step: Step,
    private readonly host: TaskHost,
  ) {
    const output = (name: string, format?: OutputFormat) => this.namedOutput(name, format)
    this.task = new TaskContext(host, this.controller.signal, output)
  }

  /** Runs `setup` and then `work`, and aborts the task if either fails. */
  async execute<T>(work: () => Promise<T>): Promise<T> {
    try {
      await this.setUp()
      return await work()
    } catch (error) {
      await this.abort(error)
      throw error
    }
  }

  async setUp(): Promise<void> {
    this.settingUp = this.call('In setup', () => this.step.setup?.(this.task as Task))
    this.task.state = await this.settingUp
    this.task.isSetUp = true
    this.task.signal.throwIfAborted()
  }

  /** An emitter for the task's own pairs, which is closed when the task ends. */
  emitterTo(sink: EmitterSink): Emitter {
    const emitter = new Emitter(sink, this.host.lateEmits, this.step.cleanup !== undefined)
    this.emitters.push(emitter)
    return emitter
  }

  /** The window for the task's calls to `map` or `reduce`, if the job lets several run at once. */
  openWindow<Ticket>(): CallWindow<Ticket> | undefined {
    const { concurrency = 1 } = this.step
    if (concurrency === 1) return undefined
    const { workerState, lateEmits } = this.host
    const context = { task: this.task, workerState, tracker: lateEmits.tracker }
    const window = new CallWindow<Ticket>(concurrency, context, this.host.windowOptions())
    this.window = window
    return window
  }

  /** Starts the mapper of one input: `mapperOf`, or one that works in bulk. */
  startMapper(emitter: Emitter, start: (context: CallContext) => BatchMapper): BatchMapper {
    try {
      const mapper = start(this.callContext(emitter))
      this.mappers.push(mapper)
      return mapper
    } catch (error) {
      throw this.host.blame(error, 'In mapper')
    }
  }

  /** Tells each mapper that its input has ended, and waits for its last pairs. */
  async endMappers(): Promise<void> {
    for (const mapper of this.mappers)
      await this.call("At the end of the mapper's input", () => mapper.end?.())
  }

  /** Reduces sorted blocks into a sink, and ends the task. `afterSlice` may make the next slice wait. */
  async reduce(
    encoding: RecordEncoding,
    blocks: Blocks,
    sink: EmitterSink,
    afterSlice?: (reduction: Reduction) => Promise<void> | undefined,
  ): Promise<Reduction> {
    const { metrics } = this.host
    const emitter = this.emitterTo(sink)
    let reduction: Reduction | undefined
    try {
      reduction = this.startReduction(encoding, new Cursor(blocks), emitter)
      for (let hasMore = true; hasMore; ) {
        hasMore = await reduction.slice()
        await afterSlice?.(reduction)
        this.task.signal.throwIfAborted()
      }
    } catch (error) {
      const key = reduction?.key
      throw this.host.blame(error, key === undefined ? 'While combining' : `At the key ${describe(key)}`)
    }
    await this.cleanUp(emitter)
    metrics.count('REDUCE_INPUT_GROUPS', reduction.groups)
    metrics.count('REDUCE_INPUT_RECORDS', reduction.records)
    metrics.count('REDUCE_OUTPUT_RECORDS', emitter.pairs)
    return reduction
  }

  /** Runs the job's `cleanup`, which emits to `last`, and ends the task. Any emit after that is late. */
  async cleanUp(last: Emitter): Promise<void> {
    const { task, namedEmitters } = this
    const { lateEmits, workerState, openOutput } = this.host
    if (this.state === 'aborted') throw task.signal.reason
    this.state = 'cleaning up'
    this.window?.close()
    workerState.idle()
    task.origin = undefined
    await this.call('In cleanup', () => lateEmits.tracker.track(() => this.step.cleanup?.(task, last.emit)))
    task.signal.throwIfAborted()
    if (namedEmitters.size === 0 && this.emitters.every(({ pairs }) => pairs === 0))
      for (const emitter of this.emitters) emitter.assertNothingReturned()
    const emitters = [...this.emitters, ...namedEmitters.values()]
    for (const emitter of emitters) emitter.close()
    this.release('ended')
    // Code that keeps only the `task` can still emit, by opening a named output.
    lateEmits.watch(emitters, openOutput ? task : undefined)
  }

  /** Aborts `task.signal`. If the task has not ended, drops all further emits and runs `cleanup` unless it has begun. */
  async abort(reason: unknown): Promise<void> {
    const { state } = this
    if (state !== 'ended') {
      for (const emitter of [...this.emitters, ...this.namedEmitters.values()]) emitter.abandon()
      this.release('aborted')
    }
    this.controller.abort(reason)
    if (state !== 'running') return
    if (this.window) await this.window.abandon()
    await Promise.allSettled([this.settingUp]) // `cleanup` needs whatever `setup` is still opening
    try {
      await this.step.cleanup?.(this.task, () => {})
    } catch {
      // The first failure is the one to report.
    }
  }

  /** Awaits work that runs job code, and reports its failure as having happened at `where`. */
  async call<T>(where: string, work: () => T): Promise<Awaited<T>> {
    try {
      return await work()
    } catch (error) {
      throw this.host.blame(error, where)
    }
  }

  callContext(emitter: Emitter): CallContext {
    const { workerState, lateEmits } = this.host
    return { emitter, task: this.task, workerState, tracker: lateEmits.tracker }
  }

  protected startReduction(encoding: RecordEncoding, cursor: Cursor, emitter: Emitter): Reduction {
    const { reduce } = this.step
    const context = this.callContext(emitter)
    const window = reduce && this.openWindow<Group>()
    if (window) return new ConcurrentReducer(encoding, cursor, context, reduce, window)
    return new Reducer(encoding, cursor, { ...context, reduce })
  }

  /** Drops all references to the task's own emitters, so that only job code can keep them reachable. */
  private release(state: 'ended' | 'aborted'): void {
    this.state = state
    for (const mapper of this.mappers.splice(0)) mapper.destroy?.()
    this.emitters.length = 0
    this.interceptOutput = undefined
  }

  private namedOutput(name: string, format?: OutputFormat): Emit {
    const { openOutput, lateEmits } = this.host
    if (!openOutput) throw new UsageError('task.output() writes files, so the job needs -o DIR.')
    if (this.state === 'ended') throw lateEmits.refuse()
    if (this.task.signal.aborted) return () => {}
    let emitter = this.namedEmitters.get(name)
    if (!emitter) {
      const copy = structuredClone(name) // a substring would keep its whole input chunk alive
      emitter = new Emitter(openOutput(copy, format), lateEmits)
      this.namedEmitters.set(copy, emitter)
    }
    return this.interceptOutput?.(emitter.emit, name) ?? emitter.emit
  }
}
