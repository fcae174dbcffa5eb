// Keeps readers of an object store away from an output that is not whole: one that has a claim, and no _SUCCESS.

import { mapConcurrent } from '../base/concurrency.js'
import { InputError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { printable } from '../base/text.js'
import { CLAIM_FILE, SUCCESS_FILE } from './commit.js'
import { foldersAbove } from './paths.js'
import type { ObjectStore } from './storage.js'

const CONCURRENT_LOOKS = 16

/** Asks the store only about folders that no listing has covered, and about each only once. */
export class CommitCheck {
  /** By folder: whether it is unfinished. */
  private readonly verdicts = new Map<string, Promise<boolean>>()

  constructor(private readonly store: ObjectStore) {}

  /** Throws if a folder above one of `paths` is unfinished. All came from `listing`, which began at `start`. */
  async assertWhole(paths: Iterable<string>, start: string, listing: ReadonlySet<string>): Promise<void> {
    const folders = new Set<string>()
    for (const path of paths) {
      for (const folder of foldersAbove(path)) {
        if (folder.endsWith(':/') || folders.has(folder)) break
        folders.add(folder)
      }
    }
    await mapConcurrent(folders, CONCURRENT_LOOKS, async (folder) => {
      const isUnfinished = `${folder}/`.startsWith(start)
        ? listing.has(`${folder}/${CLAIM_FILE}`) && !listing.has(`${folder}/${SUCCESS_FILE}`)
        : await this.look(folder)
      if (isUnfinished) throw unfinished(folder)
    })
  }

  private look(folder: string): Promise<boolean> {
    const has = (name: string) => this.store.hasObject(`${folder}/${name}`)
    const verdict =
      this.verdicts.get(folder) ??
      has(CLAIM_FILE).then(async (isClaimed) => isClaimed && !(await has(SUCCESS_FILE)))
    this.verdicts.set(folder, verdict)
    return verdict
  }
}

/** Whether a listing must keep this path for `assertWhole`. */
export function isCommitMark(path: string): boolean {
  return path.endsWith(`/${CLAIM_FILE}`) || path.endsWith(`/${SUCCESS_FILE}`)
}

function unfinished(folder: string): InputError {
  return new InputError(
    message`${printable(folder)} is not whole: a job's commit there was cut short, or is under way. Run that job again, with ${option('overwrite')} if it had that, and it mends the folder.`,
  )
}
