// Asks the workers what a state folder already holds of each input file.

import { type Entry, type Identity, OPEN_END, suits } from '../../state/entry.js'
import type { StateFolder } from '../../state/folder.js'
import { type Coverage, withoutSlivers } from '../../state/gaps.js'
import type { Inquiry, Subject } from '../../state/survey.js'
import type { SubmittedJob } from '../runner.js'
import { errorOf, WorkerFailure } from './failure.js'

/** Bounds the size of a message. */
const FILES_AT_ONCE = 500
const STREAM: Identity = { codec: null, fingerprint: '' }

/** A file, and the entries that hold for it. */
export interface Surveyed extends Coverage {
  readonly kept: readonly Entry[]
}

/** Every file of the first step, in input order. */
export async function surveyInputs(job: SubmittedJob, folder: StateFolder): Promise<Surveyed[]> {
  const batches: Subject[][] = []
  for (const { input, splits } of job.plan.maps) {
    for (let at = 0; at < splits.length; at += FILES_AT_ONCE)
      batches.push(splits.slice(at, at + FILES_AT_ONCE).map(({ file }) => ({ input, file })))
  }
  const surveyed: Surveyed[][] = []
  const queue = batches.entries()
  async function lane() {
    for (const [index, batch] of queue)
      surveyed[index] = await retrying(job, () => surveyBatch(job, folder, batch))
  }
  await Promise.all(Array.from({ length: job.settings.workers }, lane))
  return surveyed.flat()
}

async function surveyBatch(job: SubmittedJob, folder: StateFolder, batch: Subject[]): Promise<Surveyed[]> {
  // The planner gives a stream a task of its own.
  if (batch[0].file.isStream) return [{ ...batch[0], ...STREAM, kept: [], canCut: false }]
  const state = folder.access
  const recalled = batch.map(({ input, file }) => folder.recall(input, file))
  const subjects = batch.filter((_, index) => !recalled[index])
  const identities = (await job.pool.call('identifyFiles', { state, subjects })).values()

  const inquiries = batch.map(({ input, file }, index): Inquiry => {
    const known = recalled[index]
    const { codec, fingerprint } = known ?? (identities.next().value as Identity)
    const candidates = (known?.entries ?? folder.candidates(input, file.name, fingerprint)).filter(
      (entry) => suits(entry, file) && canBeWritten(entry, job),
    )
    return { input, file, codec, fingerprint, candidates, isUnchanged: known !== undefined }
  })
  const findings = await job.pool.call('surveyFiles', { state, inquiries })
  return inquiries.map(({ input, file, codec, fingerprint, candidates }, index) => {
    const { chosen, canCut } = findings[index]
    const kept = chosen.map((number) => candidates[number])
    const hasGrown = kept.at(-1)?.end !== OPEN_END && job.settings.splitBytes === undefined
    return { input, file, codec, fingerprint, canCut, kept: hasGrown ? withoutSlivers(kept) : kept }
  })
}

/** Named outputs are kept as they were written. */
function canBeWritten({ outputs, compress }: Entry, { committer, settings }: SubmittedJob): boolean {
  return outputs.length === 0 || (committer !== undefined && compress === settings.compress)
}

async function retrying<T>(job: SubmittedJob, call: () => Promise<T>): Promise<T> {
  for (let failures = 1; ; failures++) {
    try {
      return await call()
    } catch (error) {
      if (!(error instanceof WorkerFailure) || job.pool.isClosed) throw error
      const { failure } = error
      const mayPass = failure.kind === 'passing' || failure.kind === 'crash'
      if (!mayPass || failures >= job.settings.maxAttempts) throw errorOf(failure)
    }
  }
}
