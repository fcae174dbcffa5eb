// The `task` of one concurrent call. The task's own `task`, which `setup` was given, finds the call that is using
// it by its async context. This one knows its call, so it is right in a callback from a shared pool too.

import type { AsyncLocalStorage } from 'node:async_hooks'
import type { CurrentCall, TaskContext } from './context.js'
import type { Task } from './definition.js'

/** Emptied after the call's turn, because a socket that the call opened keeps its async context for ever. */
export interface CallSlot {
  call?: CurrentCall
}

/** Its methods are bound, so that job code can destructure them. */
export class CallTask implements Task {
  readonly id: string
  readonly phase: Task['phase']
  readonly index: number
  readonly params: Task['params']
  readonly state: unknown
  readonly signal: AbortSignal
  readonly sideFile: Task['sideFile']
  readonly #task: TaskContext
  readonly #slots: AsyncLocalStorage<CallSlot>
  readonly #slot: CallSlot

  constructor(task: TaskContext, slots: AsyncLocalStorage<CallSlot>, slot: CallSlot) {
    this.id = task.id
    this.phase = task.phase
    this.index = task.index
    this.params = task.params
    this.state = task.state
    this.signal = task.signal
    this.sideFile = task.sideFile
    this.#task = task
    this.#slots = slots
    this.#slot = slot
  }

  get file(): string | undefined {
    return this.#inCall(() => this.#task.file)
  }

  get offset(): number | undefined {
    return this.#inCall(() => this.#task.offset)
  }

  get text(): string | undefined {
    return this.#inCall(() => this.#task.text)
  }

  readonly count: Task['count'] = (name, by) => this.#inCall(() => this.#task.count(name, by))

  readonly status: Task['status'] = (text) => this.#inCall(() => this.#task.status(text))

  readonly output: Task['output'] = (name, format) => {
    const emit = this.#task.output(name, format)
    // A job may keep this `emit` for its other calls, which only their context tells apart.
    const trustsContext = this.#slots.getStore() === this.#slot
    return (key, value) =>
      trustsContext && this.#slots.getStore()?.call ? emit(key, value) : this.#inCall(() => emit(key, value))
  }

  #inCall<T>(use: () => T): T {
    return this.#slot.call || this.#slots.getStore() ? this.#slots.run(this.#slot, use) : use()
  }
}
