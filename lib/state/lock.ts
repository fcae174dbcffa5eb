// One job at a time. Each makes its own lock file and then looks for others, so two can never both proceed.
// A lock is stale once its process has ended or, where that cannot be known, once it is no longer renewed.

import fs from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { RiffleError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { printable } from '../base/text.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from '../storage/owner.js'

const LOCK_FILE = new RegExp(`^riffle-lock-(${OWNER_TAG.source})$`)
const RENEW_EVERY_MS = 5_000
const STALE_AFTER_MS = 300_000
/** Two jobs that start together see each other and both back off, so each tries again. */
const TRIES = 4
const MAX_PAUSE_MS = 80

/** Locks a state folder, and returns what unlocks it. */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const tag = ownerTag()
  const path = join(folder, `riffle-lock-${tag}`)
  for (let tries = 1; ; tries++) {
    await fs.writeFile(path, '', { flag: 'wx', mode: 0o600 })
    const other = await findOtherLock(folder, tag, (await fs.stat(path)).mtimeMs)
    if (!other) break
    await fs.rm(path)
    if (tries === TRIES) {
      const problem = `The state folder ${printable(folder)} is locked: another job (process ${other.split('-')[1]}) is using it.`
      throw new RiffleError(
        message`${problem} Wait for that job to end, or name another folder with ${option('state')}.`,
      )
    }
    await delay(Math.random() * MAX_PAUSE_MS)
  }
  // Writing lets the file system set the time, so that machines which share it need not agree on one.
  const renew = () => fs.writeFile(path, '\n', { flag: 'r+' }).catch(() => {})
  const renewing = setInterval(renew, RENEW_EVERY_MS).unref()
  return async () => {
    clearInterval(renewing)
    await fs.rm(path, { force: true }).catch(() => {})
  }
}

async function findOtherLock(folder: string, ownTag: string, nowMs: number): Promise<string | undefined> {
  for (const name of await fs.readdir(folder)) {
    const tag = LOCK_FILE.exec(name)?.[1]
    if (!tag || tag === ownTag) continue
    const renewedMs = (await fs.stat(join(folder, name)).catch(() => undefined))?.mtimeMs
    if (renewedMs === undefined) continue
    if (!ownerHasEnded(tag) && nowMs - renewedMs < STALE_AFTER_MS) return tag
    await fs.rm(join(folder, name), { force: true })
  }
  return undefined
}
