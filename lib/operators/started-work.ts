// In somebody else's program the event loop is never idle, and the heap is not ours to collect. So to know whether
// an emit may still come, `mapReduce` follows the timers, requests and connections that its job's calls start.

import { createHook, executionAsyncResource } from 'node:async_hooks'
import { setTimeout as delay } from 'node:timers/promises'
import { LateEmits } from '../task/late-emits.js'

/** The types of resource that call back once, and are then done. */
const REQUEST = /REQ|QUERYWRAP|CONNECTWRAP/
const FIRST_SWEEP_AT = 1024

/** A timer or a handle. Node has no public way to ask a timer whether it repeats, or has been cleared. */
interface Lasting {
  hasRef?(): boolean | undefined
  readonly _destroyed?: boolean
  readonly _repeat?: number | null
}

const isPending = (one: Lasting) => one.hasRef?.() === true && !one._destroyed && !one._repeat

/** What one stream's calls to `map`, `reduce` and `cleanup` have started. It must be closed. */
export class StartedWork extends LateEmits {
  private isInCall = false
  /** Those resources, and all that have come of them. */
  private readonly own = new WeakSet<object>()
  private readonly requests = new Set<number>()
  private lasting: Lasting[] = []
  private sweepAt = FIRST_SWEEP_AT
  private readonly hook = createHook({
    init: (id, type, _trigger, resource) => this.note(id, type, resource),
    after: (id) => void this.requests.delete(id),
  }).enable()

  /** The same function, followed. */
  following<Args extends unknown[]>(call: (...args: Args) => unknown): typeof call {
    const followed = (...args: Args) => {
      this.isInCall = true
      try {
        return call(...args)
      } finally {
        this.isInCall = false
      }
    }
    return Object.defineProperty(followed, 'length', { value: call.length })
  }

  close(): void {
    this.hook.disable()
  }

  protected async stillExpectsAfter(pauseMs: number): Promise<boolean> {
    await new Promise(setImmediate) // for chains of promises
    if (this.requests.size === 0 && !this.lasting.some(isPending)) return false
    return delay(pauseMs, true)
  }

  private note(id: number, type: string, resource: Lasting): void {
    if (!this.isInCall && !this.own.has(executionAsyncResource())) return
    this.own.add(resource)
    if (type === 'PROMISE') return
    if (REQUEST.test(type) && !type.startsWith('HTTP')) this.requests.add(id)
    else if (this.lasting.push(resource) === this.sweepAt) {
      // The last is still being made.
      this.lasting = this.lasting.filter((one) => one === resource || isPending(one))
      this.sweepAt = Math.max(FIRST_SWEEP_AT, 2 * this.lasting.length)
    }
  }
}
