// Where `write` sends its bytes: a file that appears only when it is complete, or the caller's own stream.

import { createWriteStream } from 'node:fs'
import type { Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { ByteStream } from '../../codecs/codec.js'
import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { outputFailure } from '../output/part-files.js'
import { finishShortWrites } from '../output/stdout.js'
import { storageFor } from '../storage/locate.js'
import { absolute, splitPath } from '../storage/paths.js'

/** Takes one stream of bytes. It must be committed or aborted. */
export interface Sink {
  receive(bytes: ByteStream): Promise<void>
  commit(): Promise<void>
  /** Does as much as it can synchronously. */
  abort(error: Error | null): Promise<void>
}

/** Ends the stream as `pipe` would, and destroys it on a failure, so that it cannot pass for complete. */
export function streamSink(stream: Writable): Sink {
  finishShortWrites(stream)
  const end = stream !== process.stdout && stream !== process.stderr
  const stopping = new AbortController()
  return {
    receive: (bytes) => pipeline(bytes, stream, { end, signal: stopping.signal }),
    commit: async () => {},
    async abort(error) {
      stopping.abort()
      if (end) stream.destroy(error ?? undefined)
    },
  }
}

/** Fails before anything is written if the file may not be replaced. */
export async function fileSink(given: string, overwrite: boolean): Promise<Sink> {
  const location = absolute(given)
  const storage = await storageFor(location)
  // A device or a pipe is written to, never replaced.
  if ((await storage.stat(location))?.kind === 'stream') return streamSink(createWriteStream(location))
  const path = await storage.canonical(location)
  function fail(error: unknown): never {
    throw outputFailure(error, splitPath(path).folder)
  }
  async function isReplacing(): Promise<boolean> {
    const existing = await storage.stat(path)
    if (existing?.kind === 'folder') throw new UsageError(`${printable(given)} is a folder. Name a file.`)
    if (existing && !overwrite)
      throw new UsageError(`${printable(given)} already exists. Name another, or pass { overwrite: true }.`)
    return existing !== undefined
  }
  await isReplacing()

  const staged = await storage.commitStrategy.stageFile({ path, overwrite, isReplacing }).catch(fail)
  return {
    receive: (bytes) => staged.write(bytes).catch(fail),
    commit: () => staged.commit().catch(fail),
    abort: () => staged.abort(),
  }
}
