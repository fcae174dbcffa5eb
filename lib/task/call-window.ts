// `concurrency`: calls to `map` or `reduce` are started ahead of their turn, and what they do is held.
//
//   a feeder:  room → start → room → start → … → end
//   the task:  next → join → next → join → …
//
// The task runs as it does without concurrency, but where it would call the job's function it joins the oldest call.
// So order, errors, `--skip-bad` and time-outs need no second implementation.

import { AsyncLocalStorage } from 'node:async_hooks'
import { setMaxListeners } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import type { BlockStore } from '../scratch/blocks.js'
import { Backlog } from './backlog.js'
import { type CallSlot, CallTask } from './call-task.js'
import type { CallContext, Origin, TaskContext } from './context.js'
import type { Emit, Mapping, Task } from './definition.js'
import type { Emitter } from './emitter.js'
import { HeldCall } from './held-call.js'
import { roughBytesOf } from './rough-bytes.js'

/** The share of a task's buffer that its window takes. */
export const WINDOW_SHARE = 1 / 4
/** The share of that for pairs and values, which can overflow to scratch. The rest is for calls and their records. */
const BACKLOG_SHARE = 1 / 4
/** What a call takes beside its record and pairs: while it runs, and while it waits for its turn. */
const RUNNING_CALL_BYTES = 6 << 10
const ENDED_CALL_BYTES = 2 << 10

/** How long `cleanup` waits for calls that ignore `task.signal`: after one has failed, and when the task is killed. */
const WAIT_AFTER_FAILURE_MS = 2000
const WAIT_AFTER_KILL_MS = 100
const POLL_MS = 5

/** What a window needs from the place where its task runs. */
export interface WindowOptions {
  readonly budgetBytes: number
  /** Without it, nothing overflows. */
  readonly store?: BlockStore
  /** Whether the task may go on after a call has failed. */
  readonly skipsBad?: boolean
}

/** A call to be started. */
export interface CallRequest<Ticket> {
  /** What `next` gives when it is this call's turn. */
  readonly ticket: Ticket
  /** Where its pairs will go. */
  readonly emitter?: Emitter
  /** About how much memory its record and ticket keep. */
  readonly bytes: number
  readonly origin?: Origin
  readonly index?: number
  run(emit: Emit, task: Task): unknown
  onEnd?(): void
}

type Outcome = { readonly result: unknown } | { readonly error: unknown }

interface Entry<Ticket> {
  readonly ticket: Ticket
  readonly call: HeldCall
  readonly slot: CallSlot
  /** Where its `emit` leads. */
  readonly outlet: { emit: Emit }
  bytes: number
  outcome?: Outcome
  later?: Entry<Ticket>
}

/** The calls of one task that have been started and not yet joined. It has one feeder and one joiner. */
export class CallWindow<Ticket> {
  readonly backlog: Backlog
  private readonly slots = new AsyncLocalStorage<CallSlot>()
  private oldest?: Entry<Ticket>
  private newest?: Entry<Ticket>
  private running = 0
  private bytes = 0
  private hasEnded = false
  private isStopped = false
  private hasFailed = false
  private lastJoinThrew = false
  /** That of the last call which succeeded. It is shown again when a record is skipped. */
  private status = ''
  private readonly waiting: (() => void)[] = []

  constructor(
    private readonly concurrency: number,
    private readonly context: Omit<CallContext, 'emitter'> & { task: TaskContext },
    private readonly options: WindowOptions,
  ) {
    const { task } = context
    this.backlog = new Backlog(options.store, BACKLOG_SHARE * options.budgetBytes)
    task.currentCall = () => this.slots.getStore()?.call
    setMaxListeners(Infinity, task.signal) // each call may listen
    task.signal.addEventListener('abort', () => this.notify())
  }

  /** Returns a promise if the next call must wait. */
  room(): Promise<void> | undefined {
    return this.hasRoom() && !this.context.task.signal.aborted ? undefined : this.until(() => this.hasRoom())
  }

  start({ ticket, emitter, bytes, origin, index, run, onEnd }: CallRequest<Ticket>): void {
    const { task, tracker } = this.context
    task.signal.throwIfAborted()
    const call = new HeldCall(this.backlog, origin, index)
    const slot = { call }
    const entry: Entry<Ticket> = {
      ticket,
      call,
      slot,
      outlet: outletTo(call, emitter),
      bytes: bytes + RUNNING_CALL_BYTES,
    }
    if (this.newest) this.newest.later = entry
    this.oldest ??= entry
    this.newest = entry
    this.running++
    this.bytes += entry.bytes
    const end = (outcome: Outcome) => {
      onEnd?.()
      this.noteEnd(entry, outcome)
    }
    const own = new CallTask(task, this.slots, slot)
    try {
      const pending = tracker.track(() => this.slots.run(slot, run, emitThrough(entry.outlet), own), true)
      Promise.resolve(pending).then(
        (result) => end({ result }),
        (error) => end({ error }),
      )
    } catch (error) {
      end({ error })
    }
    this.notify()
  }

  /** Keeps a place among the calls for work that is not one. */
  reserve(ticket: Ticket, bytes: number): void {
    this.start({ ticket, bytes, run() {} })
  }

