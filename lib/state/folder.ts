// A state folder, as the job that has locked it sees it: the entries that earlier runs of the same job left.

import fs from 'node:fs'
import { join } from 'node:path'
import { breathe } from '../base/pacing.js'
import type { InputFile } from '../input/split.js'
import type { Fact } from '../watch/facts.js'
import { newSecret } from './digest.js'
import { type Entry, filesOf, type Sighting, type StateAccess, stampOf } from './entry.js'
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
  private readonly entries = new Map<string, Entry>()
  private readonly sightings = new Map<string, Sighting>()
  /** By input and fingerprint, and by input and name; and then by offset. */
  private readonly leads = new Map<string, Map<number, Entry[]>>()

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

  /** Sets aside the entries whose job code read something that has changed. Call it before asking for any. */
  async verifyReads(check: (facts: Fact[]) => Promise<boolean[]>): Promise<void> {
    const holds = await this.readLogs.verify(check)
    for (const entry of this.entries.values()) {
      if (holds(entry)) this.addLeads(entry)
      else this.entries.delete(entry.id)
    }
    for (const { stamp, entries } of this.sightings.values()) {
      if (!entries.every((id) => this.entries.has(id))) this.sightings.delete(stamp)
    }
  }

  /** What a file was found to hold, if nothing about it has changed since. */
  recall(input: number, file: InputFile) {
    const sighting = this.sightings.get(stampOf(input, file))
    return sighting && { ...sighting, entries: sighting.entries.flatMap((id) => this.entries.get(id) ?? []) }
  }

  /** The entries that may match a file: those made under its name, and those of files that begin as it does. */
  candidates(input: number, name: string, fingerprint: string): Entry[] {
    const found = leadsTo({ input, fingerprint, lastName: name }).flatMap((lead) =>
      [...(this.leads.get(lead)?.values() ?? [])].flat(),
    )
    return [...new Set(found)]
  }

  /** Frees the memory that `recall` and `candidates` need. */
  forget(): void {
    for (const known of [this.entries, this.sightings, this.leads]) known.clear()
  }

  /** Replaces the index, and then removes whatever it does not mention. */
  async keepOnly(entries: readonly Entry[], sightings: Iterable<Sighting>): Promise<void> {
    const index = new IndexWriter(this.access)
    const wanted = new Set([index.name])
    try {
      for (const reads of this.readLogs.partsFor(entries)) index.add({ reads })
      for (const entry of entries) {
        index.add({ entry })
        for (const { path } of filesOf(entry)) wanted.add(path)
        await breathe()
      }
      for (const sighting of sightings) index.add({ sighting })
      for (const name of await fs.promises.readdir(this.folder)) {
        if (OWN_FILE.test(name) && !wanted.has(name)) fs.rmSync(join(this.folder, name), { force: true })
        await breathe()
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
      if (sighting) this.sightings.set(sighting.stamp, sighting)
      if (entry && !this.entries.has(entry.id)) this.entries.set(entry.id, entry)
    }
  }

  private addLeads(entry: Entry): void {
    for (const lead of leadsTo(entry)) {
      const byOffset = this.leads.get(lead) ?? new Map<number, Entry[]>()
      const rivals = byOffset.get(entry.start) ?? []
      if (rivals.length < MAX_CANDIDATES_AT_ONE_OFFSET) byOffset.set(entry.start, [...rivals, entry])
      this.leads.set(lead, byOffset)
    }
  }
}

function leadsTo({ input, fingerprint, lastName }: Pick<Entry, 'input' | 'fingerprint' | 'lastName'>) {
  return [`${input}/${lastName}`, `${input}#${fingerprint}`]
}
