// What a NameNode says about a path, and about the children of a folder.

import { codeOf } from '../../base/errors.js'
import type { FileInfo } from '../storage.js'
import { HdfsError } from './errors.js'
import type { Location, Namespace } from './location.js'
import { ask } from './webhdfs.js'

/** WebHDFS's description of a file or folder. */
export interface HdfsStatus {
  readonly type: 'FILE' | 'DIRECTORY' | 'SYMLINK'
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

interface StatusList {
  readonly FileStatuses: { readonly FileStatus: HdfsStatus[] }
}

interface Page {
  readonly DirectoryListing: { readonly partialListing: StatusList; readonly remainingEntries: number }
}

/** The file systems that cannot list a folder in pages, such as a Router. */
const unpaged = new WeakSet<Namespace>()

/** Throws ENOENT if nothing is there. */
export async function statusOf(at: Location): Promise<HdfsStatus> {
  const reply = await ask<{ FileStatus?: HdfsStatus } | null>(at, 'GET', { op: 'GETFILESTATUS' })
  if (reply?.FileStatus) return reply.FileStatus
  throw new HdfsError(at, 'EIO', 'the server did not answer as WebHDFS does. Check the host and port.')
}

export function infoOf({ namespace, path }: Location, status: HdfsStatus): FileInfo {
  const { type, length, fileId, modificationTime, permission, group } = status
  return {
    kind: type === 'DIRECTORY' ? 'folder' : 'file',
    size: length,
    identity: `${namespace.root}:${fileId || `${path}:${modificationTime}`}`,
    changedMs: modificationTime,
    ...(permission && { access: { mode: Number.parseInt(permission, 8), group } }),
  }
}

export async function listStatus(folder: Location): Promise<HdfsStatus[]> {
  const children = unpaged.has(folder.namespace)
    ? await listWhole(folder)
    : await listInPages(folder).catch((error) => {
        // Each kind of server has its own exception for an operation that it does not know.
        if (codeOf(error) === 'EIO' || codeOf(error) === 'EINVAL') return listWhole(folder)
        throw error
      })
  if (children[0]?.pathSuffix === '') throw new HdfsError(folder, 'ENOTDIR', 'this is a file, not a folder.')
  return children
}

async function listInPages(folder: Location): Promise<HdfsStatus[]> {
  const children: HdfsStatus[] = []
  for (;;) {
    const last = children.at(-1)?.pathSuffix
    const page = await ask<Page>(folder, 'GET', { op: 'LISTSTATUS_BATCH', ...(last && { startafter: last }) })
    const { partialListing, remainingEntries } = page.DirectoryListing
    for (const child of partialListing.FileStatuses.FileStatus) children.push(child)
    if (remainingEntries === 0) return children
  }
}

async function listWhole(folder: Location): Promise<HdfsStatus[]> {
  const { FileStatuses } = await ask<StatusList>(folder, 'GET', { op: 'LISTSTATUS' })
  unpaged.add(folder.namespace)
  return FileStatuses.FileStatus
}
