// The files of an output folder: what they are called, and how one is written.

import type { ByteStream, Codec } from '../../codecs/codec.js'
import { codecNamed, codecNames } from '../../codecs/registry.js'
import { codeOf, messageOf, RiffleError, UsageError } from '../base/errors.js'
import { asSentence, message, option } from '../base/message.js'
import { describe, printable } from '../base/text.js'
import { isDiskFull } from '../scratch/scratch.js'
import { storageFor } from '../storage/locate.js'
import { foldedName, splitPath } from '../storage/paths.js'
import { type Storage, sameButForCase } from '../storage/storage.js'
import { isDeviceName } from '../storage/windows.js'

/** Matches a part file or a named output. Its group is the extension, if there is one. */
export const TASK_FILE = /^(?:part|.+-[mr])-\d{5,}((?:\.\w+)*)$/s

/** Matches the name of a partition's folder. */
export const PARTITION_FOLDER = /^[^=]+=/

const MAX_NAME_BYTES = 200

/** `part-r-00007`, or the same for a named output. */
export function taskFileName(name: string, phase: 'map' | 'reduce', index: number): string {
  return `${name}-${phase[0]}-${String(index).padStart(5, '0')}`
}

/** The name that a task's file would have had, if the task's number were `index`. */
export function renumbered(name: string, index: number): string {
  return name.replace(/(?<=-)\d{5,}(?=(?:\.\w+)*$)/, String(index).padStart(5, '0'))
}

/** A named output's name as part of a file name. Escaped so that it cannot leave the folder, or be a hidden name. */
export function safeOutputName(name: unknown): string {
  if (typeof name !== 'string' || name === '' || !name.isWellFormed()) {
    throw new RiffleError(`${describe(name)} cannot name an output. Give a string that is not empty.`)
  }
  const escaped = (char: string) => Buffer.from(char).toString('hex').toUpperCase().replace(/../g, '%$&')
  let safe = name.replace(/^[_.-]|^p(?=art(-|$))|[^\p{L}\p{N}_.=@+-]/gu, escaped)
  if (isDeviceName(`${safe}-`)) safe = safe.replace(/^./, escaped)
  if (Buffer.byteLength(safe) <= MAX_NAME_BYTES) return safe
  throw new RiffleError(
    `${describe(name)} is too long to name an output: ${MAX_NAME_BYTES} bytes is the limit.`,
  )
}

/** A file's header, in Latin-1. The files of a series, such as `part-r`, must all have the same. */
export interface FileHeader {
  readonly series: string
  readonly header: string
}

/** The error for two files, or parts of one stream, that have different headers. */
export function differentHeaders(...headers: [Buffer, Buffer]): RiffleError {
  const [one, other] = headers.map((header) => describe(header.toString().trimEnd()))
  return new RiffleError(
    `The output's parts have different headers: ${one} and ${other}. Name the columns or types in the output format.`,
  )
}

/** A codec that can write. */
export type Compressor = Codec & Required<Pick<Codec, 'compress'>>

/** The codec that `--compress` names. */
export function compressorNamed(name: string, own: readonly Codec[] = []): Compressor {
  const codec = codecNamed(name, own)
  if (codec?.compress) return codec as Compressor
  const writers = codecNames(own).filter((known) => codecNamed(known, own)?.compress)
  throw new UsageError(
    message`${option('compress')} cannot be ${describe(name)}. It takes ${writers.join(', ')}.`,
  )
}

/** A failure of the store that holds the output, in words for the user. */
export function outputFailure(cause: unknown, folder: string): unknown {
  if (cause instanceof RiffleError) return cause
  return new RiffleError(asSentence(`Cannot write the output in ${printable(folder)}: ${problemOf(cause)}`), {
    cause,
  })
}

/** The same for output that goes to a stream, such as stdout. */
export function streamFailure(cause: unknown): RiffleError {
  return new RiffleError(asSentence(`Cannot write the output: ${problemOf(cause)}`), { cause })
}

function problemOf(cause: unknown): string {
  return isDiskFull(cause)
    ? 'the disk is full. Free some space, or write elsewhere'
    : printable(messageOf(cause))
}

/** Makes an output file, and its folder. Returns its size. */
export async function createOutputFile(path: string, content: ByteStream): Promise<number> {
  const { folder } = splitPath(path)
  const storage = await storageFor(path)
  let bytes = 0
  async function* counted() {
    for await (const chunk of content) {
      bytes += chunk.length
      yield chunk
    }
  }
  try {
    await storage.makeFolder(folder)
    await storage.create(path, counted())
  } catch (error) {
    const clash = codeOf(error) === 'EEXIST' && (await nameInOtherCase(storage, path))
    throw clash ? sameButForCase(clash) : outputFailure(error, folder)
  }
  return bytes
}

/** The name of a file, or of a partition above it, that the disk already holds in another letter case. */
async function nameInOtherCase(storage: Storage, path: string): Promise<string | undefined> {
  const { folder, name } = splitPath(path)
  const others = await storage.list(folder).catch(() => [])
  if (others.some((other) => other.name !== name && foldedName(other.name) === foldedName(name))) return name
  const parent = folder.slice(0, -1)
  return PARTITION_FOLDER.test(splitPath(parent).name) ? nameInOtherCase(storage, parent) : undefined
}
