// Commits by renaming: output is staged beside its target, flushed, and moved into place in one step.
// A file is staged in a temporary folder, and a job's output like this:
//
//   out                               what readers see
//   .out.riffle-TAG/new/              committed tasks' files, and at last _SUCCESS
//   .out.riffle-TAG/attempts/ID/      an attempt's files, moved to new/ if it succeeds
//   .out.riffle-TAG/old/              under --overwrite, the earlier output between the two renames
//
// A process killed between those renames leaves `old`, which the next job for this output puts back.

import { codeOf } from '../base/errors.js'
import {
  type CommitStrategy,
  type CommitTarget,
  lostRace,
  type StagedFile,
  type StagedFolder,
  SUCCESS_FILE,
} from './commit.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from './owner.js'
import { inside, splitPath } from './paths.js'
import { StagedTree } from './staged-tree.js'
import type { FileSystem } from './storage.js'

const STAGE = new RegExp(`^\\.(.*)\\.riffle-(${OWNER_TAG.source})$`, 's')

export class RenameCommit implements CommitStrategy {
  constructor(private readonly fs: FileSystem) {}

  async stageFile(target: CommitTarget): Promise<StagedFile> {
    const { folder, name } = splitPath(target.path)
    const stage = this.fs.temporaryFolder(folder)
    const path = inside(stage.path, name)
    return {
      write: (content) => this.fs.makeFolder(stage.path).then(() => this.fs.create(path, content)),
      commit: () => this.publish(path, target).then(stage.remove),
      abort: stage.remove,
    }
  }

  stageFolder(target: CommitTarget): StagedFolder {
    const { fs } = this
    const { folder, name } = splitPath(target.path)
    const stage = inside(folder, `.${name}.riffle-${ownerTag()}`)
    const staged = inside(stage, 'new')
    const tree = new StagedTree(fs, staged)
    const attemptFolder = (attemptId: string) => inside(stage, `attempts/${attemptId}`)
    // A later job finishes what this cannot.
    const cleanUp = () => this.discard(stage, target.path).catch(() => {})
    return {
      attemptFolder,
      async begin() {
        await fs.makeFolder(stage)
        // Output that will replace a private folder is private while it is staged, too.
        const access = (await fs.stat(target.path))?.access
        if (access) await fs.setAccess(stage, { mode: access.mode | 0o700, group: access.group })
        await fs.makeFolder(staged)
      },
      async add(attemptId, name, finalName) {
        await tree.makeFoldersOf(finalName)
        await fs.rename(inside(attemptFolder(attemptId), name), inside(staged, finalName))
      },
      abortAttempt: (attemptId) => fs.remove(attemptFolder(attemptId)),
      commit: async () => {
        await tree.sync()
        await fs.create(inside(staged, SUCCESS_FILE), [])
        await this.publish(staged, target, inside(stage, 'old'))
        await cleanUp()
      },
      abort: cleanUp,
    }
  }

  async recover(path: string): Promise<void> {
    const { folder, name } = splitPath(path)
    if ((await this.fs.stat(folder))?.kind !== 'folder') return
    for (const sibling of await this.fs.list(folder)) {
      const [, output, tag] = STAGE.exec(sibling.name) ?? []
      if (output !== name || !ownerHasEnded(tag)) continue
      await this.discard(inside(folder, sibling.name), path).catch((error) => {
        if (codeOf(error) !== 'ENOENT') throw error // another job got there first
      })
    }
  }

  /** A rename replaces a file but not a folder, so a folder comes with a `backup` path for the old one. */
  private async publish(staged: string, target: CommitTarget, backup?: string): Promise<void> {
    const { fs } = this
    const access = target.overwrite && (await fs.stat(target.path))?.access
    if (access) await fs.setAccess(staged, access)
    if (backup) await fs.syncFolder(staged)
    try {
      if ((await target.isReplacing()) && backup) await fs.rename(target.path, backup)
      if (backup || target.overwrite) await fs.rename(staged, target.path)
      else await fs.renameNoReplace(staged, target.path)
    } catch (error) {
      throw codeOf(error) === 'ENOTEMPTY' || codeOf(error) === 'EEXIST' ? lostRace(target.path) : error
    }
    // The output is in place, so it is too late to fail.
    await fs.syncFolder(splitPath(target.path).folder).catch(() => {})
  }

  /** Removes a staging folder, after putting back the old output if nothing has taken its place. */
  private async discard(stage: string, path: string): Promise<void> {
    const { fs } = this
    const old = inside(stage, 'old')
    if (await fs.stat(old)) {
      const wasReplaced = !(await fs.stat(inside(stage, 'new'))) || (await fs.stat(path))
      // Renamed before it is removed, so that a half-removed output is never put back.
      await fs.rename(old, wasReplaced ? inside(stage, 'replaced') : path)
    }
    await fs.remove(stage)
  }
}
