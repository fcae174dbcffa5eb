// A job's private folder in HDFS. It holds what containers must read and cannot get from the distributed
// cache: the manifests, and any input that was on the submitter's machine.

import type { ByteStream } from '../../../codecs/codec.js'
import { RiffleError, UsageError } from '../../base/errors.js'
import type { Settings } from '../../base/settings.js'
import { readHadoopConfig } from '../../storage/hadoop-config.js'
import { hdfs, hdfsHome, makeHdfsFolder } from '../../storage/hdfs.js'
import { absolute, inside } from '../../storage/locate.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from '../../storage/owner.js'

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

  /** Never fails: a later job removes what this cannot. */
  async remove(): Promise<void> {
    await hdfs.remove(this.folder).catch(() => {})
  }
}

function inHdfs(path: string): string {
  return absolute(path.startsWith('/') ? `hdfs://${path}` : path)
}
