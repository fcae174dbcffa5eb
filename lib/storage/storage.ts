// The interface between a job and the stores that hold its input and output.
// Errors carry Node's codes (ENOENT, EEXIST, ENOTEMPTY, EACCES, ENOSPC…), whatever the store.

import type { ByteStream } from '../../codecs/codec.js'
import { codeOf, RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { CommitStrategy } from './commit.js'

/** Who may use a file or folder. A store knows users and groups by number or by name. */
export interface Access {
  /** As `chmod` takes it. */
  readonly mode: number
  readonly owner?: number | string
  readonly group: number | string
}

/** What a store knows about a path. Links are followed. */
export interface FileInfo {
  /** `stream` is a pipe, socket or device: it can be read once, from the start. */
  readonly kind: 'file' | 'folder' | 'stream'
  readonly size: number
  /** The same for every path to one file, and different once that file is replaced. */
  readonly identity: string
  /** When the content or its metadata last changed, in milliseconds since 1970. */
  readonly changedMs: number
  /** When the content was last written, if the store keeps that apart. A copy or an archive may preserve it. */
  readonly modifiedMs?: number
  readonly access?: Access
  /** Set for an object, which can be replaced but never changed. Reading it under its old identity then fails. */
  readonly isImmutable?: boolean
}

/** One child of a folder. */
export interface FolderEntry {
  readonly name: string
  /**
   * A remote store answers from the listing, with no request. The local disk lists only names, so it calls `stat`,
   * and only for the entries that are wanted. Undefined for a broken link, or a file that has gone since.
   */
  info(): Promise<FileInfo | undefined>
}

/** A store of files. Paths are URLs, or absolute and as `node:path` writes them. */
export interface Storage {
  /** Whether any program on this machine can open its paths, and no other machine can. */
  readonly isLocal: boolean
  /** Whether a YARN job can have Hadoop write in a staged folder, so that its output needs no copying. */
  readonly hadoopCanWrite: boolean
  readonly commitStrategy: CommitStrategy

  /** Undefined if nothing is there. */
  stat(path: string): Promise<FileInfo | undefined>
  /** A folder's children, in any order. */
  list(folder: string): Promise<FolderEntry[]>
  /**
   * The bytes `[start, end)`, or fewer if the file ends first. The reader may stop early.
   * A caller that has seen the file hold this range gives its `identity`, and the store need not look it up again.
   */
  read(path: string, start: number, end: number, identity?: string): ByteStream
  /** The same in one piece, for a short range. */
  readRange(path: string, start: number, end: number, identity?: string): Promise<Buffer>
  /** Makes a file that must not exist yet. Resolves once it is safely stored. */
  create(path: string, content: ByteStream | Iterable<Buffer>): Promise<void>
  /** Makes a folder and any missing parents. `mode` is as `mkdir` takes it. */
  makeFolder(path: string, mode?: number): Promise<void>
  /** The canonical form of a path, links resolved, even if its last parts do not exist yet. */
  canonical(path: string): Promise<string>
}

/** A store with real folders and an atomic rename, which can therefore commit by renaming. */
export interface FileSystem extends Storage {
  /** Moves a file or folder in one step. Never replaces, or moves into, a folder that holds anything. */
  rename(from: string, to: string): Promise<void>
  /** Moves a file, or fails with EEXIST if `to` exists. It may leave the file at `from` as well. */
  renameNoReplace(from: string, to: string): Promise<void>
  /** Removes a file, or a folder and all that it holds, if it is there. */
  remove(path: string): Promise<void>
  /** Sets as much of `access` as this user may, and never gives more. */
  setAccess(path: string, access: Access): Promise<void>
  /** Makes the names in a folder survive a power cut. */
  syncFolder(path: string): Promise<void>
  /** A new folder in `parent` that input listings skip. It may not exist until `makeFolder`. `remove` never fails. */
  temporaryFolder(parent: string): { readonly path: string; remove(): Promise<void> }
}

/** An object, or a folder, whose path then ends in a slash. */
export interface ListedObject {
  readonly path: string
  readonly info: FileInfo
}

/** A store whose folders are only the starts of its objects' names. */
export interface ObjectStore extends Storage {
  /** All whose paths begin with `start`, in any order. Unless it `isDeep`, a folder stands for all that it holds. */
  listFrom(start: string, isDeep: boolean): AsyncIterable<ListedObject>
  /** One request. False too if this user may not ask. */
  hasObject(path: string): Promise<boolean>
}

export function isObjectStore(storage: Storage): storage is ObjectStore {
  return 'listFrom' in storage
}

/** For `catch`: gives undefined if nothing is at the path, and throws any other error again. */
export function ignoreAbsence(error: unknown): undefined {
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
  throw error
}

/** The error for an output file or folder that a disk cannot tell from another. */
export function sameButForCase(name: string): RiffleError {
  return new RiffleError(
    `This disk takes ${describe(name)} for another output, whose name differs only in letter case. Name them apart.`,
  )
}

/** The mode for a file that could not be given its group: the group that it has gets no more than everyone does. */
export function modeForOtherGroup(mode: number): number {
  return mode & (~0o070 | (mode << 3))
}
