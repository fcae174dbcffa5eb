// Inputs as containers can read them: local files and pipes are copied to HDFS.

import type { ByteStream } from '../../../codecs/codec.js'
import { mapConcurrent } from '../../base/concurrency.js'
import { RiffleError } from '../../base/errors.js'
import type { InputFile } from '../../input/split.js'
import { assertOnlyGrown } from '../../input/stored-bytes.js'
import { hdfs } from '../../storage/hdfs.js'
import { storageFor } from '../../storage/locate.js'
import type { Storage } from '../../storage/storage.js'
import type { PlannedMap } from '../../task/plan.js'
import { StreamInputs } from '../../workers/stream-inputs.js'
import type { Staging } from './staging.js'

/** Enough to hide the round trips to a NameNode. */
const CONCURRENT_UPLOADS = 8

/** The same tasks, reading copies of the files that only this machine has. The copies keep their names. */
export async function withInputsShared(
  staging: Staging,
  maps: readonly PlannedMap[],
  signal: AbortSignal,
): Promise<PlannedMap[]> {
  const files = new Map(maps.flatMap(({ splits }) => splits.map(({ file }) => [file.path, file])))
  const copies = new Map<string, Partial<InputFile>>()
  const streams = new StreamInputs()
  const close = () => streams.close()
  signal.addEventListener('abort', close)
  try {
    await mapConcurrent(files.values(), CONCURRENT_UPLOADS, async (file, index) => {
      const storage = await storageFor(file.path)
      if (!storage.isLocal) return
      const content = file.isStream ? streams.bytes(file) : contentOf(storage, file)
      const copy = await fileAt(await staging.write(`input-${index}`, until(signal, content)), file.name)
      const { path, identity, changedMs } = copy
      // A log that has grown keeps its planned size, so that tasks stop where they would on this machine.
      copies.set(file.path, file.isStream ? copy : { path, identity, changedMs })
    })
  } finally {
    signal.removeEventListener('abort', close)
    close()
  }
  return maps.map(({ input, weight, splits }) => {
    const shared = splits.map((split) => {
      const file = { ...split.file, ...copies.get(split.file.path) }
      return { ...split, file, end: split.file.isStream ? file.size : split.end }
    })
    return { input, splits: shared, weight: Number.isFinite(weight) ? weight : shared[0].end }
  })
}

/** A file in HDFS as an input, under a name of the caller's choice. */
export async function fileAt(path: string, name: string): Promise<InputFile> {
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
export async function* until(signal: AbortSignal, content: ByteStream): ByteStream {
  for await (const chunk of content) {
    signal.throwIfAborted()
    yield chunk
  }
}
