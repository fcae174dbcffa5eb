// A job's private folder in HDFS. It holds what containers must read and cannot get from the distributed
// cache: the manifests, and any input that was on the submitter's machine.

import { RiffleError, UsageError } from '../../base/errors.js'
import { message, option } from '../../base/message.js'
import type { Settings } from '../../base/settings.js'
import { readHadoopConfig } from '../../storage/hadoop-config.js'
import { hdfs, hdfsHome } from '../../storage/hdfs/hdfs.js'
import { ownerTag } from '../../storage/owner.js'
import { absolute, inside } from '../../storage/paths.js'
import { isAbandonedFolder } from '../../storage/private-folder.js'

/** The setting that says where staging folders go. */
const STAGING_SETTING = 'riffle.staging.dir'

/** Makes the folder, which the caller must remove. Removes those left by killed submitters on this machine. */
export async function makeStagingFolder(define: Settings['define']): Promise<string> {
  try {
    const given = define[STAGING_SETTING] ?? readHadoopConfig().get(STAGING_SETTING)
    const parent = given ? await hdfs.canonical(inHdfs(given)) : inside(await hdfsHome('hdfs:///'), '.riffle')
    const folder = inside(parent, `riffle-${ownerTag()}`)
    await hdfs.makeFolder(parent)
    await hdfs.makeFolder(folder, 0o700)
    for (const { name } of await hdfs.list(parent))
      if (isAbandonedFolder(name)) await hdfs.remove(inside(parent, name)).catch(() => {})
    return folder
  } catch (cause) {
    if (!(cause instanceof RiffleError)) throw cause
    const problem = message`${option('runner', 'yarn')} needs a folder in HDFS. ${cause.parts}`
    const advice = `To use another, give -D ${STAGING_SETTING}=hdfs:///PATH.`
    throw new UsageError(message`${problem}\n${advice}`, { cause })
  }
}

function inHdfs(path: string): string {
  return absolute(path.startsWith('/') ? `hdfs://${path}` : path)
}
