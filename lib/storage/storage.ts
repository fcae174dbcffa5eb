// The one seam between a job and where its input and output live.
// Errors carry Node's codes (ENOENT, EEXIST, ENOTEMPTY, EACCES, ENOSPC…), whatever the store.

import type { ByteStream } from '../../codecs/codec.js'

/** Who may use a file or folder. A store knows users and groups by number or by name. */
export interface Access {
  /** As `chmod` takes it. */
  readonly mode: number
  readonly owner?: number | string
  readonly group: number | string
}

/** What a store knows about a path. Links are followed. */
export interface Entry {
  /** `stream` is a pipe, socket or device: it can be read once, from the start. */
  readonly kind: 'file' | 'folder' | 'stream'
  readonly size: number
  /** The same for every path to one file, and different once that file is replaced. */
  readonly identity: string
  /** When the content or its metadata last changed, in milliseconds since 1970. */
  readonly changedMs: number
  readonly access?: Access
}

/** A store of files. Paths are absolute, or URLs, with `/` between their parts. */
export interface Storage {
  /** Undefined if nothing is there. */
  stat(path: string): Promise<Entry | undefined>
  /** The names in a folder, in any order. */
  list(folder: string): Promise<string[]>
  /** The bytes `[start, end)`, or fewer if the file ends first. The reader may stop early. */
  read(path: string, start: number, end: number): ByteStream
  /** The same in one piece, for a short range. */
  readRange(path: string, start: number, end: number): Promise<Buffer>
  /** Makes a file that must not exist yet. Resolves once it is safely stored. */
  create(path: string, content: ByteStream | Iterable<Buffer>): Promise<void>
  /** Makes a folder and any missing parents. */
  makeFolder(path: string): Promise<void>
  /** Moves a file or folder in one step. Never replaces, or moves into, a folder that holds anything. */
  rename(from: string, to: string): Promise<void>
  /** Removes a file, or a folder and all that it holds, if it is there. */
  remove(path: string): Promise<void>
  /** For a store whose entries have `access`. Sets as much of it as this user may, and never gives more. */
  setAccess?(path: string, access: Access): Promise<void>
  /** Makes the names in a folder survive a power cut. */
  syncFolder(path: string): Promise<void>
  /** The one spelling of a path, links resolved, even if its last parts do not exist yet. */
  canonical(path: string): Promise<string>
}
