// The files of a state folder. Riffle touches only those whose names have this form:
//
//   riffle-data-HEX     a run, or another part of one entry's output
//   riffle-index-HEX    entries and stamps
//   riffle-lock-TAG     the job that is using the folder
//
// Nothing is flushed to disk. Whatever a power cut corrupts fails its checksum, and is computed again.

import { randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { codeOf, messageOf, RiffleError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { printable } from '../base/text.js'
import { isDiskFull } from '../scratch/scratch.js'
import { mayBeInUse } from '../storage/windows.js'
import type { KeptFile } from './entry.js'

/** Matches the name of a data or index file. Its group is the kind. */
export const OWN_FILE = /^riffle-(data|index)-[\da-f]{32}$/

const CHUNK_BYTES = 256 << 10
let chunk: Buffer | undefined

export function newId(): string {
  return randomUUID().replaceAll('-', '')
}

/** A failure of the disk under the state folder, in words for the user. */
export function stateFailure(cause: unknown, folder: string): RiffleError {
  if (cause instanceof RiffleError) return cause
  const isFile = codeOf(cause) === 'EEXIST' && (cause as NodeJS.ErrnoException).syscall === 'mkdir'
  const [problem, advice] = isDiskFull(cause)
    ? ['the disk is full', 'Free some space, or name']
    : [isFile ? 'it is a file' : printable(messageOf(cause)), 'Name']
  return new RiffleError(
    message`Cannot use the state folder ${printable(folder)}: ${problem}. ${advice} another folder with ${option('state')}.`,
    { cause },
  )
}

/** Moves a finished temporary file into the state folder. */
export function keepFile<F extends { path: string }>(
  folder: string,
  file: F,
  markAlive: () => void,
): F & KeptFile {
  const name = `riffle-data-${newId()}`
  const target = join(folder, name)
  try {
    const sums = checksumOf(file.path, markAlive)
    fs.chmodSync(file.path, 0o600)
    try {
      fs.renameSync(file.path, target)
    } catch (error) {
      if (codeOf(error) !== 'EXDEV' && !mayBeInUse(error)) throw error
      fs.copyFileSync(file.path, target, fs.constants.COPYFILE_EXCL)
      if (!mayBeInUse(error)) fs.rmSync(file.path) // otherwise it goes with the job's temporary folder
    }
    return { ...file, ...sums, path: name }
  } catch (error) {
    throw stateFailure(error, folder)
  }
}

/** Whether a file still holds what was kept in it. */
export function isIntact(folder: string, file: KeptFile, markAlive: () => void): boolean {
  try {
    const { bytes, crc } = checksumOf(join(folder, file.path), markAlive)
    return bytes === file.bytes && crc === file.crc
  } catch {
    return false // missing or unreadable, so it is computed again too
  }
}

/** A kept file with its whole path. */
export function located<F extends KeptFile>(folder: string, file: F): F {
  return { ...file, path: join(folder, file.path) }
}

function checksumOf(path: string, markAlive: () => void) {
  chunk ??= Buffer.allocUnsafe(CHUNK_BYTES)
  const sums = { bytes: 0, crc: 0 }
  const fd = fs.openSync(path, 'r')
  try {
    for (let length = fs.readSync(fd, chunk); length > 0; length = fs.readSync(fd, chunk)) {
      sums.bytes += length
      sums.crc = crc32(chunk.subarray(0, length), sums.crc)
      markAlive()
    }
  } finally {
    fs.closeSync(fd)
  }
  return sums
}
