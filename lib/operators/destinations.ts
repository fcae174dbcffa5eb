// Where `write` sends its bytes: a file that appears only when it is complete, or the caller's own stream.

import { chmodSync, createWriteStream, statSync } from 'node:fs'
import type { Writable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import type { ByteStream } from '../../codecs/codec.js'
import { RiffleError, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { createOutputFile, outputFailure } from '../output/part-files.js'
import { finishShortWrites } from '../output/stdout.js'
import { localDisk } from '../storage/local-disk.js'
import { absolute, inside, splitPath, storageFor } from '../storage/locate.js'
import { ownerTag } from '../storage/owner.js'
import { makePrivateFolder, removePrivateFolderSync, sweepPrivateFolders } from '../storage/private-folder.js'
import type { Storage } from '../storage/storage.js'

/** Takes one stream of bytes. It must be committed or aborted. */
export interface Destination {
  receive(bytes: ByteStream): Promise<void>
  commit(): Promise<void>
  /** Whatever it can do at once, it does before it returns. */
  abort(error: Error | null): Promise<void> | undefined
}

/** Ends the stream as `pipe` would, and destroys it on a failure, so that it cannot pass for complete. */
export function streamDestination(stream: Writable): Destination {
  finishShortWrites(stream)
  const end = stream !== process.stdout && stream !== process.stderr
  const stopping = new AbortController()
  return {
    receive: (bytes) => pipeline(bytes, stream, { end, signal: stopping.signal }),
    commit: async () => {},
    abort(error) {
      stopping.abort()
      if (end) stream.destroy(error ?? undefined)
      return undefined
    },
  }
}

/** Refuses at once a file that may not be replaced. */
export async function fileDestination(given: string, overwrite: boolean): Promise<Destination> {
  const storage = await storageFor(absolute(given))
  // A device or a pipe is written to, never replaced.
  if ((await storage.stat(absolute(given)))?.kind === 'stream')
    return streamDestination(createWriteStream(given))
  const path = await storage.canonical(absolute(given))
  const { folder, name } = splitPath(path)
  async function isReplacing(): Promise<boolean> {
    const entry = await storage.stat(path)
    if (entry?.kind === 'folder') throw new UsageError(`${printable(given)} is a folder. Name a file.`)
    if (entry && !overwrite)
      throw new UsageError(`${printable(given)} already exists. Name another, or pass { overwrite: true }.`)
    return entry !== undefined
  }
  await isReplacing()

  const stage = stageIn(storage, folder)
  const staged = inside(stage.path, name)
  return {
    async receive(bytes) {
      await createOutputFile(staged, bytes)
    },
    async commit() {
      try {
        // A file that was private stays so.
        if ((await isReplacing()) && storage === localDisk) chmodSync(staged, statSync(path).mode)
        await storage.rename(staged, path)
        await storage.syncFolder(folder)
      } catch (error) {
        throw outputFailure(error, folder)
      }
      await stage.remove()
    },
    abort: stage.remove,
  }
}

function stageIn(storage: Storage, folder: string): { path: string; remove(): Promise<void> | undefined } {
  if (storage !== localDisk) {
    const path = inside(folder, `_riffle-${ownerTag()}`)
    return { path, remove: () => storage.remove(path).catch(() => {}) }
  }
  try {
    const path = makePrivateFolder(folder)
    void sweepPrivateFolders(folder)
    return { path, remove: () => void removePrivateFolderSync(path) }
  } catch (error) {
    throw outputFailure(error instanceof RiffleError ? error.cause : error, folder)
  }
}
