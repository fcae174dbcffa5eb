// The first step's map phase under --state: find what is kept, map the rest, and put the two in input order.

import { isSettled } from '../base/settled.js'
import { plural } from '../base/text.js'
import { evenTaskBytes, type PlannedTask, TaskPacker } from '../input/planner.js'
import { describeSplits, wholeFile } from '../input/split.js'
import { type Maps, Phase, type RunningJob } from '../scheduler/phase.js'
import type { Run } from '../shuffle/run.js'
import type { AttemptResult } from '../task/spec.js'
import { type FileStamp, isReusable, type StateEntry, stampOf } from './entry.js'
import { located } from './files.js'
import { StateFolder } from './folder.js'
import { type Gap, planGaps } from './gaps.js'
import { jobKeyOf } from './job-key.js'
import { lookUpInputs } from './lookup.js'
import { type MappedFile, replay } from './replay.js'
import type { KeptPairs } from './write-pairs.js'

/** Holds the state folder's lock until it is closed. */
export class StatePhase implements Maps {
  private readonly startedMs = Date.now()
  private readonly repairs = new Map<string, Promise<unknown>>()
  private readonly damaged: string[] = []
  private files: MappedFile[] = []

  private constructor(
    private readonly context: RunningJob,
    private readonly folder: StateFolder,
  ) {}

  static async open(context: RunningJob, path: string): Promise<StatePhase> {
    const { bundle, plan, taskSettings } = context.job
    const jobKey = await jobKeyOf(bundle, plan.steps[0], taskSettings)
    return new StatePhase(context, await StateFolder.open(path, jobKey))
  }

  get runs(): Run[] {
    return this.files.flatMap(({ extents }) => extents.flatMap(({ entry }) => this.runsOf(entry)))
  }

  async run(): Promise<AttemptResult[]> {
    const { job } = this.context
    const coverage = await lookUpInputs(job, this.folder)
    this.folder.forget()
    this.files = coverage.map(({ kept, ...file }) => ({ ...file, extents: kept.map((entry) => ({ entry })) }))
    await this.mapTasks(planGaps(coverage, job.settings))
    await replay(this.context, this.folder.access.folder, this.files)
    return job.plan.steps[0].reducers === 0 ? this.writeParts() : []
  }

  /** Every kept file was checked before it was used, so this is for damage done while the job runs. */
  discard(path: string): void {
    this.damaged.push(path)
  }

  async restore(): Promise<void> {
    for (const path of this.damaged.splice(0)) await this.repair(path)
    await Promise.all(this.repairs.values())
  }

  /** Call when the job has succeeded. Drops every entry that it did not use. */
  async dropUnused(): Promise<void> {
    const entries = new Map<string, StateEntry>()
    const stamps: FileStamp[] = []
    for (const { input, file, members, codec, fingerprint, extents } of this.files) {
      const reusable = extents.map(({ entry }) => entry).filter(isReusable)
      for (const entry of reusable) entries.set(entry.id, { ...entry, fingerprint, lastName: file.name })
      if (members || reusable.length < extents.length || !isSettled(file, this.startedMs)) continue
      stamps.push({ stamp: stampOf(input, file), codec, fingerprint, entries: reusable.map(({ id }) => id) })
    }
    await this.folder.keepOnly([...entries.values()], stamps)
  }

  close(): Promise<void> {
    return this.folder.close()
  }

  private runsOf({ runs }: StateEntry): Run[] {
    const { folder } = this.folder.access
    return runs.map((run) => located(folder, run))
  }

  /** Maps again the extent that has a run at `path`. */
  private repair(path: string): Promise<unknown> | undefined {
    for (const { extents, ...ref } of this.repairs.has(path) ? [] : this.files) {
      const extent = extents.find(({ entry }) => this.runsOf(entry).some((run) => run.path === path))
      if (!extent || ref.file.isStream) continue
      const { start, end } = extent.entry
      const phase = new Phase(this.context, 'map', [0], true)
      const mapping = this.mapGaps(phase, 0, [{ ...ref, start, end, cellBytes: end }], Infinity)
      const repair = mapping.then(({ mapped }) => Object.assign(extent, { entry: mapped[0].entry }))
      for (const run of this.runsOf(extent.entry)) this.repairs.set(run.path, repair)
    }
    return this.repairs.get(path)
  }

  private async mapTasks(tasks: readonly PlannedTask<Gap>[]): Promise<void> {
    const byFile = new Map(this.files.map((mapped) => [mapped.file, mapped]))
    const weights = tasks.map(({ weight }) => weight)
    const phase = new Phase(this.context, 'map', weights, true)
    // Only to stop early. The job's total is counted when the entries are replayed.
    let { skipsLeft } = this.context.results
    await phase.run(async (index) => {
      const gaps = tasks[index].splits
      const { mapped, ...result } = await this.mapGaps(phase, index, gaps, Math.max(0, skipsLeft))
      for (const { gap, entry, accounts, codec } of mapped) {
        const file = byFile.get(gaps[gap].file) as MappedFile
        file.extents.push({ entry, accounts })
        file.codec ??= codec
        skipsLeft -= entry.counters.MAP_SKIPPED_RECORDS
      }
      return result
    })
    for (const { extents } of this.files) extents.sort((a, b) => a.entry.start - b.entry.start)
  }

  private async mapGaps(phase: Phase, index: number, gaps: readonly Gap[], skipsLeft: number) {
    const { pool } = this.context.job
    const group = gaps[0].members?.map(wholeFile)
    const locate = (split: number, ordinal: number) => pool.call('locateInGap', { gap: gaps[split], ordinal })
    const task = {
      input: describeSplits(group ?? gaps.map((gap) => ({ ...gap, end: Math.min(gap.end, gap.file.size) }))),
      work: { input: gaps[0].input, splits: group ?? gaps },
      locate: group ? undefined : locate,
    }
    const { reads, ...result } = await phase.attempt(index, task, (spec, hooks) =>
      pool.call('mapGaps', { ...spec, skipsLeft, gaps, state: this.folder.access }, hooks),
    )
    for (const part of reads) this.folder.readLogs.add(part)
    return result
  }

  /** Writes a map-only step's output from the kept pairs. */
  private writeParts(): Promise<AttemptResult[]> {
    const { job } = this.context
    const { folder } = this.folder.access
    const kept = this.files.flatMap(({ file, extents }) =>
      extents.flatMap(({ entry }) =>
        entry.pairs ? { ...located(folder, entry.pairs), name: file.name } : [],
      ),
    )
    const totalBytes = kept.reduce((total, { bytes }) => total + bytes, 0)
    const packer = new TaskPacker<KeptPairs>(evenTaskBytes(totalBytes, job.settings.workers))
    for (const pairs of kept) packer.add(pairs, pairs.bytes)
    const weights = packer.tasks.map(({ weight }) => weight)
    const phase = new Phase(this.context, 'map', weights)
    return phase.run((index) => {
      const sources = packer.tasks[index].splits
      const input = `The kept pairs of ${plural(sources.length, 'extent')}`
      return phase.attempt(index, { input }, (spec, hooks) =>
        job.pool.call('writePairs', { ...spec, sources }, hooks),
      )
    })
  }
}
