// Commits without a rename. Tasks upload to the final keys, and leave the uploads pending. The job then:
//
//   1. takes the folder's claim, and looks at what it would replace
//   2. stores its plan
//   3. removes the old _SUCCESS, completes the uploads, removes the stale parts, and writes _SUCCESS
//   4. releases the claim
//
// So a folder that has a claim and no _SUCCESS is not whole, and one whose commit ended before step 2 is untouched.

import { mapConcurrent } from '../../base/concurrency.js'
import { codeOf, messageOf, RiffleError } from '../../base/errors.js'
import { asSentence } from '../../base/message.js'
import {
  CLAIM_FILE,
  type CommitStrategy,
  type CommitTarget,
  lostRace,
  type StagedFile,
  type StagedFolder,
  SUCCESS_FILE,
} from '../commit.js'
import { ownerTag } from '../owner.js'
import { Claim } from './claim.js'
import { CONCURRENT_REQUESTS } from './connections.js'
import { allKeys, listKeys } from './keys.js'
import { asFolder, below, type Location, locationOf, urlOf } from './location.js'
import { discardAbandoned, mend, settle } from './mend.js'
import { putText } from './objects.js'
import { carryOut, type Plan } from './plan.js'
import { isInStage, Stage } from './stage.js'
import { abort, assertPending, complete, type Upload, upload } from './upload.js'

export const uploadCommit: CommitStrategy = {
  async stageFile(target): Promise<StagedFile> {
    let pending: Upload | undefined
    return {
      async write(content) {
        pending = await upload(locationOf(target.path), content)
      },
      async commit() {
        if (!pending) throw new Error('a file was committed before it was written')
        await target.isReplacing()
        await complete(pending, { ifAbsent: !target.overwrite }).catch((error) => {
          throw codeOf(error) === 'ESTALE' ? lostRace(target.path) : error
        })
        pending = undefined
      },
      abort: async () => pending && abort(pending).catch(() => {}),
    }
  },

  stageFolder: (target) => new PendingFolder(target),

  async recover(path) {
    const output = locationOf(path)
    // If the keys, the bucket or the endpoint are wrong, this fails under the name that the user gave.
    await listKeys(asFolder(output), { isDeep: false, pageSize: 1 }).next()
    await discardAbandoned(output)
    await settle(output)
  },
}

class PendingFolder implements StagedFolder {
  private readonly output: Location
  private readonly stages: Stage[]
  private readonly uploads: Upload[] = []
  private readonly movable = new Set<string>()
  /** Only while `staging` are the uploads this job's to abort. */
  private state: 'new' | 'staging' | 'claimed' = 'new'

  constructor(private readonly target: CommitTarget) {
    this.output = locationOf(target.path)
    this.stages = Stage.choicesFor(this.output, ownerTag())
  }

  async begin(): Promise<void> {
    try {
      await this.stage.begin()
      this.state = 'staging'
    } catch (error) {
      if (codeOf(error) !== 'EACCES' || this.stages.length === 1) throw error
      this.stages.shift()
      await this.begin()
    }
  }

  attemptFolder(attemptId: string, mayRename = false): string {
    if (mayRename) this.movable.add(attemptId)
    return urlOf(this.stage.attemptFolder(attemptId, mayRename))
  }

  async add(attemptId: string, name: string, finalName: string): Promise<void> {
    if (this.movable.has(attemptId)) this.uploads.push(await this.stage.takeAs(attemptId, name, finalName))
    else if (name === finalName) this.uploads.push(await this.stage.take(attemptId, name))
    else throw new Error('a pending upload cannot be renamed')
  }

  abortAttempt(attemptId: string): Promise<void> {
    return this.stage.dropAttempt(attemptId)
  }

  async commit(): Promise<void> {
    const { output, stage } = this
    const { claim, wasMixed } = await this.claim()
    this.state = 'claimed'
    try {
      const plan = await this.plan()
      await putText(stage.plan, JSON.stringify(plan))
      await carryOut(output, plan, claim)
    } catch (error) {
      const isCommitted = await mend(output, stage, claim, wasMixed).catch((later) => {
        throw [error, later].find((one) => codeOf(one) === 'ENOLCK') ?? cutShort(error)
      })
      if (isCommitted) return
      throw error
    }
    // The output is whole, so it is too late to fail. The next job removes what is left.
    await claim
      .release()
      .then(() => stage.discard({ isCommitted: true }))
      .catch(() => {})
  }

  async abort(): Promise<void> {
    if (this.state === 'staging') await this.stage.discard().catch(() => {})
  }

  private get stage(): Stage {
    return this.stages[0]
  }

  private async claim(): Promise<{ claim: Claim; wasMixed?: boolean }> {
    for (;;) {
      const seen = await settle(this.output)
      const claim = await Claim.take(this.output, seen, {
        stage: this.stage.folder.key,
        isMixed: seen?.isMixed,
      })
      if (claim) return { claim, wasMixed: seen?.isMixed }
    }
  }

  /** Lists before it checks, so that no key which has not been checked is removed. */
  private async plan(): Promise<Plan> {
    const { output, uploads, target } = this
    const old = target.overwrite ? await allKeys(asFolder(output), { isDeep: true }) : []
    const isReplacing = await target.isReplacing()
    if (isReplacing) await mapConcurrent(uploads, CONCURRENT_REQUESTS, assertPending)
    const marks = [SUCCESS_FILE, CLAIM_FILE].map((name) => below(output, name))
    const kept = new Set([...uploads, ...marks].map(({ key }) => key))
    const stale = old.map(({ key }) => key).filter((key) => !kept.has(key) && !isInStage(key))
    return { version: 1, writer: this.stage.tag, uploads, isReplacing, stale }
  }
}

function cutShort(cause: unknown): RiffleError {
  const advice = 'The commit was cut short. Run the job again, which mends the output.'
  return new RiffleError(`${asSentence(messageOf(cause))} ${advice}`, { cause })
}
