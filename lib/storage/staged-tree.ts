// The folders of an output that is being staged on a file system.

import { mapConcurrent } from '../base/concurrency.js'
import { foldedName, foldersAbove, inside } from './paths.js'
import { type FileSystem, sameButForCase } from './storage.js'

const CONCURRENT_SYNCS = 8

export class StagedTree {
  /** By folded name: the spellings of it that are in use. */
  private readonly spellings = new Map<string, string[]>()

  constructor(
    private readonly fs: FileSystem,
    private readonly root: string,
  ) {}

  /** Makes the folders in a file's name. Throws if the disk takes one for another, which would mix their files. */
  async makeFoldersOf(name: string): Promise<void> {
    const folders = foldersAbove(name)
    if (folders.length === 0) return
    await this.fs.makeFolder(inside(this.root, folders[0]))
    for (const folder of folders) {
      const others = this.spellings.get(foldedName(folder)) ?? []
      if (others.includes(folder)) return
      this.spellings.set(foldedName(folder), [...others, folder])
      for (const other of others) if (await this.areOne(folder, other)) throw sameButForCase(folder)
    }
  }

  /** Makes the names below the root survive a power cut. */
  async sync(): Promise<void> {
    const folders = [...this.spellings.values()].flat()
    await mapConcurrent(folders, CONCURRENT_SYNCS, (folder) => this.fs.syncFolder(inside(this.root, folder)))
  }

  private async areOne(...folders: [string, string]): Promise<boolean> {
    const [one, other] = await Promise.all(folders.map((folder) => this.fs.stat(inside(this.root, folder))))
    return one?.identity === other?.identity
  }
}
