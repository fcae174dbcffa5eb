// What a NameNode says about a path, and about the names in a folder.

import { codeOf } from '../base/errors.js'
import type { Location, Namespace } from './hdfs-location.js'
import { ask } from './webhdfs.js'
import { HdfsError } from './webhdfs-errors.js'

/** WebHDFS's description of a file or folder. */
export interface FileStatus {
  readonly type: 'FILE' | 'DIRECTORY'
  /** In a listing, the name. Empty if what was listed is a file. */
  readonly pathSuffix: string
  readonly length: number
  /** A gateway to another kind of store has no file ids. */
  readonly fileId?: number
  readonly modificationTime: number
  /** In octal. */
  readonly permission?: string
  readonly group: string
}

interface Listing {
  readonly FileStatuses: { readonly FileStatus: FileStatus[] }
}

interface Page {
  readonly DirectoryListing: { readonly partialListing: Listing; readonly remainingEntries: number }
}

/** Those that list a folder only whole, as a Router does. */
const unpaged = new WeakSet<Namespace>()

/** Throws ENOENT if nothing is there. */
export async function statusOf(at: Location): Promise<FileStatus> {
  const reply = await ask<{ FileStatus?: FileStatus } | null>(at, 'GET', { op: 'GETFILESTATUS' })
  if (reply?.FileStatus) return reply.FileStatus
  throw new HdfsError(at, 'EIO', 'the server did not answer as WebHDFS does. Check the host and port.')
}

/** For `catch`: gives undefined if nothing is at the path, and throws any other error again. */
export function ignoreAbsence(error: unknown): undefined {
  if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined
  throw error
}

/** The names in a folder. */
export async function namesIn(folder: Location): Promise<string[]> {
  const names = unpaged.has(folder.namespace)
    ? await listWhole(folder)
    : await listInPages(folder).catch((error) => {
        // Each kind of server has its own exception for an operation that it does not know.
        if (codeOf(error) === 'EIO' || codeOf(error) === 'EINVAL') return listWhole(folder)
        throw error
      })
  if (names[0] === '') throw new HdfsError(folder, 'ENOTDIR', 'this is a file, not a folder.')
  return names
}

async function listInPages(folder: Location): Promise<string[]> {
  const names: string[] = []
  for (;;) {
    const last = names.at(-1)
    const page = await ask<Page>(folder, 'GET', { op: 'LISTSTATUS_BATCH', ...(last && { startafter: last }) })
    const { partialListing, remainingEntries } = page.DirectoryListing
    for (const { pathSuffix } of partialListing.FileStatuses.FileStatus) names.push(pathSuffix)
    if (remainingEntries === 0) return names
  }
}

async function listWhole(folder: Location): Promise<string[]> {
  const { FileStatuses } = await ask<Listing>(folder, 'GET', { op: 'LISTSTATUS' })
  unpaged.add(folder.namespace)
  return FileStatuses.FileStatus.map(({ pathSuffix }) => pathSuffix)
}
