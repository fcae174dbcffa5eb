// Tracks the timers, requests and connections that job code starts, and whatever those start in turn.
// An async hook slows every promise, so it is on only during a call, or once a call has started something.

import { createHook, executionAsyncResource } from 'node:async_hooks'
import { TIMER_STATE } from '../../codecs/private-apis.js'
import { IS_BUN } from '../base/platform.js'

/** The types of resource that call back once, and are then done. */
const REQUEST = /^(?:FSREQ|GET\w+REQWRAP|QUERYWRAP|\w+CONNECTWRAP)/
const FIRST_SWEEP_AT = 1024

export const LONGEST_WAIT_MS = 60_000

/**
 * What may yet call back. A `request` ends by itself, as does a `long timer`, but not within `LONGEST_WAIT_MS`.
 * A `connection` may never end. An `unref timer` does not keep the event loop alive.
 */
type Pending = 'request' | 'long timer' | 'connection' | 'unref timer'

/** All but `hasRef` are private: see codecs/private-apis.ts. */
interface Resource {
  hasRef?(): boolean | undefined
  readonly _destroyed?: boolean
  readonly _repeat?: number
  readonly _idleTimeout?: number
  readonly ondone?: unknown
}

function pendingAs(type: string, resource: Resource): Pending | undefined {
  const { _destroyed: isDone, _repeat: intervalMs, _idleTimeout: delayMs = 0, ondone: callback } = resource
  if (!resource.hasRef) return REQUEST.test(type) || callback !== undefined ? 'request' : undefined
  if (isDone || intervalMs) return undefined
  if (delayMs > LONGEST_WAIT_MS) return resource.hasRef() ? 'long timer' : undefined
  if (type === 'Timeout' || type === 'Immediate') return resource.hasRef() ? 'request' : 'unref timer'
  return resource.hasRef() ? 'connection' : undefined
}

/** What one job's calls have started. Call `reset` in the end, or the hook may stay on. */
export class AsyncTracker {
  private isOn = false
  private isInCall = false
  private hasSeenAny = false
  private readonly tracked = new WeakSet<object>()
  private readonly started = new Map<number, [type: string, resource: Resource]>()
  private sweepAt = FIRST_SWEEP_AT
  private readonly hook = createHook({
    init: (id, type, _trigger, resource) => this.onInit(id, type, resource),
    after: (id) => {
      if (!this.started.get(id)?.[1].hasRef) this.started.delete(id)
    },
  })

  constructor() {
    const timer = setTimeout(() => {})
    clearTimeout(timer)
    TIMER_STATE.assertIn(timer)
  }

  /** The kinds of work that have not finished. */
  get pending(): Set<Pending> {
    return new Set([...this.started.values()].flatMap((work) => pendingAs(...work) ?? []))
  }

  /** Tracks what `call` starts. `staysOn` leaves the hook on, for calls too frequent to switch it for each. */
  track<T>(call: () => T, staysOn = false): T {
    // Bun's hooks see no timers or requests, and `executionAsyncResource` within one overflows the stack.
    if (!this.isOn && !IS_BUN) this.hook.enable()
    this.isOn = true
    this.isInCall = true
    try {
      return call()
    } finally {
      this.isInCall = false
      if (!staysOn && !this.hasSeenAny) this.reset()
    }
  }

  reset(): void {
    this.hook.disable()
    this.isOn = this.hasSeenAny = false
    this.started.clear()
  }

  private onInit(id: number, type: string, resource: Resource): void {
    if (!this.isInCall && !this.tracked.has(executionAsyncResource())) return
    this.tracked.add(resource)
    this.hasSeenAny = true
    if (type === 'PROMISE') return
    if (this.started.size >= this.sweepAt) {
      for (const [earlier, work] of this.started) if (!pendingAs(...work)) this.started.delete(earlier)
      this.sweepAt = Math.max(FIRST_SWEEP_AT, 2 * this.started.size)
    }
    this.started.set(id, [type, resource])
  }
}
