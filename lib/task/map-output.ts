// How a map task's pairs leave its collector: as runs on disk, as a last run in memory, or later,
// from a hash table that the worker's next task adds to.

import { bytesOf } from '../scratch/memory-files.js'
import type { Collector } from '../shuffle/collector.js'
import { collectorFor, HashingCollector } from '../shuffle/hashing-collector.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import type { KeptTable } from './buffer.js'
import type { TaskEnvironment } from './environment.js'
import { shuffleContextFor } from './shuffle-context.js'
import type { AttemptResult, MapRuns, MapSpec } from './spec.js'

/** All of a table's tasks must be run again if an attempt fails while it has the table. */
const MAX_TASKS_IN_TABLE = 32

type KeepOptions = Pick<MapSpec, 'keepsTable' | 'keepsRunInMemory' | 'reservedBytes'>

export class MapOutput {
  readonly collector: Collector
  private readonly earlier?: KeptTable
  private readonly budgetBytes: number

  constructor(
    private readonly environment: TaskEnvironment,
    private readonly shuffle: ShuffleContext,
    private readonly options: KeepOptions,
  ) {
    const { buffer } = environment
    const kept = buffer.takeKept()
    this.earlier = options.keepsTable ? kept : undefined
    this.budgetBytes = buffer.budgetBytes(options.reservedBytes)
    buffer.arena.budgetBytes = this.budgetBytes
    this.collector = collectorFor(shuffle, buffer.arena, this.earlier?.table)
  }

  /** Ends the output of a task. If it stays in the table, the result has neither runs nor tasks. */
  async finish(task: number): Promise<MapRuns> {
    const { collector, options } = this
    const tasks = [...(this.earlier?.tasks ?? []), task]
    const mayKeep = options.keepsTable && tasks.length < MAX_TASKS_IN_TABLE
    const table = mayKeep && collector instanceof HashingCollector ? collector.keepTable() : undefined
    if (!table) return this.makeRuns(tasks)
    this.environment.buffer.kept = { table, tasks }
    return { runs: [], tasks: [] }
  }

  /** Makes runs of all the pairs, which are those of `tasks`. */
  async makeRuns(tasks = this.earlier?.tasks ?? []): Promise<MapRuns> {
    const { buffer, memoryFiles, workerState } = this.environment
    const { keepsRunInMemory, reservedBytes = 0 } = this.options
    const { metrics, store } = this.shuffle
    // Hadoop Streaming lowers the arena's budget, for buffers of its own.
    const lentBytes = this.budgetBytes - buffer.arena.budgetBytes
    const runs = await this.collector.finish((bytes) => {
      if (!keepsRunInMemory || !memoryFiles.mayAdd || bytes > buffer.spareBytes(reservedBytes + lentBytes))
        return false
      // If making it passes the limit, the task is tried again with its runs on disk.
      workerState.runBytes += bytes
      return true
    })
    for (const run of runs) metrics.count('MAP_OUTPUT_MATERIALIZED_BYTES', run.bytes)
    for (const [path, file] of store.scratch.keptInMemory) memoryFiles.made.set(path, file)
    buffer.runsBytes += bytesOf(store.scratch.keptInMemory)
    return { runs, tasks }
  }
}

/** Makes runs of the table that this worker has kept, if it has one. No job code runs. */
export async function drainTable(
  environment: TaskEnvironment,
  spec: Pick<MapSpec, 'id' | 'step' | 'reducers' | 'keepsRunInMemory' | 'reservedBytes'>,
): Promise<MapRuns & Pick<AttemptResult, 'counters' | 'timings'>> {
  const shuffle = shuffleContextFor(environment, spec)
  const { metrics, store } = shuffle
  try {
    const output = await new MapOutput(environment, shuffle, { ...spec, keepsTable: true }).makeRuns()
    return { ...output, counters: Object.fromEntries(metrics.counters), timings: metrics.timings }
  } finally {
    store.scratch.close()
  }
}
