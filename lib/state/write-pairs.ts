// A map-only step keeps its pairs with their types, because a part file's bytes depend on where it starts.
// This task writes some extents' pairs as one part, in the step's own format.

import { maybeYield } from '../base/pacing.js'
import { records } from '../formats/records.js'
import { scratchReader } from '../input/split-reader.js'
import { type BlockFile, readBlocks } from '../scratch/blocks.js'
import { TaskAttempt } from '../task/attempt.js'
import type { TaskEnvironment } from '../task/environment.js'
import type { AttemptResult, AttemptSpec } from '../task/spec.js'

/** One extent's pairs, and the name of the file that they came from. */
export type KeptPairs = BlockFile & { readonly name: string }

interface PairsSpec extends AttemptSpec {
  readonly sources: readonly KeptPairs[]
}

/** Writes kept pairs. Of the job's code, only its output format runs. */
export function writePairs(environment: TaskEnvironment, spec: PairsSpec): Promise<AttemptResult> {
  const steps = environment.steps.with(0, { ...environment.steps[0], setup: undefined, cleanup: undefined })
  const attempt = new TaskAttempt({ ...environment, steps }, spec, 'map')
  const { store, metrics } = attempt.shuffle
  return attempt.run(async () => {
    metrics.start('writing')
    const part = attempt.openPart()
    for (const [number, source] of spec.sources.entries()) {
      const reader = scratchReader(source.name, readBlocks(store, source), records())
      for await (const batch of reader.batches()) {
        try {
          for (const [key, value] of batch.records) part.emit(key, value)
        } catch (error) {
          throw attempt.blame(error, await reader.describe())
        }
        await (part.settle() ?? maybeYield())
      }
      metrics.count('MAP_OUTPUT_RECORDS', reader.account.records)
      environment.workerState.progress = (number + 1) / spec.sources.length
    }
    await part.close()
    return {}
  })
}
