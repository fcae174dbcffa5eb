// What a commit does to an output folder. The plan is stored before anything is changed, and each step may be done
// again, so any process that holds the claim can finish a commit that was cut short, or undo it.

import { mapConcurrent } from '../../base/concurrency.js'
import { SUCCESS_FILE } from '../commit.js'
import type { Claim } from './claim.js'
import { CONCURRENT_REQUESTS } from './connections.js'
import { S3Error } from './errors.js'
import { asFolder, below, type Location } from './location.js'
import { KEYS_PER_DELETE, putText, remove, removeAll } from './objects.js'
import { abort, complete, isCompleted, type Upload, WRITER_HEADER } from './upload.js'

/** Plain JSON. */
export interface Plan {
  readonly version: 1
  /** The tag of the job. */
  readonly writer: string
  readonly uploads: readonly Upload[]
  /** Whether there was an earlier output. If so there is no way back, since new parts take the names of old ones. */
  readonly isReplacing: boolean
  /** The keys of that output which no upload replaces. */
  readonly stale: readonly string[]
}

/** A plan comes from the store, so it is believed only as far as its own output goes. */
export function parsePlan(output: Location, text: string): Plan {
  const plan: Plan = JSON.parse(text)
  const isInside = ({ bucket, key }: Location) =>
    bucket === output.bucket && key.startsWith(asFolder(output).key)
  if (
    plan.version === 1 &&
    plan.uploads.every(isInside) &&
    plan.stale.every((key) => isInside({ ...output, key }))
  )
    return plan
  const problem =
    'its commit was cut short, and was planned for another place or by a later Riffle. Remove the folder.'
  throw new S3Error(output, 'EINVAL', problem)
}

/** Whether the output is the plan's, and whole. */
export function isCarriedOut(output: Location, { writer }: Plan): Promise<boolean> {
  return isCompleted({ ...below(output, SUCCESS_FILE), writer })
}

export async function carryOut(output: Location, plan: Plan, claim: Claim): Promise<void> {
  const success = below(output, SUCCESS_FILE)
  await claim.renew()
  if (plan.isReplacing) await remove(success)
  await mapConcurrent(plan.uploads, CONCURRENT_REQUESTS, async (pending) => {
    // A job that takes over ends this one's uploads. An empty file has none, and would replace that job's part.
    if (pending.id === undefined) await claim.renewIfOld()
    await complete(pending)
  })
  await removeUnder(
    claim,
    plan.stale.map((key) => ({ ...output, key })),
  )
  await claim.renew()
  await putText(success, '', { [WRITER_HEADER]: plan.writer })
}

/** For a plan that replaces nothing. Each upload is aborted first, so that a late request cannot complete it. */
export async function undo({ uploads }: Plan, claim: Claim): Promise<void> {
  const areVisible = await mapConcurrent(uploads, CONCURRENT_REQUESTS, async (pending) => {
    await abort(pending)
    return isCompleted(pending)
  })
  await removeUnder(
    claim,
    uploads.filter((_, at) => areVisible[at]),
  )
}

async function removeUnder(claim: Claim, objects: readonly Location[]): Promise<void> {
  for (let at = 0; at < objects.length; at += KEYS_PER_DELETE) {
    await claim.renew()
    await removeAll(objects.slice(at, at + KEYS_PER_DELETE))
  }
}
