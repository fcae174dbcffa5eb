import type { SlotPlan } from '../../input/segments.js'
import type { WorkerPool } from '../../workers/pool.js'

/** Tracks which of the slots in the workers' memory are free to hold a piece of a shared input. */
export class Slots {
  private readonly free: number[]
  private isUsed = false

  constructor(
    private readonly pool: Pick<WorkerPool, 'losses'>,
    readonly plan: SlotPlan = { count: 0, bytes: 0 },
  ) {
    this.free = [...Array(plan.count).keys()]
  }

  /** Whether the slots were lost with the workers' process. Those of its successor are not used. */
  get areLost(): boolean {
    return this.pool.losses > 0
  }

  /** The memory that they may take. It stays resident until the job ends. */
  get residentBytes(): number {
    return this.isUsed ? this.plan.count * this.plan.bytes : 0
  }

  take(): number | undefined {
    this.isUsed = true
    return this.areLost ? undefined : this.free.pop()
  }

  release(slot: number): void {
    this.free.push(slot)
  }
}
