// Standard input and named pipes belong to the submitting process, which reads them for the workers.

import { constants, createReadStream, openSync, statSync } from 'node:fs'
import { Socket } from 'node:net'
import { Readable } from 'node:stream'
import type { ByteStream } from '../../codecs/codec.js'
import { InputError, messageOf } from '../base/errors.js'
import { countGarbage } from '../base/gc.js'
import { printable } from '../base/text.js'
import { STDIN_PATH } from '../input/listing.js'
import type { InputFile } from '../input/split.js'

/** By path: streams whose start has been read, as a query does to recognise a format, before any job opens them. */
const peeked = new Map<string, AsyncIterable<Buffer>>()

/** Makes the next `openStream` of this file read `bytes`, which must begin at the stream's start. */
export function putBackStream({ path }: InputFile, bytes: AsyncIterable<Buffer>): void {
  peeked.set(path, bytes)
}

/** Opens standard input or a pipe. */
export function openStream({ path }: InputFile): Readable {
  const bytes = peeked.get(path)
  if (bytes && peeked.delete(path)) return Readable.from(bytes, { highWaterMark: 1 })
  if (path === STDIN_PATH || path === '/dev/stdin') return process.stdin
  if (!statSync(path).isFIFO()) return createReadStream(path)
  // A file stream would block a thread on a silent pipe, and the process could not exit.
  return new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), writable: false })
}

/** The streams that one job has opened. */
export class StreamInputs {
  private readonly opened = new Map<string, { stream: Readable; chunks: AsyncIterator<Buffer> }>()

  /** The next chunk of a stream, or undefined at its end. */
  async read(file: InputFile): Promise<Buffer | undefined> {
    try {
      let input = this.opened.get(file.path)
      if (!input) {
        const stream = openStream(file)
        input = { stream, chunks: stream[Symbol.asyncIterator]() }
        this.opened.set(file.path, input)
      }
      const { value } = await input.chunks.next()
      countGarbage(value?.length ?? 0)
      return value
    } catch (cause) {
      throw new InputError(`${printable(file.name)}: cannot be read: ${printable(messageOf(cause))}`, {
        cause,
      })
    }
  }

  /** All that is left of a stream. */
  async *bytes(file: InputFile): ByteStream {
    for (let chunk = await this.read(file); chunk; chunk = await this.read(file)) yield chunk
  }

  close(): void {
    for (const { stream } of this.opened.values()) stream.destroy()
  }
}
