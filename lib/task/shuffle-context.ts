import { Metrics } from '../base/metrics.js'
import { Scratch } from '../scratch/scratch.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import type { TaskEnvironment } from './environment.js'
import type { AttemptSpec } from './spec.js'
import { layoutOf } from './step.js'

/** The scratch of one piece of work, whose files are named after its `id`. It must be closed. */
export function storeFor(environment: TaskEnvironment, id: string): ShuffleContext['store'] {
  const { scratchFolder, spillCodec, scratchKey, workerState, memoryFiles } = environment
  const scratch = new Scratch(() => scratchFolder, id)
  scratch.onActivity = () => workerState.markAlive()
  scratch.inMemory = memoryFiles.given
  return { scratch, codec: spillCodec, key: scratchKey }
}

/** What the collector and the merge need for one piece of work on a step. */
export function shuffleContextFor(
  environment: TaskEnvironment,
  spec: Pick<AttemptSpec, 'id' | 'step' | 'reducers'>,
): ShuffleContext {
  const step = environment.steps[spec.step]
  return {
    store: storeFor(environment, spec.id),
    layout: layoutOf(step, spec.reducers),
    metrics: new Metrics(),
    combiner: step.combiner,
    mergeWidth: environment.settings.mergeWidth,
  }
}