  /** Stands in for `join` at a reserved place. */
  async pass(): Promise<void> {
    await this.join(() => {})
  }

  /** Says that no more calls will be started. */
  end(): void {
    this.hasEnded = true
    this.notify()
  }

  /** Says that no more calls will be joined, so that `next` need not wait for one. */
  stop(): void {
    this.isStopped = true
    this.notify()
  }

  /** Runs a feeder beside the task. Await the result after the last `join`, because its error comes after theirs. */
  feed(feeder: () => Promise<void>): Promise<void> {
    const feeding = feeder().finally(() => this.end())
    feeding.catch(() => {})
    return feeding
  }

  /** The oldest call's ticket, once that is another than `previous`. Undefined after the last. */
  async next(previous?: Ticket): Promise<Ticket | undefined> {
    await this.until(() => this.isStopped || (this.oldest ? this.oldest.ticket !== previous : this.hasEnded))
    return this.isStopped ? undefined : this.oldest?.ticket
  }

  /** Stands in for the oldest call: does what it did, and returns or throws what it did. */
  async join(emit: Emit): Promise<unknown> {
    const { task } = this.context
    this.lastJoinThrew = false
    if (!this.oldest) await this.until(() => this.oldest !== undefined)
    const entry = this.oldest as Entry<Ticket>
    const { call } = entry
    if (!entry.outcome) {
      call.isOldest = true
      if (call.status !== undefined) task.status(call.status)
      await this.until(() => entry.outcome !== undefined)
    }
    const outcome = entry.outcome as Outcome
    this.remove(entry)
    entry.outlet.emit = emit
    this.settleStatus(call, outcome)
    this.lastJoinThrew = true
    call.replay(emit, task)
    if ('error' in outcome) throw outcome.error
    this.lastJoinThrew = false
    return outcome.result
  }

  /** A mapping whose `map` joins the calls that were started for its records. A `mapper` stays as it is. */
  joining(mapping: Mapping): Mapping {
    if (!mapping.map) return mapping
    const map = (_record: unknown, emit: Emit) => this.join(emit)
    return { map: Object.defineProperty(map, 'length', { value: mapping.map.length }) }
  }

  /** Once the task is aborted: drops what is held, and gives the calls under way a moment to end. */
  async abandon(): Promise<void> {
    for (let entry = this.oldest; entry; entry = entry.later) {
      entry.slot.call = undefined
      entry.outlet.emit = () => {}
    }
    const until = performance.now() + (this.lastJoinThrew ? WAIT_AFTER_FAILURE_MS : WAIT_AFTER_KILL_MS)
    while (this.running > 0 && performance.now() < until) {
      this.context.workerState.markAlive()
      await delay(POLL_MS)
    }
    this.close()
  }

  /** Until Node 24, an async context slows every promise of the thread. */
  close(): void {
    this.slots.disable()
  }

  private hasRoom(): boolean {
    const { budgetBytes, skipsBad } = this.options
    if (this.isStopped || (this.hasFailed && !skipsBad)) return false
    return this.running < this.concurrency && this.bytes <= (1 - BACKLOG_SHARE) * budgetBytes
  }

  private noteEnd(entry: Entry<Ticket>, outcome: Outcome): void {
    const { call } = entry
    entry.outcome = outcome
    this.running--
    if (this.context.task.signal.aborted) return
    try {
      call.shrink()
    } catch (error) {
      entry.outcome = { error }
    }
    this.hasFailed ||= 'error' in entry.outcome
    const bytes =
      ENDED_CALL_BYTES -
      RUNNING_CALL_BYTES +
      call.liveBytes +
      ('result' in outcome ? roughBytesOf(outcome.result) : 0)
    entry.bytes += bytes
    this.bytes += bytes
    this.notify()
  }

  private remove(entry: Entry<Ticket>): void {
    this.oldest = entry.later
    if (!this.oldest) this.newest = undefined
    entry.later = entry.slot.call = undefined
    this.bytes -= entry.bytes
    this.notify()
  }

  private settleStatus({ status, isOldest: wasShown }: HeldCall, outcome: Outcome): void {
    if (status === undefined) return
    if ('result' in outcome) this.status = status
    if ('result' in outcome ? !wasShown : wasShown && this.options.skipsBad)
      this.context.task.status(this.status)
  }

  /** Rejects if the task is aborted first. */
  private async until(isReady: () => boolean): Promise<void> {
    const { signal } = this.context.task
    while (!signal.aborted && !isReady()) await new Promise<void>((wake) => this.waiting.push(wake))
    signal.throwIfAborted()
  }

  private notify(): void {
    for (const wake of this.waiting.splice(0)) wake()
  }
}

function outletTo(call: HeldCall, emitter?: Emitter): { emit: Emit } {
  return {
    emit(key, value) {
      emitter?.check(key, value)
      call.emit(key, value)
    },
  }
}

/** Not made in `start`, or an `emit` that job code keeps would keep all that is in scope there. */
function emitThrough(outlet: { emit: Emit }): Emit {
  return (key, value) => outlet.emit(key, value)
}
