// Inputs as containers can read them: every one is a file in HDFS.

import type { ByteStream } from '../../../codecs/codec.js'
import { mapConcurrent } from '../../base/concurrency.js'
import { RiffleError } from '../../base/errors.js'
import type { InputFile } from '../../input/split.js'
import { assertOnlyGrown } from '../../input/stored-bytes.js'
import { hdfs } from '../../storage/hdfs.js'
import { localDisk } from '../../storage/local-disk.js'
import { storageFor } from '../../storage/locate.js'
import type { PlannedMap } from '../../task/plan.js'
import { StreamInputs } from '../../workers/stream-inputs.js'
import type { Staging } from './staging.js'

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
    await mapConcurrent([...files.values()], 8, async (file, index) => {
      if ((await storageFor(file.path)) !== localDisk) return
      const content = file.isStream ? streams.bytes(file) : wholeOf(file)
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
  const entry = await hdfs.stat(path)
  if (!entry) throw new RiffleError(`${path} was removed while the job ran.`)
  const { size, identity, changedMs } = entry
  return { name, path, isStream: false, size, identity, changedMs }
}

async function* wholeOf(file: InputFile): ByteStream {
  yield* localDisk.read(file.path, 0, await assertOnlyGrown(file))
  await assertOnlyGrown(file)
}

/** The same bytes, until the job is killed. */
export async function* until(signal: AbortSignal, content: ByteStream): ByteStream {
  for await (const chunk of content) {
    signal.throwIfAborted()
    yield chunk
  }
}
