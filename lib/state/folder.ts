// A state folder, as the job that has locked it sees it: the entries that earlier runs of the same job left.

import fs from 'node:fs'
import { join } from 'node:path'
import { maybeYield } from '../base/pacing.js'
import type { InputFile } from '../input/split.js'
import type { Fact } from '../watch/facts.js'
import { newSecret } from './digest.js'
import { type FileStamp, filesOf, type StateAccess, type StateEntry, stampOf } from './entry.js'
import { OWN_FILE, stateFailure } from './files.js'
import { IndexWriter, readIndex } from './index-file.js'
import { lockFolder } from './lock.js'
import { ReadLogs } from './read-logs.js'

/** Each costs a digest of the same bytes, and any number of files may begin alike. */
const MAX_CANDIDATES_AT_ONE_OFFSET = 8

/** An open state folder. It must be closed. */
export class StateFolder {
  readonly readLogs = new ReadLogs()
  private secret?: string
  private readonly entries = new Map<string, StateEntry>()
  private readonly stamps = new Map<string, FileStamp>()
  /** The entries by input and fingerprint, and by input and name; and then by offset. */
  private readonly byKey = new Map<string, Map<number, StateEntry[]>>()

  private constructor(
    private readonly folder: string,
    private readonly jobKey: string,
    readonly close: () => Promise<void>,
  ) {}

  /** Makes the folder if need be, locks it, and reads what it holds for this job. */
  static async open(folder: string, jobKey: string): Promise<StateFolder> {
    let state: StateFolder | undefined
    try {
      await fs.promises.mkdir(folder, { recursive: true, mode: 0o700 })
      state = new StateFolder(folder, jobKey, await lockFolder(folder))
      for (const name of await fs.promises.readdir(folder)) {
        if (OWN_FILE.exec(name)?.[1] === 'index') await state.load(join(folder, name))
      }
      return state
    } catch (error) {
      await state?.close()
      throw stateFailure(error, folder)
    }
  }

  /** What a worker needs in order to use the folder. */
  get access(): StateAccess {
    this.secret ??= newSecret()
    return { folder: this.folder, jobKey: this.jobKey, secret: this.secret }
  }

  /** Drops the entries whose job code read something that has changed. Call it before `recall` or `candidates`. */
  async verifyReads(check: (facts: Fact[]) => Promise<boolean[]>): Promise<void> {
    const isValid = await this.readLogs.verify(check)
    for (const entry of this.entries.values()) {
      if (isValid(entry)) this.addCandidate(entry)
      else this.entries.delete(entry.id)
    }
    for (const { stamp, entries } of this.stamps.values()) {
      if (!entries.every((id) => this.entries.has(id))) this.stamps.delete(stamp)
    }
  }

  /** What a file was found to hold, if nothing about it has changed since. */
  recall(input: number, file: InputFile) {
    const known = this.stamps.get(stampOf(input, file))
    return known && { ...known, entries: known.entries.flatMap((id) => this.entries.get(id) ?? []) }
  }

  /** The entries that may match a file: those made under its name, and those of files that begin as it does. */
  candidates(input: number, name: string, fingerprint: string): StateEntry[] {
    const found = lookupKeys(input, name, fingerprint).flatMap((key) =>
      [...(this.byKey.get(key)?.values() ?? [])].flat(),
    )
    return [...new Set(found)]
  }

  /** Frees the memory that `recall` and `candidates` need. */
  forget(): void {
    for (const known of [this.entries, this.stamps, this.byKey]) known.clear()
  }

  /** Replaces the index, and then removes whatever it does not mention. */
  async keepOnly(entries: readonly StateEntry[], stamps: Iterable<FileStamp>): Promise<void> {
    const index = new IndexWriter(this.access)
    const wanted = new Set([index.name])
    try {
      for (const reads of this.readLogs.partsFor(entries)) index.add({ reads })
      for (const entry of entries) {
        index.add({ entry })
        for (const { path } of filesOf(entry)) wanted.add(path)
        await maybeYield()
      }
      for (const stamp of stamps) index.add({ sighting: stamp })
      for (const name of await fs.promises.readdir(this.folder)) {
        if (OWN_FILE.test(name) && !wanted.has(name)) fs.rmSync(join(this.folder, name), { force: true })
        await maybeYield()
      }
    } catch (error) {
      throw stateFailure(error, this.folder)
    } finally {
      index.close()
    }
  }

  private async load(path: string): Promise<void> {
    for await (const { secret, reads, entry, sighting } of readIndex(path, this.jobKey)) {
      this.secret ??= secret
      if (secret && secret !== this.secret) return
      if (reads) this.readLogs.add(reads)
      if (sighting) this.stamps.set(sighting.stamp, sighting)
      if (entry && !this.entries.has(entry.id)) this.entries.set(entry.id, entry)
    }
  }

  private addCandidate(entry: StateEntry): void {
    for (const key of lookupKeys(entry.input, entry.lastName, entry.fingerprint)) {
      const byOffset = this.byKey.get(key) ?? new Map<number, StateEntry[]>()
      const others = byOffset.get(entry.start) ?? []
      if (others.length < MAX_CANDIDATES_AT_ONE_OFFSET) byOffset.set(entry.start, [...others, entry])
      this.byKey.set(key, byOffset)
    }
  }
}

function lookupKeys(input: number, name: string, fingerprint: string): string[] {
  return [`${input}/${name}`, `${input}#${fingerprint}`]
}
