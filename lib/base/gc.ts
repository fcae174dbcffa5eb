// Forced garbage collection, for memory that V8 would free too late.

import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { isMainThread } from 'node:worker_threads'

const GARBAGE_PER_COLLECTION_BYTES = 6 << 20
const HUGE_BYTES = 2 << 20

let collect: ((options?: { type: 'minor' }) => void) | undefined
let garbageBytes = 0

let mayForceGc = false
let isHeapSmall = false

/** Call only in Riffle's own processes. In a user's, we must not set V8 flags or force garbage collection. */
export function allowForcedGc(): void {
  mayForceGc = true
}

/**
 * For a worker whose heap holds little but code, and that has memory to spare. V8 would let such a heap grow by only
 * 8 MiB, Buffers included, between full collections, and reading compressed input would start one every 20 ms.
 */
export function expectSmallHeap(): void {
  isHeapSmall = true
}

/** Frees garbage now, in a process of our own: all of it, or only the young. */
export function collectGarbage(scope: 'all' | 'young'): void {
  if (!mayForceGc) return
  // Set only when needed, because any V8 flag voids Node's compiled code cache and slows start-up.
  if (!collect) {
    setFlagsFromString('--expose-gc')
    // Or Buffers would be freed later, by a thread that a busy machine keeps waiting.
    setFlagsFromString('--no-concurrent-array-buffer-sweeping')
    if (isHeapSmall) setFlagsFromString('--heap-growing-percent=200')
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
export function countGarbage(bytes: number): void {
  garbageBytes += bytes
  if (garbageBytes < GARBAGE_PER_COLLECTION_BYTES) return
  garbageBytes = 0
  collectGarbage('young')
}

let hugeBytes = 0

/** Counts a block that is about to be read. Copies of a huge one outlive the young heap, and would pile up. */
export function countHugeBlock(bytes: number): void {
  if (bytes > HUGE_BYTES) hugeBytes += bytes
  if (hugeBytes < 2 * GARBAGE_PER_COLLECTION_BYTES) return
  hugeBytes = 0
  collectGarbage('all')
}
