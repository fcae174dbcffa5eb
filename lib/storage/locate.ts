// From a path or URL to the store that holds it.

import { resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { localDisk } from './local-disk.js'
import type { Storage } from './storage.js'

const SCHEME = /^([a-z][a-z\d+.-]+):\/\//i

const hdfs = async () => (await import('./hdfs.js')).hdfs
const stores = new Map([
  ['hdfs', hdfs],
  ['webhdfs', hdfs],
  ['swebhdfs', hdfs],
])

/** The store for a path that `absolute` returned. */
export async function storageFor(path: string): Promise<Storage> {
  const scheme = SCHEME.exec(path)?.[1]
  if (scheme === undefined) return localDisk
  const load = stores.get(scheme.toLowerCase())
  if (load) return load()
  throw new UsageError(
    `${printable(path)}: ${scheme}:// is not supported. Give a local path, hdfs:// or webhdfs://.`,
  )
}

/** A path as a Storage takes it: a URL as it is, anything else resolved from the working folder. */
export function absolute(path: string): string {
  if (path.startsWith('file://')) return fileURLToPath(path)
  return SCHEME.test(path) ? path.replace(/([^/:])\/+$/, '$1') : resolve(path)
}

/** A name inside a folder. Unlike `path.join`, this leaves a URL's slashes alone. */
export function inside(folder: string, name: string): string {
  return folder === '' || folder.endsWith('/') ? folder + name : `${folder}/${name}`
}

/** The folder that holds a path, with its final slash, and the path's last part. */
export function splitPath(path: string): { folder: string; name: string } {
  const cut = path.lastIndexOf('/') + 1
  return { folder: path.slice(0, cut), name: path.slice(cut) }
}

/** Whether a canonical path is `folder` or lies below it. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(inside(folder, ''))
}
