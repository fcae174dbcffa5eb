// A job's private folder in HDFS. It holds what containers must read and cannot get from the distributed
// cache: the manifests, and any input that was on the submitter's machine.

import type { ByteStream } from '../../../codecs/codec.js'
import { RiffleError, UsageError } from '../../errors.js'
import type { InputFile } from '../../input/split.js'
import { assertOnlyGrown } from '../../input/stored-bytes.js'
import type { Settings } from '../../settings.js'
import { readHadoopConfig } from '../../storage/hadoop-config.js'
import { hdfs, hdfsHome, makeHdfsFolder } from '../../storage/hdfs.js'
import { localDisk } from '../../storage/local-disk.js'
import { absolute, inside, storageFor } from '../../storage/locate.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from '../../storage/owner.js'
import type { PlannedMap } from '../../task/plan.js'
import { StreamInputs } from '../local/stream-inputs.js'
import { mapAtOnce } from './at-once.js'

/** The setting that says where staging folders go. */
const STAGING_SETTING = 'riffle.staging.dir'

const STAGING_FOLDER = new RegExp(`^riffle-(${OWNER_TAG.source})$`)

/** It must be removed. */
export class Staging {
  private constructor(readonly folder: string) {}

  /** Makes the folder, and sweeps up after submitters on this machine that were killed. */
  static async create(define: Settings['define']): Promise<Staging> {
    try {
      const given = define[STAGING_SETTING] ?? readHadoopConfig().get(STAGING_SETTING)
      const parent = given
        ? await hdfs.canonical(inHdfs(given))
        : inside(await hdfsHome('hdfs:///'), '.riffle')
      const folder = inside(parent, `riffle-${ownerTag()}`)
      await hdfs.makeFolder(parent)
      await makeHdfsFolder(folder, 0o700)
      for (const name of await hdfs.list(parent)) {
        const tag = STAGING_FOLDER.exec(name)?.[1]
        if (tag && ownerHasEnded(tag)) await hdfs.remove(inside(parent, name)).catch(() => {})
      }
      return new Staging(folder)
    } catch (cause) {
      if (!(cause instanceof RiffleError)) throw cause
      const advice = `To use another, give -D ${STAGING_SETTING}=hdfs:///PATH.`
      throw new UsageError(`--runner yarn needs a folder in HDFS. ${cause.message}\n${advice}`, { cause })
    }
  }

  /** Makes a file, and returns its path. */
  async write(name: string, content: ByteStream | Iterable<Buffer>): Promise<string> {
    const path = inside(this.folder, name)
    await hdfs.create(path, content)
    return path
  }

  /** The same tasks, reading copies of the files that only this machine has. The copies keep their names. */
  async withInputsShared(maps: readonly PlannedMap[], signal: AbortSignal): Promise<PlannedMap[]> {
    const files = new Map(maps.flatMap(({ splits }) => splits.map(({ file }) => [file.path, file])))
    const copies = new Map<string, Partial<InputFile>>()
    const streams = new StreamInputs()
    const close = () => streams.close()
    signal.addEventListener('abort', close)
    try {
      await mapAtOnce([...files.values()], async (file, index) => {
        if ((await storageFor(file.path)) !== localDisk) return
        const content = file.isStream ? streams.bytes(file) : wholeOf(file)
        const copy = await fileAt(await this.write(`input-${index}`, until(signal, content)), file.name)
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

  /** Never fails: a later job removes what this cannot. */
  async remove(): Promise<void> {
    await hdfs.remove(this.folder).catch(() => {})
  }
}

/** A file in HDFS as an input, under a name of the caller's choice. */
export async function fileAt(path: string, name: string): Promise<InputFile> {
  const entry = await hdfs.stat(path)
  if (!entry) throw new RiffleError(`${path} was removed while the job ran.`)
  const { size, identity, changedMs } = entry
  return { name, path, isStream: false, size, identity, changedMs }
}

function inHdfs(path: string): string {
  return absolute(path.startsWith('/') ? `hdfs://${path}` : path)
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
