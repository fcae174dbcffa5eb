// A temporary folder that only its user can enter, and that does not outlive its process for long.

import fs from 'node:fs'
import { join } from 'node:path'
import { scratchFailure } from '../scratch/scratch.js'
import { localDisk } from './local-disk.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from './owner.js'

const NAME = new RegExp(`^riffle-(${OWNER_TAG.source})$`)
const live = new Set<string>()

function removeLive(): void {
  for (const path of live) removePrivateFolderSync(path)
}

function forget(path: string): void {
  live.delete(path)
  if (live.size === 0) process.off('exit', removeLive)
}

/** Whether a name is that of a private folder, of this job or another. */
export function isPrivateFolder(name: string): boolean {
  return NAME.test(name)
}

/** Makes a private folder inside `tmp`, and returns its path. */
export function makePrivateFolder(tmp: string): string {
  const path = join(tmp, `riffle-${ownerTag()}`)
  try {
    fs.mkdirSync(tmp, { recursive: true })
    fs.mkdirSync(path, { mode: 0o700 })
  } catch (error) {
    throw scratchFailure(error, tmp)
  }
  if (live.size === 0) process.on('exit', removeLive)
  live.add(path)
  return path
}

/** Removes a private folder and all that it holds. */
export async function removePrivateFolder(path: string): Promise<void> {
  await localDisk.remove(path)
  forget(path)
}

/** The same, for a caller that cannot wait. Never fails: a later sweep removes what this cannot. */
export function removePrivateFolderSync(path: string): void {
  try {
    fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 })
    forget(path)
  } catch {}
}

/** Removes the private folders that this user's killed processes left in `tmp`. Never fails. */
export async function sweepPrivateFolders(tmp: string): Promise<void> {
  for (const name of await localDisk.list(tmp).catch(() => [])) {
    const tag = NAME.exec(name)?.[1]
    if (!tag || !ownerHasEnded(tag)) continue
    const path = join(tmp, name)
    const stats = await fs.promises.lstat(path).catch(() => undefined)
    if (stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid)) {
      await localDisk.remove(path).catch(() => {})
    }
  }
}
