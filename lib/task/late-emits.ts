// A forgotten `await` lets `emit` be called after its task has ended. That fails the job, so work that has ended
// must not be called a success while such a call can still come. This is how long it waits, and for what.

import { setTimeout as delay, setImmediate as nextTurn } from 'node:timers/promises'
import { RiffleError } from '../base/errors.js'
import { collectGarbage } from '../base/pacing.js'
import { LONGEST_WAIT_MS, StartedWork } from './started-work.js'

/** In all, for one job on one thread. What outlasts this is taken to be idle, unless a call has started it. */
const PATIENCE_MS = 10_000
const FIRST_PAUSE_MS = 5
const LONGEST_PAUSE_MS = 500

/** Whether an emit is `likely` to come, only `possible`, or neither. */
type Outlook = 'likely' | 'possible' | undefined

/** Remembers a late emit, because job code may swallow the error. */
abstract class LateEmits {
  readonly work = new StartedWork()
  private failure?: RiffleError
  private patienceMs = PATIENCE_MS

  /** Returns the error to throw. */
  refuse(): RiffleError {
    this.failure ??= new RiffleError(
      'emit was called after its task had ended. Return or await the promise that leads to it.',
    )
    return this.failure
  }

  /** Resolves once no late emit is to be expected. Rejects if there has been one. */
  async settle(onPause: () => void = () => {}): Promise<void> {
    const start = performance.now()
    let outlook: Outlook = this.patienceMs > 0 ? 'possible' : undefined
    for (let pauseMs = FIRST_PAUSE_MS; outlook && !this.failure; pauseMs *= 2) {
      outlook = await this.outlookAfter(Math.min(pauseMs, LONGEST_PAUSE_MS))
      onPause()
      if (performance.now() - start > (outlook === 'likely' ? LONGEST_WAIT_MS : this.patienceMs)) break
    }
    this.work.forget()
    const waitedMs = performance.now() - start
    if (waitedMs > LONGEST_PAUSE_MS) this.patienceMs -= waitedMs
    if (this.failure) throw this.failure
    if (outlook === 'likely') this.giveUp()
  }

  /** After a pause of at most this long. */
  protected abstract outlookAfter(pauseMs: number): Promise<Outlook>

  protected giveUp(): void {}
}

/** In somebody else's program the event loop is never idle, and the heap is not ours to collect. */
export class LateEmitsInHost extends LateEmits {
  protected async outlookAfter(pauseMs: number): Promise<Outlook> {
    await nextTurn() // for chains of promises
    const { pending } = this.work
    if (!pending.has('request') && !pending.has('connection')) return undefined
    return delay(pauseMs, pending.has('request') ? 'likely' : 'possible')
  }
}

/** In a thread of our own, no emit can come if the event loop has nothing to do, or if nothing holds an `emit`. */
class LateEmitsOfThread extends LateEmits {
  /** Whether it is this that the event loop has run out of work under. */
  isWaiting = false
  private emitters: WeakRef<object>[] = []
  private tasks: WeakRef<object>[] = []

  /** Names the emitters of a task that has ended, and the task itself if a named output could be opened through it. */
  watch(emitters: readonly object[], task?: object): void {
    for (const emitter of emitters) this.emitters.push(new WeakRef(emitter))
    if (task) this.tasks.push(new WeakRef(task))
  }

  protected async outlookAfter(pauseMs: number): Promise<Outlook> {
    const isBusy = this.work.pending.has('background')
      ? await delay(pauseMs, true)
      : await this.isLoopBusyAfter(pauseMs)
    if (isBusy) collectGarbage('all')
    const stillHeld = (all: WeakRef<object>[]) => all.filter((one) => isBusy && one.deref())
    this.emitters = stillHeld(this.emitters)
    this.tasks = stillHeld(this.tasks)
    if (this.emitters.length + this.tasks.length === 0) return undefined
    const { pending } = this.work
    const isHeldUp = this.emitters.length > 0 && (pending.has('connection') || pending.has('distant'))
    return isHeldUp || pending.has('request') ? 'likely' : 'possible'
  }

  protected override giveUp(): void {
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
