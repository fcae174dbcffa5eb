// HDFS as a Storage, through WebHDFS. Nothing about files is cached.

import { buffer } from 'node:stream/consumers'
import type { ByteStream } from '../../codecs/codec.js'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { type Location, locate } from './hdfs-location.js'
import { rename } from './hdfs-rename.js'
import { ignoreAbsence, namesIn, statusOf } from './hdfs-status.js'
import type { Storage } from './storage.js'
import { ask, download, upload } from './webhdfs.js'
import { HdfsError } from './webhdfs-errors.js'
import { Retries } from './webhdfs-retries.js'

/** The store behind `hdfs://`, `webhdfs://` and `swebhdfs://` paths. */
export const hdfs: Storage = {
  async stat(path) {
    const at = locate(path)
    const status = await statusOf(at).catch(ignoreAbsence)
    if (!status) return undefined
    return {
      kind: status.type === 'DIRECTORY' ? 'folder' : 'file',
      size: status.length,
      identity: `${at.namespace.root}:${status.fileId || `${at.path}:${status.modificationTime}`}`,
      changedMs: status.modificationTime,
      ...(status.permission && {
        access: { mode: Number.parseInt(status.permission, 8), group: status.group },
      }),
    }
  },

  list: async (folder) => namesIn(locate(folder)),

  async *read(path, start, end) {
    if (start < end) yield* streamRange(locate(path), start, end)
  },

  readRange: (path, start, end) => buffer(hdfs.read(path, start, end)),

  async create(path, content) {
    const at = locate(path)
    const flags = { overwrite: false, createparent: false, createflag: 'create,sync_block' }
    await upload(at, { op: 'CREATE', ...flags, ...permissions(at, 0o666) }, content)
  },

  makeFolder: (path) => makeHdfsFolder(path, 0o777),

  rename: async (from, to) => rename(locate(from), locate(to)),

  async remove(path) {
    const at = locate(path)
    const query = { op: 'DELETE', recursive: true }
    const removed = await ask<{ boolean: boolean }>(at, 'DELETE', query).catch(ignoreAbsence)
    if (!removed?.boolean && (await hdfs.stat(path)))
      throw new HdfsError(at, 'EPERM', 'HDFS would not remove it.')
  },

  async setAccess(path, { mode, group }) {
    const at = locate(path)
    const hasGroup =
      (await statusOf(at)).group === group ||
      (await ask(at, 'PUT', { op: 'SETOWNER', group }).then(
        () => true,
        () => false,
      ))
    // Another group gets no more than everyone does.
    const wanted = hasGroup ? mode : mode & (~0o070 | (mode << 3))
    await ask(at, 'PUT', { op: 'SETPERMISSION', permission: wanted.toString(8) })
  },

  // The NameNode has synced its journal before it answers.
  async syncFolder() {},

  async canonical(path) {
    const at = locate(path)
    return at.namespace.root + at.path
  },
}

/** Makes a folder with this mode, less the umask, and any missing parents. */
export async function makeHdfsFolder(path: string, mode: number): Promise<void> {
  const at = locate(path)
  const made = await ask<{ boolean: boolean }>(at, 'PUT', { op: 'MKDIRS', ...permissions(at, mode) })
  if (!made.boolean) throw new HdfsError(at, 'EIO', 'HDFS would not make this folder.')
}

/** The user's home folder in the file system that holds `path`. */
export async function hdfsHome(path: string): Promise<string> {
  const root = { ...locate(path), path: '/' }
  return root.namespace.root + (await ask<{ Path: string }>(root, 'GET', { op: 'GETHOMEDIRECTORY' })).Path
}

/** The file's size says how many bytes are due, so a body that ends early is resumed like one that breaks. */
async function* streamRange(at: Location, start: number, end: number): ByteStream {
  const file = await statusOf(at)
  if (file.type === 'DIRECTORY') throw new HdfsError(at, 'EISDIR', 'this is a folder, not a file.')
  const stop = Math.min(end, file.length)
  const retries = new Retries(at)
  for (let offset = start; offset < stop; ) {
    const { body, dataNode } = await download(at, offset, stop - offset, retries)
    const resumedAt = offset > start ? offset : undefined
    let reason = 'the data ended early'
    try {
      for await (const chunk of body as ByteStream) {
        // Checked with the first bytes in hand, so that they cannot be from a later file.
        if (offset === resumedAt && (await statusOf(at)).fileId !== file.fileId) {
          throw new HdfsError(
            at,
            'ESTALE',
            'the file was replaced while it was being read. Run the job again.',
          )
        }
        offset += chunk.length
        if (offset > stop)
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
    if (offset === stop) return
    if (dataNode) await retries.blame(dataNode)
    const problem = `reading stopped at byte ${offset} of ${file.length} (${reason}). Check it with hdfs fsck.`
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
