// Standard input and named pipes belong to the submitting process, which reads them for the workers.

import { constants, createReadStream, openSync, statSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Readable } from 'node:stream'
import { InputError, messageOf } from '../../errors.js'
import { STDIN_PATH } from '../../input/listing.js'
import type { InputFile } from '../../input/split.js'
import { noteGarbage } from '../../pacing.js'
import { printable } from '../../text.js'

function open({ path }: InputFile): Readable {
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
        const stream = open(file)
        input = { stream, chunks: stream[Symbol.asyncIterator]() }
        this.opened.set(file.path, input)
      }
      const { value } = await input.chunks.next()
      noteGarbage(value?.length ?? 0)
      return value
    } catch (cause) {
      throw new InputError(`${printable(file.name)}: cannot be read: ${printable(messageOf(cause))}`, {
        cause,
      })
    }
  }

  close(): void {
    for (const { stream } of this.opened.values()) stream.destroy()
  }
}
