// A forgotten `await` lets `emit` be called after its task has ended. That fails the job, so success must
// not be reported while such a call can still come. This file decides what to wait for, and for how long.

import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises'
import { RiffleError } from '../base/errors.js'
import { collectGarbage } from '../base/gc.js'
import { AsyncTracker, LONGEST_WAIT_MS } from './async-tracker.js'

/** The total wait, for one job on one thread, for emits that are only `possible`. */
const GRACE_MS = 10_000
const FIRST_PAUSE_MS = 5
const LONGEST_PAUSE_MS = 500

type Likelihood = 'likely' | 'possible' | undefined

/** Remembers a late emit, because job code may swallow the error. */
export abstract class LateEmits {
  readonly tracker = new AsyncTracker()
  private failure?: RiffleError
  private graceLeftMs = GRACE_MS

  /** Returns the error to throw. */
  refuse(): RiffleError {
    this.failure ??= new RiffleError(
      'emit was called after its task had ended. Return or await the promise that leads to it.',
    )
    return this.failure
  }

  /** Resolves once no late emit is to be expected. Rejects if there has been one. */
  async wait(onPause: () => void = () => {}): Promise<void> {
    const start = performance.now()
    let likelihood: Likelihood = this.graceLeftMs > 0 ? 'possible' : undefined
    for (let pauseMs = FIRST_PAUSE_MS; likelihood && !this.failure; pauseMs *= 2) {
      likelihood = await this.likelihoodAfter(Math.min(pauseMs, LONGEST_PAUSE_MS))
      onPause()
      if (performance.now() - start > (likelihood === 'likely' ? LONGEST_WAIT_MS : this.graceLeftMs)) break
    }
    this.tracker.reset()
    const waitedMs = performance.now() - start
    if (waitedMs > LONGEST_PAUSE_MS) this.graceLeftMs -= waitedMs
    if (this.failure) throw this.failure
    if (likelihood === 'likely') this.onTimeout()
  }

  /** Called with the emitters of a task that has ended, and with the task itself if it can open named outputs. */
  watch(_emitters: readonly object[], _task?: object): void {}

  /** Pauses for at most this long, and then says whether an emit may still come. */
  protected abstract likelihoodAfter(pauseMs: number): Promise<Likelihood>

  protected onTimeout(): void {}
}

/** For a user's own program, where the event loop is never idle and we must not force garbage collection. */
export class LateEmitsOfStream extends LateEmits {
  protected async likelihoodAfter(pauseMs: number): Promise<Likelihood> {
    await nextTurn() // for chains of promises
    const { pending } = this.tracker
    if (!pending.has('request') && !pending.has('connection')) return undefined
    return delay(pauseMs, pending.has('request') ? 'likely' : 'possible')
  }
}

/** In a thread of our own, no emit can come if the event loop has nothing to do, or if no `emit` is reachable. */
class LateEmitsOfThread extends LateEmits {
  /** Whether an idle event loop is expected now, and so is no sign that job code is stuck. */
  isWaiting = false
  private emitters: WeakRef<object>[] = []
  private tasks: WeakRef<object>[] = []

  override watch(emitters: readonly object[], task?: object): void {
    for (const emitter of emitters) this.emitters.push(new WeakRef(emitter))
    if (task) this.tasks.push(new WeakRef(task))
  }

  protected async likelihoodAfter(pauseMs: number): Promise<Likelihood> {
    const isBusy = this.tracker.pending.has('unref timer')
      ? await delay(pauseMs, true)
      : await this.isLoopBusyAfter(pauseMs)
    if (isBusy) collectGarbage('all')
    const reachable = (all: WeakRef<object>[]) => all.filter((one) => isBusy && one.deref())
    this.emitters = reachable(this.emitters)
    this.tasks = reachable(this.tasks)
    if (this.emitters.length + this.tasks.length === 0) return undefined
    const { pending } = this.tracker
    const isWaitedOn = this.emitters.length > 0 && (pending.has('connection') || pending.has('long timer'))
    return isWaitedOn || pending.has('request') ? 'likely' : 'possible'
  }

  protected override onTimeout(): void {
    if (this.emitters.length === 0) return
    throw new RiffleError(
      `A timer or request that the job started could still call emit, ${LONGEST_WAIT_MS / 1000} s after its task ` +
        'ended. Return or await its promise, or end it in cleanup.',
    )
  }

  private isLoopBusyAfter(pauseMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const answer = (isBusy: boolean) => {
        clearTimeout(timer)
        process.off('beforeExit', onIdle)
        this.isWaiting = false
        setImmediate(resolve, isBusy)
      }
      const onIdle = () => answer(false)
      const timer = setTimeout(answer, pauseMs, true).unref()
      process.on('beforeExit', onIdle)
      this.isWaiting = true
    })
  }
}

/** For the one job that a worker, or `riffle check`, runs. */
export const lateEmitsOfThread = new LateEmitsOfThread()
