// From a path or URL to the store that holds it.

import { UsageError } from '../base/errors.js'
import { once } from '../base/once.js'
import { printable } from '../base/text.js'
import { localDisk } from './local-disk.js'
import { schemeOf } from './paths.js'
import type { Storage } from './storage.js'

/** The remote stores. Each is loaded when a path first names it. */
const STORES: readonly { schemes: string[]; load(): Promise<Storage> }[] = [
  { schemes: ['hdfs', 'webhdfs', 'swebhdfs'], load: once(async () => (await import('./hdfs/hdfs.js')).hdfs) },
  { schemes: ['s3'], load: once(async () => (await import('./s3/s3.js')).s3) },
]

/** The store for a path that `absolute` returned. */
export async function storageFor(path: string): Promise<Storage> {
  const scheme = schemeOf(path)
  if (scheme === undefined) return localDisk
  const store = STORES.find(({ schemes }) => schemes.includes(scheme.toLowerCase()))
  if (store) return store.load()
  const known = STORES.flatMap(({ schemes }) => schemes.map((name) => `${name}://`)).join(', ')
  throw new UsageError(
    `${printable(path)}: ${scheme}:// is not supported. Give a local path, or one of ${known}.`,
  )
}
