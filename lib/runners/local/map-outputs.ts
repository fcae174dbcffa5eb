// Which runs hold the output of which map tasks. A task is run again if its output is missing: its run was damaged,
// or was in the memory of a worker that has been lost. A shared input is run again whole, as one task.

import type { Position } from '../../scheduler/ordered-output.js'
import type { Run } from '../../shuffle/run.js'
import type { MapRuns } from '../../task/spec.js'
import type { WorkerPool } from '../../workers/pool.js'

export class MapOutputs {
  /** Each task's position in input order, by its number. */
  private readonly positions: Position[]
  private readonly outputs = new Set<MapRuns>()
  private readonly missing = new Set<number>()
  private readonly reruns = new Set<Promise<void>>()

  constructor(
    plannedTasks: number,
    private readonly pool: Pick<WorkerPool, 'losses'>,
    private readonly runAgain: (planned: number) => Promise<readonly Run[]>,
  ) {
    this.positions = Array.from({ length: plannedTasks }, (_, task) => ({ task, segment: 0 }))
  }

  /** Every run, in input order. Tasks share a table only where their order does not matter. */
  get runs(): Run[] {
    return [...this.outputs]
      .map(({ tasks, runs }) => ({ ...this.positions[tasks[tasks.length - 1]], runs }))
      .sort((a, b) => a.task - b.task || a.segment - b.segment)
      .flatMap(({ runs }) => runs)
  }

  get count(): number {
    return this.outputs.size
  }

  /** The number for the task that maps a segment. The first segment has that of the planned task. */
  numberFor(position: Position): number {
    return position.segment === 0 ? position.task : this.positions.push(position) - 1
  }

  add({ tasks, runs }: MapRuns): void {
    if (tasks.length > 0) this.outputs.add({ tasks, runs })
  }

  /** Marks every task with no output as missing. Call it once all have finished and the tables are drained. */
  expectAll(): void {
    const present = new Set([...this.outputs].flatMap(({ tasks }) => tasks))
    for (const [number, { task }] of this.positions.entries())
      if (!present.has(number)) this.missing.add(task)
    this.discardPartsOfMissing()
  }

  /** Discards the output that has a run at `path`, if its tasks can all be run again. */
  discard(path: string, canRunAgain: (planned: number) => boolean): void {
    this.discardIf(
      (output) => output.runs.some((run) => run.path === path) && this.plannedIn(output).every(canRunAgain),
    )
  }

  /** Runs the missing tasks. Several callers share them, and each waits until none is missing. */
  async restore(): Promise<void> {
    for (;;) {
      // No run is left in memory after the first loss, so any that is listed was lost.
      if (this.pool.losses > 0) this.discardIf(({ runs }) => runs.some((run) => run.isInMemory))
      const [task] = this.missing
      if (this.missing.delete(task)) await this.rerun(task)
      else if (this.reruns.size > 0) await Promise.all(this.reruns)
      else return
    }
  }

  private async rerun(task: number): Promise<void> {
    const running = this.runAgain(task).then((runs) => this.add({ tasks: [task], runs }))
    this.reruns.add(running)
    // One that fails stays listed, so that no reducer goes on without it.
    await running
    this.reruns.delete(running)
  }

  private discardIf(isLost: (output: MapRuns) => boolean): void {
    for (const output of this.outputs) if (isLost(output)) this.markLost(output)
    this.discardPartsOfMissing()
  }

  /** A missing task is run again whole, so any part of it that is left would be counted twice. */
  private discardPartsOfMissing(): void {
    for (let before = 0; before < this.missing.size; ) {
      before = this.missing.size
      for (const output of this.outputs)
        if (this.plannedIn(output).some((task) => this.missing.has(task))) this.markLost(output)
    }
  }

  private markLost(output: MapRuns): void {
    this.outputs.delete(output)
    for (const task of this.plannedIn(output)) this.missing.add(task)
  }

  private plannedIn({ tasks }: MapRuns): number[] {
    return tasks.map((number) => this.positions[number].task)
  }
}
