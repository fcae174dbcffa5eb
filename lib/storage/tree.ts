// All that a folder holds, at any depth.

import { CLAIM_FILE } from './commit.js'
import { compareNames, inside, nameInside } from './paths.js'
import { type FileInfo, isObjectStore, type ObjectStore, type Storage } from './storage.js'

/** A file or folder below another. */
export interface TreeEntry {
  /** From the top folder, with slashes. */
  readonly name: string
  /** Undefined for a broken link. */
  readonly info: FileInfo | undefined
}

/** A file system gives each folder before what it holds, so a caller that stops there never enters it. */
export function treeOf(storage: Storage, folder: string): AsyncGenerator<TreeEntry> {
  return isObjectStore(storage) ? objectsIn(storage, nameInside(folder, '')) : entriesIn(storage, folder, '')
}

async function* entriesIn(storage: Storage, folder: string, prefix: string): AsyncGenerator<TreeEntry> {
  for (const entry of (await storage.list(folder)).sort(compareNames)) {
    const [name, info] = [prefix + entry.name, await entry.info()]
    yield { name, info }
    if (info?.kind === 'folder') yield* entriesIn(storage, inside(folder, entry.name), `${name}/`)
  }
}

async function* objectsIn(store: ObjectStore, start: string): AsyncGenerator<TreeEntry> {
  for await (const { path, info } of store.listFrom(start, true)) {
    const name = path.slice(start.length, info.kind === 'folder' ? -1 : undefined)
    if (name !== CLAIM_FILE && (name !== '' || info.kind === 'file')) yield { name, info }
  }
}
