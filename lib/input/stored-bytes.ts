// A file's bytes as the job planned them, although a log may be written to or rotated meanwhile.

import { crc32 } from 'node:zlib'
import { type ByteStream, HEAD_BYTES } from '../../codecs/codec.js'
import { CHUNK_BYTES } from '../../codecs/flow.js'
import { codeOf, InputError, messageOf } from '../base/errors.js'
import { describe, printable } from '../base/text.js'
import { storageFor } from '../storage/locate.js'
import type { FileInfo } from '../storage/storage.js'
import { pieceOf } from './archives/cursors.js'
import { type StoredArchive, unpacked } from './archives/unpacking.js'
import { fetchedRange, forget } from './fetched-objects.js'
import { DamageError, FormatError } from './format.js'
import { headOf } from './peek.js'
import { type InputFile, storedFileOf } from './split.js'

type Member = NonNullable<InputFile['member']>

/** How far past its likely end a read goes at first: enough to finish nearly any record. */
const OVERRUN_BYTES = 64 << 10

// These two are not FormatErrors: they say nothing about the file's content, so `salvage` must not hide them.
function changed(file: InputFile, how: string): InputError {
  return new InputError(
    `${printable(file.name)}: the file was ${how} while the job ran. Run the job again, or on a copy that does not change.`,
  )
}

function unreadable(file: InputFile, cause: unknown): InputError {
  const name = printable(file.name)
  // A remote store's errors begin with the URL.
  const problem = printable(messageOf(cause)).replace(`${name}: `, '')
  return new InputError(`${name}: cannot be read: ${problem}`, { cause })
}

/** If the read failed because the file has changed, reports that instead. */
async function failRead(file: InputFile, cause: unknown): Promise<never> {
  forget(file.identity)
  if (file.isImmutable && codeOf(cause) === 'ESTALE') throw changed(file, 'replaced')
  if (file.isImmutable && codeOf(cause) === 'ENOENT') throw changed(file, 'removed')
  await assertOnlyGrown({ ...file, headCrc: undefined })
  throw unreadable(file, cause)
}

/** A short range, which must lie within the file's planned size. */
async function storedRange(file: InputFile, start: number, end: number, readsOn = false): Promise<Buffer> {
  const { member } = file
  if (member?.stream) return headOf(memberBytes(member, start, end), end - start)
  if (member) return storedRange(member.archive, member.offset + start, member.offset + end, true)
  try {
    const held = file.isImmutable && fetchedRange(file, start, end, readsOn)
    if (held) return Buffer.from(await held)
    const bytes = await (await storageFor(file.path)).readRange(file.path, start, end, file.identity)
    if (bytes.length < end - start) throw new Error('it is shorter than when it was listed')
    return bytes
  } catch (cause) {
    return failRead(file, cause)
  }
}

/** `length` bytes from `offset`, or fewer if the file, as it was listed, ends first. `readsOn` if what follows is next. */
export async function readAt(
  file: InputFile,
  offset: number,
  length: number,
  readsOn = false,
): Promise<Buffer> {
  // A format usually takes these from the file, so wrong ones are the file's fault.
  if (![offset, length].every((count) => Number.isSafeInteger(count) && count >= 0))
    throw new FormatError(`the format asked for ${describe(length)} bytes at offset ${describe(offset)}.`)
  const end = Math.min(file.size, offset + length)
  return offset < end ? storedRange(file, offset, end, readsOn) : Buffer.alloc(0)
}

/** A file's first bytes, as stored. */
export function storedHead(file: InputFile): Promise<Buffer> {
  return storedRange(file, 0, Math.min(file.size, HEAD_BYTES))
}

/** A file that is an archive, as its readers take it. */
export function storedArchive(file: InputFile): StoredArchive {
  return { size: file.size, readAt: (offset, length) => readAt(file, offset, length, true) }
}

