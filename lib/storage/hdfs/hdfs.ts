// HDFS as a Storage, through WebHDFS. Nothing about files is cached.

import { buffer } from 'node:stream/consumers'
import type { ByteStream } from '../../../codecs/codec.js'
import { messageOf, UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { ownerTag } from '../owner.js'
import { inside } from '../paths.js'
import { RenameCommit } from '../rename-commit.js'
import { type FileSystem, ignoreAbsence, modeForOtherGroup } from '../storage.js'
import { HdfsError } from './errors.js'
import { type Location, locationOf } from './location.js'
import { rename, renameNoReplace } from './rename.js'
import { Retries } from './retries.js'
import { infoOf, listStatus, statusOf } from './status.js'
import { ask, download, upload } from './webhdfs.js'

/** The store behind `hdfs://`, `webhdfs://` and `swebhdfs://` paths. */
export const hdfs: FileSystem = {
  isLocal: false,
  hadoopCanWrite: true,
  get commitStrategy() {
    return new RenameCommit(hdfs)
  },

  async stat(path) {
    const at = locationOf(path)
    const status = await statusOf(at).catch(ignoreAbsence)
    return status && infoOf(at, status)
  },

  async list(folder) {
    return (await listStatus(locationOf(folder))).map((status) => ({
      name: status.pathSuffix,
      async info() {
        const path = inside(folder, status.pathSuffix)
        // A listing describes a link itself, and not what it leads to.
        return status.type === 'SYMLINK' ? hdfs.stat(path) : infoOf(locationOf(path), status)
      },
    }))
  },

  async *read(path, start, end, identity) {
    if (start >= end) return
    const at = locationOf(path)
    if (identity !== undefined) return yield* streamRange(at, start, end, identity)
    const file = infoOf(at, await statusOf(at))
    if (file.kind === 'folder') throw new HdfsError(at, 'EISDIR', 'this is a folder, not a file.')
    yield* streamRange(at, start, Math.min(end, file.size), file.identity)
  },

  readRange: (...range) => buffer(hdfs.read(...range)),

  async create(path, content) {
    const at = locationOf(path)
    const flags = { overwrite: false, createparent: false, createflag: 'create,sync_block' }
    await upload(at, { op: 'CREATE', ...flags, ...permissions(at, 0o666) }, content)
  },

  async makeFolder(path, mode = 0o777) {
    const at = locationOf(path)
    const made = await ask<{ boolean: boolean }>(at, 'PUT', { op: 'MKDIRS', ...permissions(at, mode) })
    if (!made.boolean) throw new HdfsError(at, 'EIO', 'HDFS would not make this folder.')
  },

  temporaryFolder(parent) {
    const path = inside(parent, `_riffle-${ownerTag()}`)
    return { path, remove: () => hdfs.remove(path).catch(() => {}) }
  },

  rename: async (from, to) => rename(locationOf(from), locationOf(to)),

  renameNoReplace: async (from, to) => renameNoReplace(locationOf(from), locationOf(to)),

  async remove(path) {
    const at = locationOf(path)
    const query = { op: 'DELETE', recursive: true }
    const removed = await ask<{ boolean: boolean }>(at, 'DELETE', query).catch(ignoreAbsence)
    if (!removed?.boolean && (await hdfs.stat(path)))
      throw new HdfsError(at, 'EPERM', 'HDFS would not remove it.')
  },

  async setAccess(path, { mode, group }) {
    const at = locationOf(path)
    const hasGroup =
      (await statusOf(at)).group === group ||
      (await ask(at, 'PUT', { op: 'SETOWNER', group }).then(
        () => true,
        () => false,
      ))
    const wanted = hasGroup ? mode : modeForOtherGroup(mode)
    await ask(at, 'PUT', { op: 'SETPERMISSION', permission: wanted.toString(8) })
  },

  // The NameNode has synced its journal before it answers.
  async syncFolder() {},

  async canonical(path) {
    const at = locationOf(path)
    return at.namespace.root + at.path
  },
}

/** The user's home folder in the file system that holds `path`. */
export async function hdfsHome(path: string): Promise<string> {
  const root = { ...locationOf(path), path: '/' }
  return root.namespace.root + (await ask<{ Path: string }>(root, 'GET', { op: 'GETHOMEDIRECTORY' })).Path
}

/** Reads a range that the file is known to hold, so a body that ends early is resumed like one that breaks. */
async function* streamRange(at: Location, start: number, end: number, identity: string): ByteStream {
  const retries = new Retries(at)
  async function assertUnchanged(): Promise<void> {
    const now = infoOf(at, await statusOf(at))
    if (now.identity === identity && now.size >= end) return
    const how = now.identity === identity ? 'truncated' : 'replaced'
    throw new HdfsError(at, 'ESTALE', `the file was ${how} while it was being read. Run the job again.`)
  }
  for (let offset = start; offset < end; ) {
    const { body, dataNode } = await download(at, offset, end - offset, retries)
    const resumedAt = offset > start ? offset : undefined
    let reason = 'the data ended early'
    try {
      for await (const chunk of body as ByteStream) {
        // Checked after the first bytes have arrived, so that they cannot be from a later file.
        if (offset === resumedAt) await assertUnchanged()
        offset += chunk.length
        if (offset > end)
          throw new HdfsError(at, 'EIO', 'the server sent more than the range it was asked for.')
        retries.failures = 0
        yield chunk
      }
    } catch (error) {
      if (error instanceof HdfsError) throw error
      reason = messageOf(error)
    } finally {
      body.destroy()
    }
    if (offset === end) return
    await assertUnchanged() // or a healthy DataNode would be blamed for a file that has shrunk
    if (dataNode) await retries.blame(dataNode)
    const problem = `reading stopped at byte ${offset} of ${end} (${reason}). Check it with hdfs fsck.`
    await retries.pauseOrThrow(new HdfsError(at, 'EIO', problem))
  }
}

/** The umask is the client's to apply. Left alone, WebHDFS lets everyone read what we write. */
function permissions(at: Location, mode: number): Record<string, string> {
  const umask = at.namespace.config.get('fs.permissions.umask-mode') ?? '022'
  return { permission: (mode & allowedBy(umask)).toString(8), unmaskedpermission: mode.toString(8) }
}

/** A umask is octal, naming the bits to clear, or like `u=rwx,g=rx,o=`, naming those to keep. */
function allowedBy(umask: string): number {
  if (/^[0-7]{1,4}$/.test(umask)) return ~Number.parseInt(umask, 8)
  const bits = (letters: string, values: Record<string, number>) =>
    [...letters].reduce((all, letter) => all | values[letter], 0)
  return umask.split(',').reduce((allowed, clause) => {
    const [, who, what] = /^([ugoa]+)=([rwx]*)$/.exec(clause.trim()) ?? []
    if (!who)
      throw new UsageError(`fs.permissions.umask-mode is ${printable(umask)}. Write it in octal, as 027.`)
    return allowed | (bits(who, { u: 0o100, g: 0o10, o: 1, a: 0o111 }) * bits(what, { r: 4, w: 2, x: 1 }))
  }, 0)
}
