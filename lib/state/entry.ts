// What a state folder knows, as plain JSON.
//
// Invariant: an entry names everything that its output was made from, apart from the job itself. So it is valid
// for any file in which those things are the same, whatever that file is called and however it is stored.

import type { Counters } from '../base/metrics.js'
import { type InputFile, writtenMsOf } from '../input/split.js'
import type { Rejection } from '../input/split-reader.js'
import type { BlockFile } from '../scratch/blocks.js'
import type { Run } from '../shuffle/run.js'

/** The `end` of an extent that runs to the end of its file, however long that is. */
export const OPEN_END = Number.MAX_SAFE_INTEGER

/** One job's view of a state folder. */
export interface StateAccess {
  readonly folder: string
  /** The digest of the job's code, parameters, side files and options. */
  readonly jobKey: string
  /** The key of the content digests, in hex. */
  readonly secret: string
}

/** A file of one of the first step's inputs. */
export interface InputRef {
  readonly input: number
  readonly file: InputFile
  /** Present if `file` only stands for a group of these. */
  readonly members?: readonly InputFile[]
}

/** The decompressed bytes `[start, end)` of a file. */
export interface Extent {
  readonly start: number
  readonly end: number
}

/** Bytes that a format was given. */
export interface ReadRange extends Extent {
  readonly digest: string
  /** Whether it asked for more, and was told that the file ends here. */
  readonly sawEnd: boolean
}

/** A file in the state folder. Its `path` is only its name, so that the folder can be moved. */
export interface KeptFile {
  readonly path: string
  readonly bytes: number
  readonly crc: number
}

/** All that an extent's records depend on, apart from the job. */
export interface Dependencies {
  /** Empty if the output came from a pipe, a damaged or unfinished file or a group, or from code that used a hazard. */
  readonly evidence: readonly ReadRange[]
  readonly fileName?: string
  /** The times of change for which the records would be the same. */
  readonly changedMs?: readonly [fromMs: number, beforeMs: number]
  /** Set if the format asked for random access, which fails for a compressed file. */
  readonly isPlain?: boolean
}

/** The map output of one extent: the records that a split with the same bounds would own. */
export interface StateEntry extends Extent, Dependencies {
  readonly id: string
  readonly input: number
  /** Only for finding candidates: the digest of the file's first bytes, and its name when the entry was last used. */
  readonly fingerprint: string
  readonly lastName: string
  /** What job code had read by the end of the extent: the first `count` facts of a worker's log. */
  readonly reads?: { readonly log: string; readonly count: number }
  /** For a group with no damage: what each member held. Its `fingerprint` is the digest of their stamps. */
  readonly members?: readonly [codec: string | null, records: number, rejected: number, holeBytes: number][]

  readonly runs: readonly (Run & KeptFile)[]
  /** A map-only step's output, as `toRecords()` writes it. */
  readonly pairs?: BlockFile & KeptFile
  /** Named outputs, as they are to be written, with the `--compress` that they were written under. */
  readonly outputs: readonly (KeptFile & { readonly name: string })[]
  readonly compress?: string
  /** Their lines are counted from the extent's start. */
  readonly rejects?: BlockFile & KeptFile
  readonly firstRejections: readonly Rejection[]
  /** How many lines end within the extent. Counted only under `--skip-bad`. */
  readonly lines?: number
  readonly counters: Counters
  readonly keyTypes: readonly string[]
}

/** A file's codec, and the digest of its first decompressed bytes. */
export interface FileSignature {
  readonly codec: string | null
  readonly fingerprint: string
}

/** The entries that made up a file when it last had this stamp. */
export interface FileStamp extends FileSignature {
  readonly stamp: string
  readonly entries: readonly string[]
}

/**
 * All that is known of a file without reading it. The name is there because it can decide the codec. An object's
 * identity has its ETag, so it is the same object even if it has been stored again.
 */
export function stampOf(input: number, { name, identity, size, changedMs, isImmutable }: InputFile): string {
  return `${input} ${identity} ${size} ${isImmutable ? '' : changedMs} ${name}`
}

/** Whether a later run could tell that an entry is still valid. */
export function isReusable({ evidence, members }: StateEntry): boolean {
  return evidence.length > 0 || members !== undefined
}

export function filesOf({ runs, pairs, outputs, rejects }: StateEntry): KeptFile[] {
  return [runs, pairs ?? [], outputs, rejects ?? []].flat()
}

/** Whether a file's name, time and compression are as an entry needs them. */
export function metadataMatches({ fileName, changedMs, isPlain }: Dependencies, file: InputFile): boolean {
  if (fileName !== undefined && fileName !== file.name) return false
  if (isPlain !== undefined && isPlain !== file.isPlain) return false
  return !changedMs || (changedMs[0] <= writtenMsOf(file) && writtenMsOf(file) < changedMs[1])
}
