// Copies local files and pipes to HDFS, where containers can read them.

import type { ByteStream } from '../../../codecs/codec.js'
import { mapConcurrent } from '../../base/concurrency.js'
import { RiffleError } from '../../base/errors.js'
import { type InputFile, storedFileOf } from '../../input/split.js'
import { assertOnlyGrown } from '../../input/stored-bytes.js'
import { hdfs } from '../../storage/hdfs/hdfs.js'
import { storageFor } from '../../storage/locate.js'
import { inside } from '../../storage/paths.js'
import type { Storage } from '../../storage/storage.js'
import type { PlannedMap } from '../../task/plan.js'
import { StreamInputs } from '../../workers/stream-inputs.js'

/** Enough to hide the round trips to a NameNode. */
export const CONCURRENT_REQUESTS = 8

/** The same tasks, reading copies of the files that only this machine has. The copies keep their names. */
export async function uploadInputs(
  folder: string,
  maps: readonly PlannedMap[],
  signal: AbortSignal,
): Promise<PlannedMap[]> {
  const files = new Map(
    maps.flatMap(({ splits }) => splits.map(({ file }) => [file.path, storedFileOf(file)])),
  )
  const copies = new Map<string, Partial<InputFile>>()
  const streams = new StreamInputs()
  const close = () => streams.close()
  signal.addEventListener('abort', close)
  try {
    await mapConcurrent(files.values(), CONCURRENT_REQUESTS, async (file, index) => {
      const storage = await storageFor(file.path)
      if (!storage.isLocal) return
      const content = file.isStream ? streams.bytes(file) : contentOf(storage, file)
      const path = inside(folder, `input-${index}`)
      await hdfs.create(path, abortable(signal, content))
      const copy = await hdfsInputFile(path, file.name)
      const { identity, changedMs } = copy
      // A log that has grown keeps its planned size, so that tasks stop where they would on this machine.
      copies.set(file.path, file.isStream ? copy : { path, identity, changedMs })
    })
  } finally {
    signal.removeEventListener('abort', close)
    close()
  }
  return maps.map(({ input, weight, splits }) => {
    const uploaded = splits.map((split) => {
      const file = movedTo(copies.get(split.file.path), split.file)
      return { ...split, file, end: split.file.isStream ? file.size : split.end }
    })
    return { input, splits: uploaded, weight: Number.isFinite(weight) ? weight : uploaded[0].end }
  })
}

function movedTo(copy: Partial<InputFile> | undefined, file: InputFile): InputFile {
  if (!file.member) return { ...file, ...copy }
  const archive = movedTo(copy, file.member.archive)
  return { ...file, path: archive.path, member: { ...file.member, archive } }
}

/** A file in HDFS as an input, under a name of the caller's choice. */
export async function hdfsInputFile(path: string, name: string): Promise<InputFile> {
  const info = await hdfs.stat(path)
  if (!info) throw new RiffleError(`${path} was removed while the job ran.`)
  const { size, identity, changedMs } = info
  return { name, path, isStream: false, size, identity, changedMs }
}

async function* contentOf(storage: Storage, file: InputFile): ByteStream {
  yield* storage.read(file.path, 0, await assertOnlyGrown(file))
  await assertOnlyGrown(file)
}

/** The same bytes, until the job is killed. */
export async function* abortable(signal: AbortSignal, content: ByteStream): ByteStream {
  for await (const chunk of content) {
    signal.throwIfAborted()
    yield chunk
  }
}
