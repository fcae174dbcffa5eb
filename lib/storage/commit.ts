// How a store makes output appear whole or not at all. What may be replaced is for the caller to decide.

import type { ByteStream } from '../../codecs/codec.js'
import { RiffleError } from '../base/errors.js'
import { printable } from '../base/text.js'

/** The empty file that says an output folder is whole. */
export const SUCCESS_FILE = '_SUCCESS'

/** On a store that cannot rename, the file that says an output folder is being committed. */
export const CLAIM_FILE = '_riffle-commit'

export interface CommitTarget {
  /** Canonical. */
  readonly path: string
  readonly overwrite: boolean
  /** Whether there is something at `path` to replace. Throws if it may not be replaced. */
  isReplacing(): Promise<boolean>
}

/** Output that readers cannot see yet. It must be committed or aborted. */
interface Staged {
  /** Calls `isReplacing` at the last moment. Throws `lostRace` if another writer still commits first. */
  commit(): Promise<void>
  /** Leaves the target as it was, unless it has been committed. Never fails, and may be called again. */
  abort(): Promise<void>
}

export interface StagedFile extends Staged {
  /** Call it once. */
  write(content: ByteStream | Iterable<Buffer>): Promise<void>
}

/** A job's output. Its `commit` adds `_SUCCESS`. */
export interface StagedFolder extends Staged {
  /** Nothing is written before this. It fails if the target cannot be written. */
  begin(): Promise<void>
  /** Where an attempt, in any process, may `create` files. Only with `mayRename` can `add` change their names. */
  attemptFolder(attemptId: string, mayRename?: boolean): string
  /** Makes an attempt's file a part of the output. */
  add(attemptId: string, name: string, finalName: string): Promise<void>
  /** Drops an attempt's files. */
  abortAttempt(attemptId: string): Promise<void>
}

export interface CommitStrategy {
  stageFile(target: CommitTarget): Promise<StagedFile>
  stageFolder(target: CommitTarget): StagedFolder
  /** Cleans up after jobs that were killed while they wrote this output folder. */
  recover(path: string): Promise<void>
}

export function lostRace(path: string): RiffleError {
  return new RiffleError(`${printable(path)} was written by something else while the job ran, and is kept.`)
}
