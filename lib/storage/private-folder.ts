// A temporary folder that only its user can enter, and that does not outlive its process for long.

import fs from 'node:fs'
import { join } from 'node:path'
import { scratchFailure } from '../scratch/scratch.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from './owner.js'

const NAME = new RegExp(`^riffle-(${OWNER_TAG.source})$`)
const REMOVE_ALL = { recursive: true, force: true, maxRetries: 3 }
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

/** Whether a name is that of a private folder whose process has ended. */
export function isAbandonedFolder(name: string): boolean {
  const tag = NAME.exec(name)?.[1]
  return tag !== undefined && ownerHasEnded(tag)
}

/** Makes a private folder inside `parent`, and returns its path. `explain` makes the error for a failure. */
export function makePrivateFolder(
  parent: string,
  explain: (error: unknown, parent: string) => unknown = scratchFailure,
): string {
  const path = join(parent, `riffle-${ownerTag()}`)
  try {
    fs.mkdirSync(parent, { recursive: true })
    fs.mkdirSync(path, { mode: 0o700 })
  } catch (error) {
    throw explain(error, parent)
  }
  if (live.size === 0) process.on('exit', removeLive)
  live.add(path)
  return path
}

export async function removePrivateFolder(path: string): Promise<void> {
  await fs.promises.rm(path, REMOVE_ALL)
  forget(path)
}

/** For a caller that cannot wait. Never fails: a later sweep removes what this cannot. */
export function removePrivateFolderSync(path: string): void {
  try {
    fs.rmSync(path, REMOVE_ALL)
    forget(path)
  } catch {}
}

/** Removes the private folders that this user's killed processes left in `tmp`. Never fails. */
export async function sweepPrivateFolders(tmp: string): Promise<void> {
  for (const name of await fs.promises.readdir(tmp).catch(() => [])) {
    if (!isAbandonedFolder(name)) continue
    const path = join(tmp, name)
    const stats = await fs.promises.lstat(path).catch(() => undefined)
    if (stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid)) {
      await fs.promises.rm(path, REMOVE_ALL).catch(() => {})
    }
  }
}