/** Throws if an archive has been touched. What was listed in one that has only grown may have been replaced. */
export async function assertUnchanged(archive: InputFile): Promise<void> {
  const file = storedFileOf(archive)
  if (file.isImmutable) return
  const now = await statAgain(file)
  if (now.size !== file.size || now.changedMs !== file.changedMs) throw changed(file, 'changed')
}

/** Throws unless the file still begins with the bytes that were planned. Returns its size now. */
export async function assertOnlyGrown(file: InputFile): Promise<number> {
  if (file.member) return assertUnchanged(file).then(() => file.size)
  if (file.isImmutable) return file.size // each read has checked it
  const now = await statAgain(file)
  const touched = now.changedMs !== file.changedMs && file.headCrc !== undefined
  if (touched && crc32(await storedHead(file)) !== file.headCrc) throw changed(file, 'rewritten')
  return now.size
}

async function statAgain(file: InputFile): Promise<FileInfo> {
  const now = await (await storageFor(file.path)).stat(file.path).catch((cause) => {
    throw unreadable(file, cause)
  })
  if (!now) throw changed(file, 'removed')
  if (now.identity !== file.identity) throw changed(file, 'replaced')
  if (now.size < file.size) throw changed(file, 'truncated')
  return now
}

/**
 * From `start` to the file's planned end. If that falls inside a record which has been finished since,
 * reading goes on through the `delimiter` that ends it.
 *
 * The store is asked for little more than `[start, likelyEnd)`, and then for growing ranges if the caller reads on.
 */
export async function* storedBytes(
  file: InputFile,
  start: number,
  delimiter?: Buffer,
  onRead?: (bytes: number) => void,
  likelyEnd = file.size,
): ByteStream {
  const { member } = file
  let at = start
  let last: Buffer | undefined
  for (let overrun = OVERRUN_BYTES; at < file.size; overrun *= 8) {
    const end = Math.min(file.size, Math.max(at, likelyEnd) + overrun)
    for await (last of rangeOf(file, at, end)) {
      at += last.length
      onRead?.(last.length)
      yield last
    }
    if (at < end) throw changed(file, 'truncated')
  }
  if (member?.fault) throw new (member.fault.isDamage ? DamageError : FormatError)(member.fault.problem)
  if (delimiter && file.size > 0 && !last?.subarray(-delimiter.length).equals(delimiter))
    yield* restOfRecord(file, at, delimiter)
}

function rangeOf(file: InputFile, start: number, end: number, readsOn = false): ByteStream {
  return file.member ? memberBytes(file.member, start, end) : fileBytes(file, start, end, readsOn)
}

async function* fileBytes(file: InputFile, start: number, end: number, readsOn: boolean): ByteStream {
  const storage = await storageFor(file.path)
  try {
    const held = file.isImmutable && (await fetchedRange(file, start, end, readsOn))
    if (!held) return yield* storage.read(file.path, start, end, file.identity)
    for (let at = 0; at < held.length; at += CHUNK_BYTES)
      yield Buffer.from(held.subarray(at, at + CHUNK_BYTES))
  } catch (cause) {
    await failRead(file, cause)
  }
}

async function* memberBytes({ archive, offset, stream }: Member, start: number, end: number): ByteStream {
  if (!stream) return yield* rangeOf(archive, offset + start, offset + end, true)
  const open = () => unpacked(storedArchive(archive), stream)
  for (let at = start; at < end; ) {
    const piece = (await pieceOf(stream, offset + at, open)).subarray(0, end - at)
    at += piece.length
    yield piece
  }
}

async function* restOfRecord(file: InputFile, at: number, delimiter: Buffer): ByteStream {
  const size = await assertOnlyGrown(file)
  if (size === file.size) return
  let recent = await storedRange(file, Math.max(0, at - delimiter.length), at)
  if (recent.equals(delimiter)) return
  for await (const chunk of storedBytes({ ...file, size }, at)) {
    const window = Buffer.concat([recent, chunk])
    const found = window.indexOf(delimiter)
    yield window.subarray(recent.length, found < 0 ? undefined : found + delimiter.length)
    if (found >= 0) return
    recent = window.subarray(-delimiter.length)
  }
}
