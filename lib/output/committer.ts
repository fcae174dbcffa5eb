// A job's output folder: what it may replace, and which attempts' files go in it. The store's commit strategy
// makes it appear whole or not at all.

import { mapConcurrent } from '../base/concurrency.js'
import { UsageError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { describe, printable } from '../base/text.js'
import { lostRace, type StagedFolder, SUCCESS_FILE } from '../storage/commit.js'
import { storageFor } from '../storage/locate.js'
import { splitPath } from '../storage/paths.js'
import type { Storage } from '../storage/storage.js'
import { treeOf } from '../storage/tree.js'
import {
  differentHeaders,
  type FileHeader,
  outputFailure,
  PARTITION_FOLDER,
  TASK_FILE,
} from './part-files.js'

const CONCURRENT_FILES = 16
const HADOOP_CHECKSUM = /^\.(.+)\.crc$/

/** Stages one job's output folder. It must be committed or aborted. */
export class Committer {
  private readonly staged: StagedFolder
  private readonly headers = new Map<string, string>()

  private constructor(
    private readonly storage: Storage,
    /** Canonical. */
    readonly path: string,
    private readonly overwrite: boolean,
  ) {
    const isReplacing = () =>
      this.checkExisting().catch((error) => {
        throw error instanceof UsageError ? lostRace(path) : error
      })
    this.staged = storage.commitStrategy.stageFolder({ path, overwrite, isReplacing })
  }

  /** Cleans up after killed jobs, and checks that the output may be written. Makes nothing yet. */
  static async check(given: string, overwrite: boolean): Promise<Committer> {
    const storage = await storageFor(given)
    const committer = new Committer(storage, await storage.canonical(given), overwrite)
    await storage.commitStrategy.recover(committer.path).catch(committer.fail)
    await committer.checkExisting().catch(committer.fail)
    return committer
  }

  /** Starts staging, so that a place which cannot be written fails before the work is done. */
  begin(): Promise<void> {
    return this.staged.begin().catch(this.fail)
  }

  /** `mayRename` must be set if `commitTask` is to be given a `rename`. */
  folderOf(attemptId: string, mayRename = false): string {
    return this.staged.attemptFolder(attemptId, mayRename)
  }

  /** Refuses headers that differ between tasks, as one task would, so that the number of tasks does not matter. */
  checkHeaders(headers: readonly FileHeader[] = []): void {
    for (const { series, header } of headers) {
      const first = this.headers.get(series) ?? header
      if (first !== header)
        throw differentHeaders(Buffer.from(first, 'latin1'), Buffer.from(header, 'latin1'))
      this.headers.set(series, first)
    }
  }

  /** Adds a successful attempt's files to the output, under other names if there is a `rename`. */
  async commitTask(
    attemptId: string,
    files: readonly string[],
    rename = (name: string) => name,
  ): Promise<void> {
    const add = (name: string) => this.staged.add(attemptId, name, rename(name))
    await mapConcurrent(files, CONCURRENT_FILES, add).catch(this.fail)
  }

  /** Frees the space that a failed attempt's files take. */
  abortTask(attemptId: string): Promise<void> {
    return this.staged.abortAttempt(attemptId).catch(this.fail)
  }

  commit(): Promise<void> {
    return this.staged.commit().catch(this.fail)
  }

  /** Leaves the output as it was before the job. Never fails. */
  abort(): Promise<void> {
    return this.staged.abort()
  }

  /** Whether there is an earlier output to replace. Throws if there is anything else. */
  private async checkExisting(): Promise<boolean> {
    const existing = await this.storage.stat(this.path)
    if (!existing) return false
    const shown = printable(this.path)
    if (existing.kind !== 'folder')
      throw new UsageError(`The output ${shown} already exists, and is a file. Name a new folder.`)
    if (!this.overwrite) {
      throw new UsageError(
        message`The output folder ${shown} already exists. Name another, or replace it with ${option('overwrite')}.`,
      )
    }
    const unknown = await this.findUnknownFile()
    if (unknown === undefined) return true
    throw new UsageError(
      message`${option('overwrite')} replaces only a job's output, and ${shown} holds ${describe(unknown)}. Name another folder.`,
    )
  }

  /**
   * A name in the output folder that no job wrote. One job's partitions all have files of one extension, and so has
   * the top of its folder, but for Parquet.
   */
  private async findUnknownFile(): Promise<string | undefined> {
    const extensions: Partial<Record<'top' | 'partitions', string>> = {}
    for await (const { name, info } of treeOf(this.storage, this.path)) {
      const parts = name.split('/')
      const file = info?.kind === 'folder' ? undefined : parts.pop()?.replace(HADOOP_CHECKSUM, '$1')
      if (!parts.every((folder) => PARTITION_FOLDER.test(folder))) return name
      if (file === undefined) continue
      const match = TASK_FILE.exec(file)
      const place = parts.length > 0 ? 'partitions' : 'top'
      const isParquet = place === 'top' && match?.[1] === '.parquet'
      if (!isParquet) extensions[place] ??= match?.[1]
      // A partition with its own mark is the output of another job.
      const isOurs =
        file === SUCCESS_FILE ? parts.length === 0 : isParquet || (match && match[1] === extensions[place])
      if (!isOurs || info?.kind !== 'file') return name
    }
    return undefined
  }

  private readonly fail = (error: unknown): never => {
    throw outputFailure(error, splitPath(this.path).folder)
  }
}
