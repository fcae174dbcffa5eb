// Long work shares its thread: it is written as a generator that yields between slices, and is run either
// with turns of the event loop or, from inside a synchronous `emit`, without.

import { setImmediate } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { isMainThread } from 'node:worker_threads'
import { clockMs } from './clock.js'

/** Work that can be paused wherever it yields. */
export type Sliced<T = void> = Generator<void, T, void>

const TURN_EVERY_MS = 2
const GARBAGE_PER_COLLECTION_BYTES = 6 << 20

const HUGE_BYTES = 2 << 20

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

let collect: ((options?: { type: 'minor' }) => void) | undefined
let garbageBytes = 0

let ownsProcess = false

/** Call only in Riffle's own processes. In a user's, we must not set V8 flags or force garbage collection. */
export function ownProcess(): void {
  ownsProcess = true
}

/** Frees garbage now, in a process of our own: all of it, or only the young. */
export function collectGarbage(scope: 'all' | 'young'): void {
  if (!ownsProcess) return
  // Set only when needed, because any V8 flag voids Node's compiled code cache and slows start-up.
  if (!collect) {
    setFlagsFromString('--expose-gc')
    // Or Buffers would be freed later, by a thread that a busy machine keeps waiting.
    setFlagsFromString('--no-concurrent-array-buffer-sweeping')
    collect = runInNewContext('gc') as NonNullable<typeof collect>
    if (isMainThread && !globalThis.gc) setFlagsFromString('--no-expose-gc')
  }
  if (scope === 'young') collect({ type: 'minor' })
  else collect()
}

/**
 * Counts Buffers that are about to be dropped. They take no room on the heap, so a loop that only moves
 * bytes would pile up tens of megabytes of them before V8 saw a reason to collect.
 */
export function noteGarbage(bytes: number): void {
  garbageBytes += bytes
  if (garbageBytes < GARBAGE_PER_COLLECTION_BYTES) return
  garbageBytes = 0
  collectGarbage('young')
}

let hugeBytes = 0

/** Counts a block that is about to be read. Copies of a huge one outlive the young heap, and would pile up. */
export function noteBlock(bytes: number): void {
  if (bytes > HUGE_BYTES) hugeBytes += bytes
  if (hugeBytes < 2 * GARBAGE_PER_COLLECTION_BYTES) return
  hugeBytes = 0
  collectGarbage('all')
}
