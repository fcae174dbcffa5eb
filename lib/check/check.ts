// Looks for what makes a job's output vary: a combiner that is not associative, or state in its code.

import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { RiffleError, UsageError } from '../base/errors.js'
import type { Settings } from '../base/settings.js'
import { skipUpTo } from '../input/split-reader.js'
import { findSideFiles, unpackSideFiles } from '../job/side-files.js'
import { bundleJob } from '../runners/bundle.js'
import { makePrivateFolder, removePrivateFolder } from '../storage/private-folder.js'
import { adviceOnFormat } from '../task/advice.js'
import { jobError } from '../task/job-error.js'
import { lateEmitsOfThread } from '../task/late-emits.js'
import { type Step, stepsOf } from '../task/step.js'
import { StreamInputs } from '../workers/stream-inputs.js'
import { checkAssociativity } from './associativity.js'
import { checkDeterminism } from './determinism.js'
import { readSamples, samplesFrom } from './samples.js'
import { BASELINE, Trials } from './trial.js'

/**
 * Runs a job file's code, in this thread, on about `count` records of each input. Returns how many records that
 * was, and a description of the smallest difference that it found.
 */
export async function checkJob(path: string, settings: Settings, count: number) {
  const folder = makePrivateFolder(settings.tmp)
  const pipes = new StreamInputs()
  let loads = 0
  async function load(): Promise<Step[]> {
    return stepsOf((await import(`${pathToFileURL(join(folder, 'job.mjs'))}?${loads++}`)).default)
  }

  try {
    await bundleJob(path, join(folder, 'job.mjs'))
    const found = await findSideFiles(settings, folder)
    await unpackSideFiles(found)
    const sideFiles = Object.fromEntries(found.map((file) => [file.name, file.path]))
    const steps = await load()
    if (steps.some(({ inputs }) => inputs.some(({ bulkMap }) => bulkMap)))
      throw new UsageError(
        'This job was printed by riffle query --explain. Its first step works on columns, which riffle check ' +
          'cannot sample. To test it, compare two runs with different values of --split-size.',
      )
    let samples = await readSamples(steps[0], settings.input, count, {
      ...settings,
      codecs: steps.flatMap((step) => step.codecs),
      badRecords: skipUpTo(settings.skipBad),
      advise: adviceOnFormat,
      openStream: (file) => pipes.bytes(file),
    })
    const records = samples.length

    for (const [index, step] of steps.entries()) {
      const trials = new Trials(async () => (await load())[index], { params: settings.params, sideFiles })
      // Check for late emits first, because the pairs that they lose would look like a dependence on splits.
      const { pairs } = await trials.outputOf(samples, BASELINE)
      await lateEmitsOfThread.wait()
      const difference =
        (step.combiner && (await checkAssociativity(step.combiner, await trials.groupsOf(samples)))) ??
        (await checkDeterminism(trials, step, samples))
      if (difference)
        return { records, difference: steps.length > 1 ? `Step ${index + 1}: ${difference}` : difference }
      samples = samplesFrom(pairs.slice(0, count))
    }
    return { records }
  } catch (error) {
    throw error instanceof RiffleError ? error : jobError(error, 'In the job')
  } finally {
    pipes.close()
    await removePrivateFolder(folder)
  }
}
