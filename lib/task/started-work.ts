// Follows the timers, requests and connections that a job's calls start, and all that comes of them.
// An async hook slows every promise, so it is on only during a call, or once a call has started something.

import { createHook, executionAsyncResource } from 'node:async_hooks'

/** The types of resource that call back once, and are then done. */
const REQUEST = /^(?:FSREQ|GET\w+REQWRAP|QUERYWRAP|\w+CONNECTWRAP)/
const FIRST_SWEEP_AT = 1024

/** Node has no public way to ask about a timer's state, or whether a crypto call is synchronous. */
interface Resource {
  hasRef?(): boolean | undefined
  readonly _destroyed?: boolean
  readonly _repeat?: number | null
  readonly _idleTimeout?: number
  readonly ondone?: unknown
}

/** A timer that is set for longer than this is `distant`. */
export const LONGEST_WAIT_MS = 60_000

/** What may yet call back: a `request` will end by itself, a `connection` may not, and `background` is not referenced. */
export type Pending = 'request' | 'distant' | 'connection' | 'background'

function pendingAs(type: string, resource: Resource): Pending | undefined {
  if (!resource.hasRef) return REQUEST.test(type) || resource.ondone !== undefined ? 'request' : undefined
  if (resource._destroyed || resource._repeat) return undefined
  if ((resource._idleTimeout ?? 0) > LONGEST_WAIT_MS) return resource.hasRef() ? 'distant' : undefined
  if (type === 'Timeout' || type === 'Immediate') return resource.hasRef() ? 'request' : 'background'
  return resource.hasRef() ? 'connection' : undefined
}

/** What one job's calls have started. It must be forgotten in the end. */
export class StartedWork {
  private isOn = false
  private isInCall = false
  private hasSeenAny = false
  private readonly own = new WeakSet<object>()
  private readonly started = new Map<number, [type: string, resource: Resource]>()
  private sweepAt = FIRST_SWEEP_AT
  private readonly hook = createHook({
    init: (id, type, _trigger, resource) => this.note(id, type, resource),
    after: (id) => {
      if (!this.started.get(id)?.[1].hasRef) this.started.delete(id)
    },
  })

  /** The kinds of work that have not finished. */
  get pending(): Set<Pending | undefined> {
    return new Set(Array.from(this.started.values(), (work) => pendingAs(...work)))
  }

  /** Follows what `call` starts. With `staysOn`, more calls are to come, too many to turn the hook on for each. */
  during<T>(call: () => T, staysOn = false): T {
    if (!this.isOn) this.hook.enable()
    this.isOn = true
    this.isInCall = true
    try {
      return call()
    } finally {
      this.isInCall = false
      if (!staysOn && !this.hasSeenAny) this.forget()
    }
  }

  forget(): void {
    this.hook.disable()
    this.isOn = this.hasSeenAny = false
    this.started.clear()
  }

  private note(id: number, type: string, resource: Resource): void {
    if (!this.isInCall && !this.own.has(executionAsyncResource())) return
    this.own.add(resource)
    this.hasSeenAny = true
    if (type === 'PROMISE') return
    if (this.started.size >= this.sweepAt) {
      for (const [earlier, work] of this.started) if (!pendingAs(...work)) this.started.delete(earlier)
      this.sweepAt = Math.max(FIRST_SWEEP_AT, 2 * this.started.size)
    }
    this.started.set(id, [type, resource])
  }
}
