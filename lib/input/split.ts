// The plain JSON that tells a task what to read.

import { plural, printable } from '../base/text.js'
import type { FileInfo } from '../storage/storage.js'
import type { MemberPlace, PackedStream } from './archives/member.js'
import type { Following } from './pauses.js'

/** A file as it was when the job listed it. */
export interface InputFile {
  /** As the user would write it. */
  readonly name: string
  /** As a Storage takes it. A member of an archive has the archive's. */
  readonly path: string
  /** A pipe or standard input: of unknown size, and readable only once. */
  readonly isStream: boolean
  readonly size: number
  readonly identity: string
  readonly changedMs: number
  readonly modifiedMs?: number
  /** As in `FileInfo`. */
  readonly isImmutable?: boolean
  /** Set for a pipe whose results someone takes as they come. */
  readonly following?: Following
  /** CRC-32 of its first bytes, which tells a file that was rewritten from one that only grew. */
  readonly headCrc?: number
  /** Whether it is known to have no codec, which saves opening it once more. Planning sets it unless it is packed. */
  readonly isPlain?: boolean
  /** Set if it lies in an archive. Then its stored bytes are those that unpacking it would give. */
  readonly member?: MemberPlace & { readonly archive: InputFile }
}

export function inputFile(name: string, path: string, info: FileInfo): InputFile {
  const { kind, size, identity, changedMs, modifiedMs, isImmutable } = info
  if (isImmutable) return { name, path, isStream: false, size, identity, changedMs, isImmutable }
  return { name, path, isStream: kind === 'stream', size, identity, changedMs, modifiedMs }
}

/** The file that the store knows: this one, or the outermost archive that it lies in. */
export function storedFileOf(file: InputFile): InputFile {
  return file.member ? storedFileOf(file.member.archive) : file
}

/** If a member is packed: the outermost stream that must be made from its start to reach it. */
export function packedStreamOf({ member }: InputFile): PackedStream | undefined {
  return member && (packedStreamOf(member.archive) ?? member.stream)
}

/** The time that formats are given for a file: when its content was written, and not when it was moved or unpacked. */
export function writtenMsOf({ changedMs, modifiedMs }: InputFile): number {
  return modifiedMs ?? changedMs
}

/** The stored bytes `[start, end)` of a file. */
export interface Split {
  readonly file: InputFile
  readonly start: number
  readonly end: number
}

export function wholeFile(file: InputFile): Split {
  return { file, start: 0, end: file.size }
}

/** A split that stands for bytes in scratch, which its reader must be given through `openStream`. */
export function scratchSplit(name: string): Split {
  return wholeFile({ name, path: name, isStream: true, isPlain: true, size: 0, identity: name, changedMs: 0 })
}

/** What a map task reads, in words. */
export function describeSplits([first, ...others]: readonly Split[]): string {
  const name = printable(first.file.name)
  if (others.length > 0) return `${name} and ${plural(others.length, 'more split')}`
  return first.start > 0 || first.end < first.file.size
    ? `${name}, bytes ${first.start} to ${first.end}`
    : name
}

/** What was read from one file, or from one split of it. */
export interface FileAccount {
  file: string
  /** Null for a file that is not compressed. */
  codec: string | null
  /** As stored. */
  bytes: number
  records: number
  rejected: number
  /** NUL bytes that were skipped at the start. */
  holeBytes: number
  /** The length of a half-written last record that was left out, because the file is still being written. */
  unfinishedBytes?: number
  /** Why the rest of the file was lost, under `salvage`. */
  damage?: string
}

/** The account of a split before any of it is read. */
export function newAccount({ file }: Split): FileAccount {
  return { file: file.name, codec: null, bytes: 0, records: 0, rejected: 0, holeBytes: 0 }
}
