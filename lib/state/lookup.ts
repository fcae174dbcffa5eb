// Looks up each input file in a state folder, and has the workers verify the entries that may match it.

import { mapConcurrent } from '../base/concurrency.js'
import { isSmallObject } from '../input/fetched-objects.js'
import { evenTaskBytes, TaskPacker, weightOf } from '../input/planner.js'
import { packedStreamOf } from '../input/split.js'
import type { SubmittedJob } from '../scheduler/submitted-job.js'
import { withRetries } from '../workers/retry.js'
import { type InputRef, metadataMatches, OPEN_END, type StateEntry } from './entry.js'
import type { StateFolder } from './folder.js'
import { type Coverage, withoutSlivers } from './gaps.js'
import { groupSmallFiles } from './groups.js'
import type { ReuseRequest } from './verify.js'

/** Bounds the size of a message. */
const MAX_BATCH_FILES = 500

/** Every file of the first step, in input order, with the entries that are valid for it. */
export async function lookUpInputs(job: SubmittedJob, folder: StateFolder): Promise<Coverage[]> {
  await folder.verifyReads((facts) => withRetries(job, () => job.pool.call('checkFacts', facts)))
  const found = await mapConcurrent(batchesOf(job), job.settings.workers, ({ splits }) =>
    withRetries(job, () => lookUp(job, folder, splits)),
  )
  return found.flat()
}

function batchesOf({ plan, settings }: SubmittedJob) {
  const inputs = plan.steps[0].inputNames.map((_, input) =>
    plan.maps.flatMap((task) => (task.input === input ? task.splits.map(({ file }) => file) : [])),
  )
  const fileCount = inputs.reduce((total, files) => total + files.length, 0)
  const refs = inputs.flatMap((files, input) => [...groupSmallFiles(input, files, fileCount, Date.now())])
  const totalWeight = refs.reduce((total, { file }) => total + weightOf(file.size), 0)
  const batchWeight = evenTaskBytes(totalWeight, settings.workers)
  const packer = new TaskPacker<InputRef>(batchWeight)
  for (const ref of refs) packer.add(ref, Math.max(weightOf(ref.file.size), batchWeight / MAX_BATCH_FILES))
  return packer.tasks
}

/** What is known of an input without reading it. */
function recall(folder: StateFolder, { input, file, members }: InputRef) {
  if (file.isStream) return { codec: null, fingerprint: '', entries: [] }
  const stamped = members ? undefined : folder.recall(input, file)
  if (stamped || !(members || isSmallObject(file))) return stamped
  // To compare a small object with an entry would take longer than to map it.
  const fingerprint = file.identity
  const candidates = members ? folder.candidates(input, file.name, fingerprint) : []
  const entries = candidates.filter((entry) => entry.fingerprint === fingerprint)
  return { codec: null, fingerprint, entries }
}

async function lookUp(job: SubmittedJob, folder: StateFolder, batch: InputRef[]) {
  const state = folder.access
  const recalled = batch.map((ref) => recall(folder, ref))
  const refs = batch.filter((_, index) => !recalled[index])
  const signatures = await job.pool.call('identifyFiles', { state, refs })

  let identified = 0
  const requests = batch.map(({ input, file: listed, members }, index): ReuseRequest => {
    const known = recalled[index]
    const { codec, fingerprint } = known ?? signatures[identified++]
    const isWholeOnly = listed.isStream || members !== undefined || isSmallObject(listed)
    // The planner has not looked at an object.
    const file = isWholeOnly || packedStreamOf(listed) ? listed : { isPlain: codec === null, ...listed }
    const candidates = (known?.entries ?? folder.candidates(input, file.name, fingerprint)).filter(
      (entry) => metadataMatches(entry, file) && canBeWritten(entry, job),
    )
    return { input, file, codec, fingerprint, candidates, isWholeOnly, isUnchanged: known !== undefined }
  })
  const plans = await job.pool.call('planReuse', { state, requests })
  return requests.map(({ file, codec, fingerprint, candidates }, index) => {
    const { chosen, canCut } = plans[index]
    const kept = chosen.map((number) => candidates[number])
    const hasGrown = kept.at(-1)?.end !== OPEN_END && job.settings.splitBytes === undefined
    return { ...batch[index], file, codec, fingerprint, canCut, kept: hasGrown ? withoutSlivers(kept) : kept }
  })
}

/** Named outputs are kept as they were written, so this job must write them in the same way. */
function canBeWritten({ outputs, compress }: StateEntry, { committer, settings }: SubmittedJob): boolean {
  return outputs.length === 0 || (committer !== undefined && compress === settings.compress)
}
