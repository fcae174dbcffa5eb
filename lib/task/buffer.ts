// A worker's share of memory for the shuffle, and what it keeps there from one task to the next.

import { getHeapStatistics } from 'node:v8'
import { collectGarbage } from '../base/gc.js'
import { Arena } from '../shuffle/arena.js'
import type { KeyTable } from '../shuffle/key-table.js'
import type { TaskSettings } from './spec.js'

/** The memory plan leaves this much to a job's modules and `setup`. More comes out of the collector's buffer. */
const JOB_ALLOWANCE_BYTES = 24 << 20
const MIN_BUFFER_BYTES = 8 << 20

/** A table in the arena that holds the pairs of some finished map tasks, which are in no run yet. */
export interface KeptTable {
  readonly table: KeyTable
  readonly tasks: readonly number[]
}

export class TaskBuffer {
  /** Used by one task after another, because fresh pages are slow to touch and slower to give back. */
  readonly arena: Arena
  kept?: KeptTable
  /** The size of this thread's runs that have stayed in memory. */
  runsBytes = 0
  /** The heap that the job's own code retains, such as a lookup table. */
  private jobBytes = 0
  /** What a built-in job keeps outside the heap. */
  private heldBytes = 0

  constructor(private readonly settings: Pick<TaskSettings, 'bufferBytes' | 'bufferAndRunsBytes'>) {
    this.arena = new Arena(settings.bufferBytes)
  }

  /** Takes some of this thread's share for good. */
  hold(bytes: number): void {
    this.heldBytes += bytes
  }

  /** What a task may take, if `reservedBytes` of this thread's share are for something else. */
  budgetBytes(reservedBytes = 0): number {
    const { bufferBytes, bufferAndRunsBytes = bufferBytes } = this.settings
    const keptBytes = () => getHeapStatistics().used_heap_size - JOB_ALLOWANCE_BYTES
    if (keptBytes() > this.jobBytes) {
      collectGarbage('all')
      this.jobBytes = Math.max(this.jobBytes, keptBytes())
    }
    const shareBytes = Math.min(bufferBytes, bufferAndRunsBytes - this.runsBytes) - this.heldBytes
    return Math.max(Math.min(MIN_BUFFER_BYTES, bufferBytes), shareBytes - 2 * this.jobBytes - reservedBytes)
  }

  /** How large a run may stay in memory, beside the arena's resident pages and `reservedBytes`. */
  spareBytes(reservedBytes: number): number {
    const { residentBytes, copiesBytes } = this.arena
    const usedBytes = residentBytes + copiesBytes + this.runsBytes + 2 * this.jobBytes + reservedBytes
    return (this.settings.bufferAndRunsBytes ?? 0) - this.heldBytes - usedBytes
  }

  /** Removes and returns the kept table, so that it is dropped if the attempt fails. */
  takeKept(): KeptTable | undefined {
    const { kept } = this
    this.kept = undefined
    return kept
  }

  release(): void {
    this.kept = undefined
    this.arena.release()
  }
}
