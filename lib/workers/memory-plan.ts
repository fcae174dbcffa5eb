// How `--memory` is shared out. The fixed costs were measured, as resident pages, on Node 20.
//
//   | Node's code, submitter, supervisor | worker | worker | …
//   worker = | thread, young heap, I/O chunks | old heap | buffer |

import { UsageError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { formatBytes, plural } from '../base/text.js'
import type { SlotPlan } from '../input/segments.js'

const MIB = 1 << 20

/** The least that a job can run in. */
export const MIN_MEMORY_BYTES = 256 * MIB
/** What the submitting process takes, beside the pages of Node that it shares with the supervisor. */
const SUBMITTER_BYTES = 32 * MIB
/** What it takes for each input file: its entry in the plan, its account, and their garbage. */
const BYTES_PER_FILE = 500

const PROCESSES_BYTES = 96 * MIB
const MIN_WORKER_BYTES = 128 * MIB
/** A lone worker can make do with this, at some cost in speed. */
const SMALLEST_WORKER_BYTES = 80 * MIB
const THREAD_AND_IO_BYTES = 40 * MIB
const YOUNG_HEAP_BYTES = 24 * MIB
/** Of what a worker has left. The rest is for the old heap and its garbage. */
const BUFFER_SHARE = 0.62
/** Of the same. The rest is for the smallest buffer, and the garbage of reading. */
const TABLE_SHARE = 0.75
/** Past this, a larger buffer sorts more slowly than a wider merge would cost. */
const MAX_BUFFER_BYTES = 512 * MIB

/** The thread that reads a shared input, with its codec. It comes out of the workers' buffers. */
export const READER_BYTES = 32 * MIB

/** Its slots come out of them too: one for each worker's segment, one that is ready, one being written, and one to spare. */
const SPARE_SLOTS = 3
const SLOT_SHARE_OF_BUFFER = 1 / 8
const MAX_SLOT_BYTES = 32 * MIB

export interface MemoryPlan {
  /** Counted, not measured, because the submitter may be a program with data of its own. */
  readonly submitterBytes: number
  /** For each worker's collector. */
  readonly bufferBytes: number
  /** For the collector and the runs in memory together. Runs may use the old heap's share while the job does not. */
  readonly bufferAndRunsBytes: number
  readonly slots?: SlotPlan
  readonly youngHeapBytes: number
  readonly oldHeapBytes: number
  /** When the supervisor's process has more than this resident, workers are asked to collect their garbage. */
  readonly collectAboveBytes: number
  /** Above this, its workers are ended. */
  readonly failAboveBytes: number
}

function listBytes(files: number): number {
  return Math.floor((files * BYTES_PER_FILE) / MIB) * MIB
}

/** How many workers fit beside a list of this many files. Throws if not even one does. */
export function workersFitting(memoryBytes: number, files = 0): number {
  const fixedBytes = PROCESSES_BYTES + listBytes(files)
  if (memoryBytes - fixedBytes >= SMALLEST_WORKER_BYTES)
    return Math.max(1, Math.floor((memoryBytes - fixedBytes) / MIN_WORKER_BYTES))
  const least = Math.ceil((fixedBytes + SMALLEST_WORKER_BYTES) / MIB)
  throw new UsageError(
    message`${option('memory')} is ${formatBytes(memoryBytes)}, but for ${plural(files, 'input file')} the minimum is ${least}m.`,
  )
}

/** The shares for a number of workers that fits. */
export function planMemory(memoryBytes: number, workers: number, files = 0): MemoryPlan {
  return shareOut(memoryBytes, workers, SUBMITTER_BYTES + listBytes(files))
}

/** What a query's lookups may take. It is judged for a lone worker, since fewer take over from those that do not fit. */
export function tableRoomBytes(memoryBytes: number, files = 0): number {
  return Math.floor(TABLE_SHARE * planMemory(memoryBytes, 1, files).bufferAndRunsBytes)
}

/** The same memory, for another number of workers. */
export function replanMemory({ failAboveBytes, submitterBytes }: MemoryPlan, workers: number): MemoryPlan {
  return shareOut(failAboveBytes + submitterBytes, workers, submitterBytes)
}

function shareOut(memoryBytes: number, workers: number, submitterBytes: number): MemoryPlan {
  const workerBytes = (memoryBytes - submitterBytes - (PROCESSES_BYTES - SUBMITTER_BYTES)) / workers
  const flexible = workerBytes - THREAD_AND_IO_BYTES - YOUNG_HEAP_BYTES
  const bufferBytes = Math.floor(Math.min(MAX_BUFFER_BYTES, BUFFER_SHARE * flexible))
  const slotBytes = Math.floor(Math.min(MAX_SLOT_BYTES, SLOT_SHARE_OF_BUFFER * bufferBytes))
  return {
    submitterBytes,
    bufferBytes,
    slots: workers > 1 ? { count: workers + SPARE_SLOTS, bytes: slotBytes } : undefined,
    bufferAndRunsBytes: Math.floor(flexible),
    youngHeapBytes: YOUNG_HEAP_BYTES,
    // The buffer shrinks to make room for a job that keeps a large table, so its heap may take nearly all.
    oldHeapBytes: Math.floor(flexible + THREAD_AND_IO_BYTES / 2),
    collectAboveBytes: memoryBytes - submitterBytes - Math.max(40 * MIB, memoryBytes / 8),
    failAboveBytes: memoryBytes - submitterBytes,
  }
}
