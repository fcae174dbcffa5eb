// A forgotten `await` lets `emit` be called after its task has ended. That fails the job, so work that has ended
// must not be called a success while such a call can still come. This is how long it waits, and for what.

import { RiffleError } from '../base/errors.js'
import { collectGarbage } from '../base/pacing.js'

/** In all, for one job on one thread. A timer or a connection that outlasts this is taken to be idle. */
const PATIENCE_MS = 10_000
const FIRST_PAUSE_MS = 5
const LONGEST_PAUSE_MS = 500

/** Remembers a late emit, because job code may swallow the error. */
export abstract class LateEmits {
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
    for (let pauseMs = FIRST_PAUSE_MS; !this.failure && this.patienceMs > 0; pauseMs *= 2) {
      const start = performance.now()
      if (!(await this.stillExpectsAfter(Math.min(pauseMs, LONGEST_PAUSE_MS)))) break
      this.patienceMs -= performance.now() - start
      onPause()
    }
    if (this.failure) throw this.failure
  }

  /** Whether an emit may still come, after a pause of at most this long. */
  protected abstract stillExpectsAfter(pauseMs: number): Promise<boolean>
}

/** In a thread of our own, no emit can come if the event loop has nothing to do, or if nothing holds an `emit`. */
class OwnThread extends LateEmits {
  /** Whether it is this that the event loop has run out of work under. */
  isWaiting = false
  private holdings: WeakRef<object>[] = []

  /** Names something of an ended task through which job code could emit. */
  watch(holding: object): void {
    this.holdings.push(new WeakRef(holding))
  }

  protected async stillExpectsAfter(pauseMs: number): Promise<boolean> {
    const isBusy = await this.isLoopBusyAfter(pauseMs)
    if (isBusy) collectGarbage('all')
    this.holdings = isBusy ? this.holdings.filter((holding) => holding.deref()) : []
    return this.holdings.length > 0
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
export const lateEmitsOfThread = new OwnThread()
