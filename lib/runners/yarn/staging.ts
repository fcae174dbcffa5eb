// A job's private folder in HDFS. It holds what containers must read and cannot get from the distributed
// cache: the manifests, and any input that was on the submitter's machine.

import type { ByteStream } from '../../../codecs/codec.js'
import { RiffleError, UsageError } from '../../base/errors.js'
import { message, option } from '../../base/message.js'
import type { Settings } from '../../base/settings.js'
import { readHadoopConfig } from '../../storage/hadoop-config.js'
import { hdfs, hdfsHome } from '../../storage/hdfs.js'
import { ownerTag } from '../../storage/owner.js'
import { absolute, inside } from '../../storage/paths.js'
import { isAbandonedFolder } from '../../storage/private-folder.js'

/** The setting that says where staging folders go. */
const STAGING_SETTING = 'riffle.staging.dir'

/** It must be removed. */
export class Staging {
  private constructor(readonly folder: string) {}

  /** Makes the folder, and removes those that killed submitters on this machine left. */
  static async create(define: Settings['define']): Promise<Staging> {
    try {
      const given = define[STAGING_SETTING] ?? readHadoopConfig().get(STAGING_SETTING)
      const parent = given
        ? await hdfs.canonical(inHdfs(given))
        : inside(await hdfsHome('hdfs:///'), '.riffle')
      const folder = inside(parent, `riffle-${ownerTag()}`)
      await hdfs.makeFolder(parent)
      await hdfs.makeFolder(folder, 0o700)
      for (const { name } of await hdfs.list(parent))
        if (isAbandonedFolder(name)) await hdfs.remove(inside(parent, name)).catch(() => {})
      return new Staging(folder)
    } catch (cause) {
      if (!(cause instanceof RiffleError)) throw cause
      const advice = `To use another, give -D ${STAGING_SETTING}=hdfs:///PATH.`
      throw new UsageError(
        message`${option('runner', 'yarn')} needs a folder in HDFS. ${cause.parts}\n${advice}`,
        { cause },
      )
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
