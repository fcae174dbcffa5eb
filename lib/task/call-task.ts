// The `task` of one concurrent call. The task's own `task`, which `setup` was given, finds the call that is using
// it by its async context. This one knows its call, so it is right in a callback from a shared pool too.

import type { AsyncLocalStorage } from 'node:async_hooks'
import type { CurrentCall, TaskContext } from './context.js'
import type { Task } from './definition.js'

/** Emptied after the call's turn, because a socket that the call opened keeps its async context for ever. */
export interface CallSlot {
  call?: CurrentCall
}

export function taskOfCall(task: TaskContext, slots: AsyncLocalStorage<CallSlot>, slot: CallSlot): Task {
  const { id, phase, index, params, state, signal, sideFile } = task
  const inCall = <T>(use: () => T): T => (slot.call || slots.getStore() ? slots.run(slot, use) : use())
  return {
    id,
    phase,
    index,
    params,
    state,
    signal,
    sideFile,
    get file() {
      return inCall(() => task.file)
    },
    get offset() {
      return inCall(() => task.offset)
    },
    get text() {
      return inCall(() => task.text)
    },
    count: (name, by) => inCall(() => task.count(name, by)),
    status: (text) => inCall(() => task.status(text)),
    output(name, format) {
      const emit = task.output(name, format)
      // A job may keep this `emit` for its other calls, which only their context tells apart.
      const trustsContext = slots.getStore() === slot
      return (key, value) =>
        trustsContext && slots.getStore()?.call ? emit(key, value) : inCall(() => emit(key, value))
    },
  }
}
