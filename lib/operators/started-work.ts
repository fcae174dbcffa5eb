// In somebody else's program the event loop is never idle, and the heap is not ours to collect. So to know whether
// an emit may still come, `mapReduce` follows the timers, requests and connections that its job's calls start.

import { createHook, executionAsyncResource } from 'node:async_hooks'
import { setTimeout as delay } from 'node:timers/promises'
import { LateEmits } from '../task/late-emits.js'

/** The types of resource that call back once, and are then done. */
const REQUEST = /^(?:FSREQ|GET\w+REQWRAP|QUERYWRAP|\w+CONNECTWRAP)/
const FIRST_SWEEP_AT = 1024

/** Node has no public way to ask whether a timer repeats or has been cleared, or whether a crypto call is synchronous. */
interface Resource {
  hasRef?(): boolean | undefined
  readonly _destroyed?: boolean
  readonly _repeat?: number | null
  readonly ondone?: unknown
}

type Work = { readonly type: string; readonly resource: Resource }

function isPending({ type, resource }: Work): boolean {
  if (!resource.hasRef) return REQUEST.test(type) || resource.ondone !== undefined
  return resource.hasRef() === true && !resource._destroyed && !resource._repeat
}

/** What one stream's calls to `map`, `reduce` and `cleanup` have started. It must be closed. */
export class StartedWork extends LateEmits {
  private isInCall = false
  /** Those resources, and all that have come of them. */
  private readonly own = new WeakSet<object>()
  private readonly started = new Map<number, Work>()
  private sweepAt = FIRST_SWEEP_AT
  private readonly hook = createHook({
    init: (id, type, _trigger, resource) => this.note(id, type, resource),
    after: (id) => {
      if (!this.started.get(id)?.resource.hasRef) this.started.delete(id)
    },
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
    if (![...this.started.values()].some(isPending)) return false
    return delay(pauseMs, true)
  }

  private note(id: number, type: string, resource: Resource): void {
    if (!this.isInCall && !this.own.has(executionAsyncResource())) return
    this.own.add(resource)
    if (type === 'PROMISE') return
    if (this.started.size >= this.sweepAt) {
      for (const [earlier, work] of this.started) if (!isPending(work)) this.started.delete(earlier)
      this.sweepAt = Math.max(FIRST_SWEEP_AT, 2 * this.started.size)
    }
    this.started.set(id, { type, resource })
  }
}
