import fs from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { isMainThread } from 'node:worker_threads'
import { codeOf } from '../base/errors.js'
import { IS_WINDOWS } from '../base/platform.js'
import { inside, pathKey } from './paths.js'
import { makePrivateFolder, removePrivateFolderSync, sweepPrivateFolders } from './private-folder.js'
import { RenameCommit } from './rename-commit.js'
import {
  type FileInfo,
  type FileSystem,
  type FolderEntry,
  ignoreAbsence,
  modeForOtherGroup,
} from './storage.js'
import { assertCanBeNamed, renameWhenClosed } from './windows.js'

const CHUNK_BYTES = 256 << 10
/** Flushing as we go lets the disk work beside the job, instead of after it. */
const FLUSH_EVERY_BYTES = 32 << 20

let blockingBytes = isMainThread ? 0 : Infinity

const mayBlockFor = (bytes: number) => bytes <= blockingBytes

/** Has the main thread read ranges up to this size as a worker does. Call only in Riffle's own process. */
export function allowBlockingReads(bytes: number): void {
  blockingBytes = bytes
}

/** The bytes `[start, end)`, or fewer if the file ends first. */
function readFrom(fd: number, start: number, end: number): Buffer {
  const bytes = Buffer.allocUnsafe(end - start)
  for (let at = 0; at < bytes.length; ) {
    const length = fs.readSync(fd, bytes, at, bytes.length - at, start + at)
    if (length === 0) return bytes.subarray(0, at)
    at += length
  }
  return bytes
}

/** Only root may change a file's owner, and anyone else may choose only among their own groups. */
function tryChown(path: string, owner: number, group: number): boolean {
  try {
    fs.chownSync(path, owner, group)
    return true
  } catch (error) {
    if (['EPERM', 'EINVAL', 'ENOTSUP'].includes(codeOf(error) ?? '')) return false
    throw error
  }
}

function realPathOf(path: string): string {
  try {
    return fs.realpathSync.native(path)
  } catch (error) {
    // Windows cannot give the path of a file on some RAM disks and mounted drives.
    if (IS_WINDOWS && ['EISDIR', 'UNKNOWN'].includes(codeOf(error) ?? '')) return fs.realpathSync(path)
    throw error
  }
}

/** Some network and cloud drives number no files, and all of theirs would pass for one. */
export function identityOf(path: string, stats: fs.BigIntStats): string {
  const isNumbered = stats.ino !== 0n && BigInt.asIntN(64, stats.ino) !== -1n
  if (isNumbered) return `${stats.dev}:${stats.ino}`
  return pathKey(stats.isFile() || stats.isDirectory() ? realPathOf(path) : path)
}

/** A class, so that a long listing holds no closure for each entry. */
class LocalEntry implements FolderEntry {
  constructor(
    private readonly folder: string,
    readonly name: string,
  ) {}

  info(): Promise<FileInfo | undefined> {
    return localDisk.stat(inside(this.folder, this.name))
  }
}

/** This machine's file system. */
export const localDisk: FileSystem = {
  isLocal: true,
  hadoopCanWrite: false,
  get commitStrategy() {
    return new RenameCommit(localDisk)
  },

  async stat(path) {
    try {
      const stats = fs.statSync(path, { bigint: true })
      return {
        kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : 'stream',
        size: Number(stats.size),
        identity: identityOf(path, stats),
        changedMs: Math.max(Number(stats.ctimeNs), Number(stats.mtimeNs)) / 1e6,
        modifiedMs: Number(stats.mtimeNs) / 1e6,
        access: { mode: Number(stats.mode) & 0o7777, owner: Number(stats.uid), group: Number(stats.gid) },
      }
    } catch (error) {
      return ignoreAbsence(error)
    }
  },

  list: async (folder) => (await fs.promises.readdir(folder)).map((name) => new LocalEntry(folder, name)),

  // A worker reads synchronously: it has nothing else to do, and the thread pool costs more than a cached read.
  async *read(path, start, end) {
    if (start >= end) return
    if (!mayBlockFor(end - start))
      return yield* fs.createReadStream(path, { start, end: end - 1, highWaterMark: CHUNK_BYTES })
    const fd = fs.openSync(path, 'r')
    try {
      for (let at = start; at < end; at += CHUNK_BYTES) {
        const chunk = readFrom(fd, at, Math.min(end, at + CHUNK_BYTES))
        if (chunk.length > 0) yield chunk
        if (chunk.length < CHUNK_BYTES) return
      }
    } finally {
      fs.closeSync(fd)
    }
  },

  async readRange(path, start, end) {
    if (!mayBlockFor(end - start) || start >= end) return buffer(localDisk.read(path, start, end))
    const fd = fs.openSync(path, 'r')
    try {
      return readFrom(fd, start, end)
    } finally {
      fs.closeSync(fd)
    }
  },

  async create(path, content) {
    const file = await fs.promises.open(path, 'wx')
    try {
      let flushing = Promise.resolve()
      let unflushedBytes = 0
      for await (const chunk of content) {
        for (let at = 0; at < chunk.length; ) {
          at += isMainThread ? (await file.write(chunk, at)).bytesWritten : fs.writeSync(file.fd, chunk, at)
        }
        unflushedBytes += chunk.length
        if (unflushedBytes < FLUSH_EVERY_BYTES) continue
        unflushedBytes = 0
        flushing = flushing.then(() => file.datasync())
        flushing.catch(() => {}) // reported by the await below
      }
      await flushing
      await file.sync()
    } finally {
      await file.close()
    }
  },

  async makeFolder(path, mode) {
    await fs.promises.mkdir(path, { recursive: true, mode })
  },

  // Removed synchronously, since a failed `pipeline` does not wait for its streams to clean up.
  temporaryFolder(parent) {
    const path = makePrivateFolder(parent, (error) => error)
    void sweepPrivateFolders(parent)
    return { path, remove: async () => removePrivateFolderSync(path) }
  },

  rename: renameWhenClosed,

  // Node has no such rename, but a hard link never replaces. Some file systems have no hard links.
  renameNoReplace: (from, to) =>
    fs.promises.link(from, to).catch((error) => {
      if (codeOf(error) === 'EEXIST') throw error
      return renameWhenClosed(from, to)
    }),

  remove: (path) => fs.promises.rm(path, { recursive: true, force: true, maxRetries: 3 }),

  async setAccess(path, { mode, owner, group }) {
    const now = fs.statSync(path)
    const hasGroup = now.gid === group || tryChown(path, -1, Number(group))
    const wanted = hasGroup ? mode : modeForOtherGroup(mode)
    if (wanted !== (now.mode & 0o7777)) fs.chmodSync(path, wanted)
    if (owner !== undefined && owner !== now.uid) tryChown(path, Number(owner), -1)
  },

  async syncFolder(path) {
    if (IS_WINDOWS) return // where a folder cannot be flushed
    const folder = await fs.promises.open(path, 'r')
    try {
      await folder.sync()
    } finally {
      await folder.close()
    }
  },

  async canonical(path) {
    try {
      return realPathOf(path)
    } catch (error) {
      if (dirname(path) === path) return path // a drive or a share that is not there
      assertCanBeNamed(basename(path))
      ignoreAbsence(error)
      return join(await localDisk.canonical(dirname(path)), basename(path))
    }
  },
}
