// Temporary files on a local disk. Synchronous, because `emit` and `values` must be able to block on them.

import fs from 'node:fs'
import { dirname, join } from 'node:path'
import { codeOf, messageOf, RiffleError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { printable } from '../base/text.js'
import { allocateFile, copyShared, type MemoryFiles } from './memory-files.js'

/** A temporary file does not hold what was written to it. */
export class CorruptScratchError extends RiffleError {
  constructor(readonly path: string) {
    super(
      message`${printable(path)}: this temporary file is damaged or missing. Check the disk, or use another ${option('tmp')}.`,
    )
  }
}

/** A failure of the disk under `folder`, in words for the user. */
export function scratchFailure(cause: unknown, folder: string): RiffleError {
  const problem = isDiskFull(cause) ? 'the disk is full' : printable(messageOf(cause))
  const advice = message`Free some space, or name another folder with ${option('tmp')}.`
  return new RiffleError(message`Cannot use temporary files in ${printable(folder)}: ${problem}. ${advice}`, {
    cause,
  })
}

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT', 'EFBIG'].includes(codeOf(error) ?? '')
}

/** The temporary files of one task attempt or stream operator. */
export class Scratch {
  /** The first failure. Job code may swallow the error, so check this before reporting success. */
  failure?: Error
  /** Called on every read and write: a sign that the work is alive. */
  onActivity = () => {}
  /** Files that can be read without the disk. */
  inMemory: MemoryFiles = new Map()
  /** Those of its own files that have stayed in memory. */
  readonly keptInMemory: MemoryFiles = new Map()
  private files = 0
  private readonly writing = new Set<{ readonly fd: number }>()

  /** `folder` is called when the first file is needed. File names start with `prefix`. */
  constructor(
    private readonly folder: () => string,
    private readonly prefix = 'scratch',
  ) {}

  create(): ScratchFile {
    return this.createAt(this.nextPath())
  }

  /** A new file that stays in memory unless it outgrows `roomBytes`. It cannot be read until it is closed. */
  createInMemory(roomBytes: number): ScratchFile {
    const path = this.nextPath()
    const memory = allocateFile(roomBytes)
    let length = 0
    let onDisk: ScratchFile | undefined
    return {
      path,
      append: (bytes) => {
        this.onActivity()
        if (!onDisk && length + bytes.length > roomBytes) {
          onDisk = this.createAt(path)
          onDisk.append(memory.subarray(0, length))
        }
        if (onDisk) onDisk.append(bytes)
        else copyShared(memory.subarray(length), bytes)
        length += bytes.length
      },
      read() {
        throw new Error('a file in memory cannot be read while it is written')
      },
      close: () => (onDisk ? onDisk.close() : void this.keptInMemory.set(path, memory.subarray(0, length))),
    }
  }

  private nextPath(): string {
    return this.pathOf(this.files++)
  }

  private pathOf(number: number): string {
    return join(this.folder(), `${this.prefix}-${number}`)
  }

  private createAt(path: string): ScratchFile {
    const file = { fd: this.guard(path, () => fs.openSync(path, 'wx+', 0o600)) }
    this.writing.add(file)
    // Work that is being stopped may still write, and by then the descriptor may be another file's.
    const fd = () => {
      if (this.writing.has(file)) return file.fd
      throw new Error('the file was closed')
    }
    return {
      path,
      append: (bytes) =>
        this.guard(path, () => {
          for (let at = 0; at < bytes.length; ) at += fs.writeSync(fd(), bytes, at)
        }),
      read: (into, position) => this.guard(path, () => readFully(fd(), path, into, position)),
      close: () => {
        if (this.writing.delete(file)) this.guard(path, () => fs.closeSync(file.fd))
      },
    }
  }

  /** Fills `into` from a closed file. It is opened for each read, so a merge of any width holds none open. */
  read(path: string, into: Buffer, position: number): void {
    const inMemory = this.inMemory.get(path)?.subarray(position, position + into.length)
    this.guard(path, () => (inMemory ? copyShared(into, inMemory) : readClosedFile(path, into, position)))
  }

  /** Removes a file. One that is still open can be used until it is closed. */
  remove(path: string): void {
    this.guard(path, () => fs.rmSync(path, { force: true }))
  }

  /** Closes the files that a failure left open. */
  close(): void {
    for (const { fd } of this.writing) fs.close(fd, () => {})
    this.writing.clear()
  }

  /** Closes and removes every file that it has made. */
  removeAll(): void {
    this.close()
    for (let number = 0; number < this.files; number++) this.remove(this.pathOf(number))
  }

  /** Remembers a failure, and returns it for throwing. */
  fail(error: Error): Error {
    this.failure ??= error
    return error
  }

  private guard<T>(path: string, operation: () => T): T {
    this.onActivity()
    try {
      return operation()
    } catch (error) {
      throw this.fail(error instanceof RiffleError ? error : scratchFailure(error, dirname(path)))
    }
  }
}

/** A temporary file that is being written. */
export interface ScratchFile {
  readonly path: string
  append(bytes: Uint8Array): void
  read(into: Buffer, position: number): void
  close(): void
}

function readClosedFile(path: string, into: Buffer, position: number): void {
  let fd: number | undefined
  try {
    fd = fs.openSync(path, 'r')
    readFully(fd, path, into, position)
  } catch (error) {
    throw codeOf(error) === 'ENOENT' ? new CorruptScratchError(path) : error
  } finally {
    if (fd !== undefined) fs.closeSync(fd)
  }
}

function readFully(fd: number, path: string, into: Buffer, position: number): void {
  for (let at = 0; at < into.length; ) {
    const length = fs.readSync(fd, into, at, into.length - at, position + at)
    if (length === 0) throw new CorruptScratchError(path)
    at += length
  }
}
