// Which runs hold the pairs of which map tasks. A task whose pairs are in none is run again: its run was damaged,
// or it was in a table or in memory that a worker has lost.

import type { Run } from '../../shuffle/run.js'
import type { MapRuns } from '../../task/spec.js'
import type { WorkerPool } from '../../workers/pool.js'

interface Output {
  readonly tasks: readonly number[]
  /** For each segment, or else just one list. */
  readonly runs: (readonly Run[])[]
}

/** The output of one map phase. */
export class MapOutputs {
  /** Each under the last of its tasks, which is its place in the input's order. */
  private readonly outputs: (Output | undefined)[] = []
  private readonly missing: number[] = []
  private readonly underWay = new Set<Promise<void>>()

  constructor(
    private readonly pool: Pick<WorkerPool, 'losses'>,
    private readonly runAgain: (task: number) => Promise<readonly Run[]>,
  ) {}

  /** Every run, in input order. */
  get runs(): Run[] {
    return this.outputs.flatMap((output) => output?.runs.flat() ?? [])
  }

  add({ tasks, runs }: MapRuns, segment = 0): void {
    if (tasks.length === 0) return
    const place = Math.max(...tasks)
    this.outputs[place] ??= { tasks, runs: [] }
    this.outputs[place].runs[segment] = runs
  }

  /** Says that this many tasks have finished, and that no table holds any of them. */
  expect(count: number): void {
    const present = new Set(this.outputs.flatMap((output) => output?.tasks ?? []))
    for (let task = 0; task < count; task++) if (!present.has(task)) this.missing.push(task)
  }

  /** Gives up the output that has a run at `path`, if its tasks can all be run again. */
  discard(path: string, canRunAgain: (task: number) => boolean): void {
    this.discardIf(
      ({ tasks, runs }) => runs.flat().some((run) => run.path === path) && tasks.every(canRunAgain),
    )
  }

  /** Runs the missing tasks. Several callers share them, and each waits until none is missing. */
  async restore(): Promise<void> {
    for (;;) {
      // No run is left in memory after the first loss, so any that is listed went with it.
      if (this.pool.losses > 0) this.discardIf(({ runs }) => runs.flat().some((run) => run.isInMemory))
      const task = this.missing.shift()
      if (task !== undefined) await this.remake(task)
      else if (this.underWay.size > 0) await Promise.all(this.underWay)
      else return
    }
  }

  private async remake(task: number): Promise<void> {
    const remade = this.runAgain(task).then((runs) => this.add({ tasks: [task], runs }))
    this.underWay.add(remade)
    // One that fails stays listed, so that no reducer goes on without it.
    await remade
    this.underWay.delete(remade)
  }

  private discardIf(isLost: (output: Output) => boolean): void {
    for (const [place, output] of this.outputs.entries()) {
      if (!output || !isLost(output)) continue
      this.outputs[place] = undefined
      this.missing.push(...output.tasks)
    }
  }
}
