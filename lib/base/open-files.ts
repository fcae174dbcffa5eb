// A job's workers are threads of one process, so they share its limit on open files. A connection is one too.

import { readFileSync } from 'node:fs'

/** Pipes, the main thread's event loop, and modules while they load. */
const FOR_PROCESS = 40
/** A thread's event loop, and its scratch files. */
const FOR_WORKER = 6
/** A download, and the parts of an upload. */
const LEAST_CONNECTIONS = 4

/** How many workers this process may have. Each of them is told. */
export const sharing = { workers: 1 }

/** How many workers fit in the limit. */
export function roomForWorkers(): number {
  return Math.max(1, Math.floor(spareFiles() / (FOR_WORKER + LEAST_CONNECTIONS)))
}

/** How many connections this thread can have open, if every worker has as many. */
export function roomForConnections(): number {
  return Math.max(LEAST_CONNECTIONS, Math.floor(spareFiles() / sharing.workers) - FOR_WORKER)
}

/** Only Linux tells the limit. Node raises it as far as it may, which on other systems is ample. */
function spareFiles(): number {
  try {
    const limit = /^Max open files\s+(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1]
    return Number(limit ?? Infinity) - FOR_PROCESS
  } catch {
    return Infinity
  }
}
