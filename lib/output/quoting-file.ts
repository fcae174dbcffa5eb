// Reports and rejects quote a job's inputs, so only those who can read every input may read them.

import { constants, lstatSync, realpathSync, type Stats, statSync } from 'node:fs'
import { type FileHandle, open } from 'node:fs/promises'
import { dirname, isAbsolute } from 'node:path'
import { maybeYield } from '../base/pacing.js'
import { IS_WINDOWS } from '../base/platform.js'
import { isWithin } from '../storage/paths.js'

const OWNER = 0o700
const GROUP = 0o070
const EVERYONE = 0o777
const READ = 0o4
const ENTER = 0o1

/** Opens a file for writing, without emptying it, and removes each permission that any of `sources` lacks. */
export async function openQuotingFile(path: string, sources: readonly string[]): Promise<FileHandle> {
  // Windows has no such permissions, and cannot truncate a file that is open for appending.
  if (IS_WINDOWS) return open(path, constants.O_WRONLY | constants.O_CREAT)
  const file = await open(path, 'a')
  try {
    const stats = await file.stat()
    if (!stats.isFile()) return file
    const mode = stats.mode & (await allowedBy(sources, realpathSync.native(path), stats.gid))
    if (mode !== (stats.mode & EVERYONE)) await file.chmod(mode)
    return file
  } catch (error) {
    await file.close()
    throw error
  }
}

/** Empties a file that `openQuotingFile` gave, unless it is a pipe or device. */
export async function truncate(file: FileHandle): Promise<void> {
  if ((await file.stat()).isFile()) await file.truncate()
}

/** The permissions that a file at `path`, of this group, may have. */
async function allowedBy(sources: readonly string[], path: string, group: number): Promise<number> {
  const seen = new Set<string>()
  let allowed = EVERYONE
  for (const source of sources) {
    // Who else may read standard input, a file on a cluster, or one that has gone is not known.
    const own = isAbsolute(source) ? lstatSync(source, { throwIfNoEntry: false }) : undefined
    const stats = own?.isSymbolicLink() ? statSync(source, { throwIfNoEntry: false }) : own
    if (!stats || !(stats.isFile() || stats.isDirectory())) return OWNER
    allowed &= granted(stats, READ, group)
    // Folders that hold both the source and `path` restrict both, so they need no check.
    const isBesideEarlier = stats === own && seen.has(dirname(source))
    let folder = dirname(isBesideEarlier ? source : realpathSync.native(source))
    for (; !seen.has(folder) && !isWithin(path, folder); folder = dirname(folder)) {
      seen.add(folder)
      allowed &= granted(statSync(folder), ENTER, group)
    }
    await maybeYield()
  }
  return allowed
}

function granted({ mode, gid }: Stats, right: number, group: number): number {
  if (!(mode & (right << 3))) return OWNER
  if (mode & right) return EVERYONE
  return gid === group ? OWNER | GROUP : OWNER
}
