// Asks the workers what a state folder already holds of each input file.

import { TASKS_PER_WORKER } from '../../input/planner.js'
import { bundled } from '../../state/bundles.js'
import { type Entry, type Identity, OPEN_END, suits } from '../../state/entry.js'
import type { StateFolder } from '../../state/folder.js'
import { type Coverage, withoutSlivers } from '../../state/gaps.js'
import type { Inquiry, Subject } from '../../state/survey.js'
import { errorOf, WorkerFailure } from '../../workers/failure.js'
import type { SubmittedJob } from '../runner.js'

/** Bounds the size of a message. */
const FILES_AT_ONCE = 500

/** A file, and the entries that hold for it. */
export interface Surveyed extends Coverage {
  readonly kept: readonly Entry[]
}

/** Every file of the first step, in input order. */
export async function surveyInputs(job: SubmittedJob, folder: StateFolder): Promise<Surveyed[]> {
  await folder.verifyReads((facts) => retrying(job, () => job.pool.call('checkFacts', facts)))
  const batches = batchesOf(job)
  const surveyed: Surveyed[][] = []
  const queue = batches.entries()
  async function lane() {
    for (const [index, batch] of queue)
      surveyed[index] = await retrying(job, () => surveyBatch(job, folder, batch))
  }
  await Promise.all(Array.from({ length: job.settings.workers }, lane))
  return surveyed.flat()
}

function batchesOf({ plan, settings }: SubmittedJob): Subject[][] {
  const inputs = plan.steps[0].inputNames.map((_, input) =>
    plan.maps.flatMap((task) => (task.input === input ? task.splits.map(({ file }) => file) : [])),
  )
  const fileCount = inputs.reduce((total, files) => total + files.length, 0)
  const subjects = inputs.flatMap((files, input) => [...bundled(input, files, fileCount, Date.now())])
  const batchBytes =
    subjects.reduce((total, { file }) => total + file.size, 0) / (TASKS_PER_WORKER * settings.workers)
  const batches: Subject[][] = []
  let bytes = Infinity
  for (const subject of subjects) {
    if (bytes >= batchBytes || batches[batches.length - 1].length === FILES_AT_ONCE) {
      batches.push([])
      bytes = 0
    }
    batches[batches.length - 1].push(subject)
    bytes += subject.file.size + 1
  }
  return batches
}

/** What is known of a subject without reading it. */
function recall(folder: StateFolder, { input, file, members }: Subject) {
  if (file.isStream) return { codec: null, fingerprint: '', entries: [] }
  if (!members) return folder.recall(input, file)
  const fingerprint = file.identity
  const entries = folder
    .candidates(input, file.name, fingerprint)
    .filter((entry) => entry.fingerprint === fingerprint)
  return { codec: null, fingerprint, entries }
}

async function surveyBatch(job: SubmittedJob, folder: StateFolder, batch: Subject[]): Promise<Surveyed[]> {
  const state = folder.access
  const recalled = batch.map((subject) => recall(folder, subject))
  const subjects = batch.filter((_, index) => !recalled[index])
  const identities = (await job.pool.call('identifyFiles', { state, subjects })).values()

  const inquiries = batch.map(({ input, file, members }, index): Inquiry => {
    const known = recalled[index]
    const { codec, fingerprint } = known ?? (identities.next().value as Identity)
    const candidates = (known?.entries ?? folder.candidates(input, file.name, fingerprint)).filter(
      (entry) => suits(entry, file) && canBeWritten(entry, job),
    )
    const isWholeOnly = file.isStream || members !== undefined
    return { input, file, codec, fingerprint, candidates, isWholeOnly, isUnchanged: known !== undefined }
  })
  const findings = await job.pool.call('surveyFiles', { state, inquiries })
  return inquiries.map(({ codec, fingerprint, candidates }, index) => {
    const { chosen, canCut } = findings[index]
    const kept = chosen.map((number) => candidates[number])
    const hasGrown = kept.at(-1)?.end !== OPEN_END && job.settings.splitBytes === undefined
    return { ...batch[index], codec, fingerprint, canCut, kept: hasGrown ? withoutSlivers(kept) : kept }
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
