// All that a folder holds, at any depth.

import { compareNames, inside } from './paths.js'
import type { FileInfo, Storage } from './storage.js'

/** A file or folder below another. */
export interface TreeEntry {
  /** From the top folder, with slashes. */
  readonly name: string
  /** Undefined for a broken link. */
  readonly info: FileInfo | undefined
}

/** A folder comes before what it holds, so a caller that stops there never enters it. */
export async function* treeOf(storage: Storage, folder: string, prefix = ''): AsyncGenerator<TreeEntry> {
  for (const entry of (await storage.list(folder)).sort(compareNames)) {
    const [name, info] = [prefix + entry.name, await entry.info()]
    yield { name, info }
    if (info?.kind === 'folder') yield* treeOf(storage, inside(folder, entry.name), `${name}/`)
  }
}
