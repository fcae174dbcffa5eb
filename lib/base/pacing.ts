// Long work shares its thread: it is written as a generator that yields between slices, and is run either
// with turns of the event loop or, from inside a synchronous `emit`, without.

import { setImmediate } from 'node:timers/promises'
import { clockMs } from './clock.js'

/** Work that can be paused wherever it yields. */
export type Sliced<T = void> = Generator<void, T, void>

const TURN_EVERY_MS = 2

let lastTurnAt = 0

/** Lets the event loop turn if it has not for a while. */
export function maybeYield(): Promise<void> | undefined {
  if (clockMs() - lastTurnAt < TURN_EVERY_MS) return undefined
  return setImmediate().then(() => {
    lastTurnAt = clockMs()
  })
}

/** Runs work to its end, letting the event loop turn between slices. */
export async function paced<T>(work: Sliced<T>, signal?: AbortSignal): Promise<T> {
  for (;;) {
    signal?.throwIfAborted()
    const slice = work.next()
    if (slice.done) return slice.value
    await maybeYield()
  }
}

/** Runs work to its end without yielding. */
export function runSync<T>(work: Sliced<T>): T {
  for (;;) {
    const slice = work.next()
    if (slice.done) return slice.value
  }
}
