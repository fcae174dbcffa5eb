// Puts right what a job left when it was killed, or lost its connection, on this machine or another.

import { codeOf } from '../../base/errors.js'
import { ownerHasEnded } from '../owner.js'
import { Claim, type Sighting } from './claim.js'
import type { Location } from './location.js'
import { getText } from './objects.js'
import { carryOut, isCarriedOut, parsePlan, undo } from './plan.js'
import { Stage } from './stage.js'

/** Nothing tells whether a job on another machine is still running, so its stage is kept for this long. */
const ABANDONED_AFTER_MS = 7 * 24 * 3_600_000

/** Waits until no commit is under way, and ends any that was cut short. Gives the claim if the folder stays mixed. */
export async function settle(output: Location): Promise<Sighting | undefined> {
  for (;;) {
    const seen = await Claim.vacant(output)
    if (seen?.stage === undefined) return seen
    const stage = new Stage(output, { ...output, key: seen.stage })
    // The folder has been copied from another, whose commit is not ours to end.
    if (!stage.belongsToOutput) return { ...seen, isMixed: true }
    const claim = await Claim.take(output, seen, { stage: seen.stage, isMixed: seen.isMixed })
    if (claim) await mend(output, stage, claim, seen.isMixed)
  }
}

/** Leaves the output whole or absent if that can be, and ends the claim. Returns whether the commit took effect. */
export async function mend(output: Location, stage: Stage, claim: Claim, wasMixed = false): Promise<boolean> {
  let outcome: Outcome
  try {
    outcome = await endCommit(output, stage, claim)
  } catch (error) {
    await claim.leave().catch(() => {})
    throw error
  }
  await (outcome === 'mixed' || (outcome === 'as before' && wasMixed)
    ? claim.leave({ isMixed: true })
    : claim.release())
  // A failure leaves only what a later job removes.
  await stage.discard().catch(() => {})
  return outcome === 'committed'
}

type Outcome = 'committed' | 'as before' | 'mixed'

async function endCommit(output: Location, stage: Stage, claim: Claim): Promise<Outcome> {
  const stored = await getText(stage.plan)
  // Without its stage, nothing says how far the commit went.
  if (!stored) return (await stage.changedMs()) > 0 ? 'as before' : 'mixed'
  const plan = parsePlan(output, stored.body)
  if (await isCarriedOut(output, plan)) return 'committed'
  if (!plan.isReplacing) return undo(plan, claim).then(() => 'as before')
  try {
    await carryOut(output, plan, claim)
    return 'committed'
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return 'mixed' // an upload has been aborted since
    throw error
  }
}

/** Aborts the uploads of jobs that ended before their commit. */
export async function discardAbandoned(output: Location): Promise<void> {
  for (const stage of await Stage.allFor(output)) {
    const isAbandoned =
      ownerHasEnded(stage.tag) || (await stage.changedMs()) < Date.now() - ABANDONED_AFTER_MS
    // Its job may have been killed in its commit a moment ago.
    if (isAbandoned) await settle(output).then(() => stage.discard())
  }
}
