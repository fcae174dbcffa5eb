// An output folder appears by one rename, whole, or not at all.
//
//   out                               what readers see
//   .out.riffle-TAG/new/              committed tasks' files, and at last _SUCCESS
//   .out.riffle-TAG/attempts/ID/      an attempt's files, moved to new/ if it succeeds
//   .out.riffle-TAG/old/              under --overwrite, the earlier output between the two renames
//
// A process killed between those renames leaves `old`, which the next job for this output puts back.

import { codeOf, RiffleError, UsageError } from '../base/errors.js'
import { describe, printable } from '../base/text.js'
import { inside, splitPath, storageFor } from '../storage/locate.js'
import { OWNER_TAG, ownerHasEnded, ownerTag } from '../storage/owner.js'
import type { Storage } from '../storage/storage.js'
import { differentHeaders, type FileHeader, outputFailure, SUCCESS_FILE, TASK_FILE } from './part-files.js'

const STAGE = new RegExp(`^\\.(.*)\\.riffle-(${OWNER_TAG.source})$`, 's')

/** Stages one job's output folder. It must be committed or aborted. */
export class Committer {
  private readonly stage: string
  private readonly headers = new Map<string, string>()

  private constructor(
    private readonly storage: Storage,
    /** Canonical. */
    readonly path: string,
    private readonly overwrite: boolean,
  ) {
    const { folder, name } = splitPath(path)
    this.stage = inside(folder, `.${name}.riffle-${ownerTag()}`)
  }

  /** Mends what a killed job left, and checks that the output may be written. Makes nothing yet. */
  static async check(given: string, overwrite: boolean): Promise<Committer> {
    const storage = await storageFor(given)
    const committer = new Committer(storage, await storage.canonical(given), overwrite)
    await committer.guard(async () => {
      await committer.recoverAbandoned()
      await committer.checkExisting()
    })
    return committer
  }

  /** Makes the staging folder, so that a place which cannot be written fails before the work is done. */
  begin(): Promise<void> {
    const { storage, stage } = this
    return this.guard(async () => {
      await storage.makeFolder(stage)
      // What will replace a private output is private on its way there too.
      const access = (await storage.stat(this.path))?.access
      if (access) await storage.setAccess?.(stage, { mode: access.mode | 0o700, group: access.group })
      await storage.makeFolder(inside(stage, 'new'))
    })
  }

  /** Where an attempt writes. */
  folderOf(attemptId: string): string {
    return inside(this.stage, `attempts/${attemptId}`)
  }

  /** Refuses what one task would have refused, so that the outcome does not depend on how many there are. */
  checkHeaders(headers: readonly FileHeader[] = []): void {
    for (const { series, header } of headers) {
      const first = this.headers.get(series) ?? header
      if (first !== header)
        throw differentHeaders(Buffer.from(first, 'latin1'), Buffer.from(header, 'latin1'))
      this.headers.set(series, first)
    }
  }

  /** Adds a successful attempt's files to the output, under other names if there is a `rename`. */
  commitTask(attemptId: string, files: readonly string[], rename = (name: string) => name): Promise<void> {
    return this.guard(async () => {
      for (const name of files) {
        if (name.includes('/'))
          await this.storage.makeFolder(inside(this.stage, `new/${splitPath(name).folder}`))
        await this.storage.rename(
          inside(this.folderOf(attemptId), name),
          inside(this.stage, `new/${rename(name)}`),
        )
      }
    })
  }

  /** Frees the room that a failed attempt's files take. */
  abortTask(attemptId: string): Promise<void> {
    return this.guard(() => this.storage.remove(this.folderOf(attemptId)))
  }

  /** Puts the output in place. */
  async commit(): Promise<void> {
    const { storage, path } = this
    const fresh = inside(this.stage, 'new')
    await this.guard(async () => {
      await storage.create(inside(fresh, SUCCESS_FILE), [])
      const access = (await storage.stat(path))?.access
      if (access && this.overwrite) await storage.setAccess?.(fresh, access)
      await storage.syncFolder(fresh)
      try {
        if (await this.checkExisting()) await storage.rename(path, inside(this.stage, 'old'))
        await storage.rename(fresh, path)
      } catch (error) {
        const lostRace = ['ENOTEMPTY', 'EEXIST'].includes(codeOf(error) ?? '') || error instanceof UsageError
        if (!lostRace) throw error
        throw new RiffleError(
          `${printable(path)} was written by something else while the job ran, and is kept.`,
        )
      }
    })
    // The output is in place, so the job has succeeded. A later one removes whatever this leaves.
    await storage
      .syncFolder(splitPath(path).folder)
      .then(() => this.discard(this.stage))
      .catch(() => {})
  }

  /** Leaves the output as it was before the job. Never fails: a later job finishes what this cannot. */
  async abort(): Promise<void> {
    await this.discard(this.stage).catch(() => {})
  }

  private async discard(stage: string): Promise<void> {
    const { storage, path } = this
    const old = inside(stage, 'old')
    if (await storage.stat(old)) {
      const wasReplaced = !(await storage.stat(inside(stage, 'new'))) || (await storage.stat(path))
      // Renamed before it is removed, so that a half-removed output is never put back.
      await storage.rename(old, wasReplaced ? inside(stage, 'replaced') : path)
    }
    await storage.remove(stage)
  }

  private async recoverAbandoned(): Promise<void> {
    const { folder, name } = splitPath(this.path)
    if ((await this.storage.stat(folder))?.kind !== 'folder') return
    for (const sibling of await this.storage.list(folder)) {
      const [, output, tag] = STAGE.exec(sibling) ?? []
      if (output !== name || !ownerHasEnded(tag)) continue
      await this.discard(inside(folder, sibling)).catch((error) => {
        if (codeOf(error) !== 'ENOENT') throw error // another job got there first
      })
    }
  }

  /** Whether there is an earlier output to replace. Throws if there is anything else. */
  private async checkExisting(): Promise<boolean> {
    const entry = await this.storage.stat(this.path)
    if (!entry) return false
    const shown = printable(this.path)
    if (entry.kind !== 'folder')
      throw new UsageError(`The output ${shown} already exists, and is a file. Name a new folder.`)
    if (!this.overwrite) {
      throw new UsageError(
        `The output folder ${shown} already exists. Name another, or replace it with --overwrite.`,
      )
    }
    const stranger = await this.findStranger()
    if (stranger === undefined) return true
    throw new UsageError(
      `--overwrite replaces only a job's output, and ${shown} holds ${describe(stranger)}. Name another folder.`,
    )
  }

  /** A name in the output folder that no job wrote. One job's files all have the same extension. */
  private async findStranger(): Promise<string | undefined> {
    let extension: string | undefined
    for (const name of (await this.storage.list(this.path)).sort()) {
      const checked = name.replace(/^\.(.+)\.crc$/, '$1') // Hadoop's checksum files
      const match = TASK_FILE.exec(checked)
      extension ??= match?.[1]
      const isOurs = checked === SUCCESS_FILE || (match && match[1] === extension)
      if (!isOurs || (await this.storage.stat(inside(this.path, name)))?.kind !== 'file') return name
    }
    return undefined
  }

  private async guard(operation: () => Promise<void>): Promise<void> {
    try {
      await operation()
    } catch (error) {
      throw outputFailure(error, splitPath(this.path).folder)
    }
  }
}
