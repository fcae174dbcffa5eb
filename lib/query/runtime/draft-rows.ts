// The rest of a query's job, run within its map task on the runs so far.

import { Metrics } from '../../base/metrics.js'
import { paced } from '../../base/pacing.js'
import { StepTransformer } from '../../operators/step-transformer.js'
import { OutputBuffer } from '../../output/format.js'
import type { Collector } from '../../shuffle/collector.js'
import { mergeRuns } from '../../shuffle/merge.js'
import { type Run, writeRun } from '../../shuffle/run.js'
import { TaskAttempt } from '../../task/attempt.js'
import { lateEmitsOfThread } from '../../task/late-emits.js'
import { spooledQueue } from '../../task/pair-queue.js'
import type { Draft } from '../../task/spec.js'

/** For each merge, and for the buffer of each later step. What does not fit goes to scratch. */
const BUDGET_BYTES = 4 << 20
const MAX_RUNS = 8
/** No screen shows more. */
const MAX_ROWS = 5000
const MAX_ROWS_BYTES = 1 << 20

/** Spills what the collector holds, and keeps its runs few. Returns them. */
export async function compactRuns({ shuffle }: TaskAttempt, collector: Collector): Promise<readonly Run[]> {
  const runs = await collector.finish()
  if (runs.length <= MAX_RUNS) return runs
  const { blocks, made } = await paced(mergeRuns(shuffle, runs, BUDGET_BYTES))
  const merged = await paced(writeRun(shuffle, blocks))
  for (const { path } of [...made, ...runs]) shuffle.store.scratch.remove(path)
  return collector.replaceRuns(merged)
}

export async function rowsOfRuns(mapping: TaskAttempt, runs: readonly Run[], number: number): Promise<Draft> {
  const { environment, spec } = mapping
  const reducing = new TaskAttempt(environment, { ...spec, id: `${spec.id}_draft_${number}` }, 'reduce')
  const { shuffle, task } = reducing
  const { steps } = environment
  const out = new OutputBuffer()
  const writer = steps[steps.length - 1].output.open(out)
  let rows = 0
  function write(pair: unknown): undefined {
    const [, row] = pair as unknown[]
    if (row === null || (rows++ < MAX_ROWS && out.at < MAX_ROWS_BYTES)) writer.write(null, row)
  }

  const services = {
    params: {},
    sideFiles: environment.settings.sideFiles,
    store: shuffle.store,
    signal: task.signal,
    lateEmits: lateEmitsOfThread,
    budgetBytes: BUDGET_BYTES,
    metrics: new Metrics(),
    blame: (error: unknown) => error,
  }
  const later: StepTransformer[] = []
  for (const step of steps.slice(1).reverse())
    later.unshift(new StepTransformer(step, services, later.at(0)?.transform ?? write))
  const push = later.at(0)?.transform ?? write
  const groups = spooledQueue(shuffle.store, BUDGET_BYTES)
  async function pushGroups(): Promise<void> {
    while (groups.step()) await push([groups.key, groups.value])
  }

  try {
    for (const step of later) await step.start()
    await reducing.execute(async () => {
      const { blocks } = await paced(mergeRuns(shuffle, runs, BUDGET_BYTES))
      await reducing.reduce(shuffle, blocks, groups, pushGroups)
    })
    await pushGroups()
    for (const step of later) await step.flush()
    writer.end?.()
    return { bytes: out.written(), rows }
  } finally {
    shuffle.store.scratch.removeAll()
  }
}
