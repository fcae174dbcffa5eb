// The first step's map phase under --state: find what is kept, map the rest, and put the two in input order.

import { tooManyMaps } from '../../base/limits.js'
import { isSettled } from '../../base/settled.js'
import { plural } from '../../base/text.js'
import { TASKS_PER_WORKER } from '../../input/planner.js'
import { type InputFile, wholeFile } from '../../input/split.js'
import type { Run } from '../../shuffle/run.js'
import { type Entry, isReusable, type Sighting, stampOf } from '../../state/entry.js'
import { located } from '../../state/files.js'
import { StateFolder } from '../../state/folder.js'
import { type Gap, type GapTask, planGaps } from '../../state/gaps.js'
import { jobKeyOf } from '../../state/job-key.js'
import type { PairsSpec } from '../../state/write-pairs.js'
import type { AttemptResult } from '../../task/spec.js'
import { checkKeyTypes, describeWork, type LocalJob, type Maps } from './map-phase.js'
import { Phase } from './phase.js'
import { replay, type Tiled } from './state-replay.js'
import { surveyInputs } from './state-survey.js'

const MAX_MAPS = 100_000
const MIN_PART_BYTES = 1 << 20

/** Holds the state folder's lock until it is closed. */
export class StatePhase implements Maps {
  private readonly startedMs = Date.now()
  private readonly repairs = new Map<string, Promise<void>>()
  private readonly damaged: string[] = []
  private files: Tiled[] = []

  private constructor(
    private readonly local: LocalJob,
    private readonly folder: StateFolder,
  ) {}

  static async open(local: LocalJob, path: string): Promise<StatePhase> {
    const { bundle, plan, taskSettings } = local.job
    return new StatePhase(
      local,
      await StateFolder.open(path, await jobKeyOf(bundle, plan.steps[0], taskSettings)),
    )
  }

  get runs(): Run[] {
    const { folder } = this.folder.access
    return this.files.flatMap(({ segments }) =>
      segments.flatMap(({ entry }) => entry.runs.map((run) => located(folder, run))),
    )
  }

  async run(): Promise<AttemptResult[]> {
    const { local } = this
    const { job } = local
    const surveyed = await surveyInputs(job, this.folder)
    this.folder.forget()
    const { workers, splitBytes, maxMaps = MAX_MAPS } = job.settings
    const tasks: GapTask[] = []
    for (const task of planGaps(surveyed, workers, splitBytes)) {
      if (tasks.push(task) > maxMaps) throw tooManyMaps(tasks.length, maxMaps)
    }
    this.files = surveyed.map(({ kept, ...file }) => ({
      ...file,
      segments: kept.map((entry) => ({ entry })),
    }))
    await this.mapTasks(tasks)
    await replay(local, this.folder.access.folder, this.files)
    checkKeyTypes(
      job.plan.steps[0],
      this.files.flatMap(({ segments }) => segments.map(({ entry }) => entry)),
    )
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

  private repair(path: string): Promise<void> {
    const { folder } = this.folder.access
    for (const tiled of this.repairs.has(path) ? [] : this.files) {
      const paths = (entry: Entry) => entry.runs.map((run) => located(folder, run).path)
      const segment = tiled.segments.find(({ entry }) => paths(entry).includes(path))
      if (!segment || tiled.file.isStream) continue
      const { input, file, members, codec, fingerprint } = tiled
      const { start, end } = segment.entry
      const gap = { input, file, members, codec, fingerprint, start, end, cellBytes: end }
      const repair = this.mapGaps(0, [gap], Infinity).then(({ mapped }) => {
        segment.entry = mapped[0].entry
      })
      for (const damaged of paths(segment.entry)) this.repairs.set(damaged, repair)
    }
    return this.repairs.get(path) ?? Promise.resolve()
  }

  /** Call when the job has succeeded. Drops every entry that it did not use. */
  async dropUnused(): Promise<void> {
    const entries = new Map<string, Entry>()
    const sightings: Sighting[] = []
    for (const { input, file, members, codec, fingerprint, segments } of this.files) {
      const reusable = segments.map(({ entry }) => entry).filter(isReusable)
      for (const entry of reusable) entries.set(entry.id, { ...entry, fingerprint, lastName: file.name })
      if (members || reusable.length < segments.length || !isSettled(file, this.startedMs)) continue
      sightings.push({
        stamp: stampOf(input, file),
        codec,
        fingerprint,
        entries: reusable.map(({ id }) => id),
      })
    }
    await this.folder.keepOnly([...entries.values()], sightings)
  }

  close(): Promise<void> {
    return this.folder.close()
  }

  private async mapTasks(tasks: readonly GapTask[]): Promise<void> {
    const { local } = this
    const { job, tracker } = local
    const tiles = new Map<InputFile, Tiled>(this.files.map((tiled) => [tiled.file, tiled]))
    const weights = tasks.map(({ weight }) => weight)
    const phase = new Phase(job, tracker, 'map', weights, 'runs')
    await phase.run(async (index) => {
      const { gaps } = tasks[index]
      const skipsLeft = Math.max(0, job.settings.skipBad - local.skipped)
      const { mapped, ...result } = await this.mapGaps(index, gaps, skipsLeft, phase)
      for (const { gap, entry, accounts } of mapped) {
        tiles.get(gaps[gap].file)?.segments.push({ entry, accounts })
        local.skipped += entry.counters.MAP_SKIPPED_RECORDS
      }
      return result
    })
    for (const { segments } of this.files) segments.sort((a, b) => a.entry.start - b.entry.start)
  }

  private async mapGaps(index: number, gaps: readonly Gap[], skipsLeft: number, phase?: Phase) {
    const { job, attempts } = this.local
    const [{ reducers }] = job.plan.steps
    const spec = { index, reducers, skipsLeft, gaps, state: this.folder.access }
    const bundle = gaps[0].members?.map(wholeFile)
    const { reads, ...result } = await attempts.run({
      ...{ phase: 'map', step: 0, index },
      input: describeWork(bundle ?? gaps.map((gap) => ({ ...gap, end: Math.min(gap.end, gap.file.size) }))),
      work: { input: gaps[0].input, splits: bundle ?? gaps },
      progress: (fraction) => phase?.progress(index, fraction),
      attempt: (id, hooks) =>
        job.pool.call('mapGaps', { ...spec, id, hasOutputFolder: !!job.committer }, hooks),
    })
    for (const part of reads) this.folder.readLogs.add(part)
    return result
  }

  /** A map-only step's output. */
  private writeParts(): Promise<AttemptResult[]> {
    const { job, tracker, attempts } = this.local
    const { folder } = this.folder.access
    const parts = packed(
      this.files.flatMap(({ file, segments }) =>
        segments.flatMap(({ entry }) =>
          entry.pairs ? { ...located(folder, entry.pairs), name: file.name } : [],
        ),
      ),
      TASKS_PER_WORKER * job.settings.workers,
    )
    const weights = parts.map(() => 1)
    const phase = new Phase(job, tracker, 'map', weights, job.plan.steps.length === 1 ? 'output' : 'pairs')
    return phase.run((index) =>
      attempts.run({
        ...{ phase: 'map', step: 0, index, output: phase.output },
        input: `The kept pairs of ${plural(parts[index].length, 'segment')}`,
        progress: () => {},
        attempt(id, hooks) {
          const destination = phase.destination(index, id)
          const spec = { id, step: 0, index, reducers: 0, destination, sources: parts[index] }
          return job.pool.call('writePairs', spec, hooks)
        },
      }),
    )
  }
}

/** Neighbouring files in about `count` groups of one size. */
function packed(sources: PairsSpec['sources'], count: number): PairsSpec['sources'][] {
  const partBytes = Math.max(MIN_PART_BYTES, sources.reduce((total, { bytes }) => total + bytes, 0) / count)
  const parts: PairsSpec['sources'][number][][] = []
  let bytes = Infinity
  for (const source of sources) {
    if (bytes >= partBytes) {
      parts.push([])
      bytes = 0
    }
    parts[parts.length - 1].push(source)
    bytes += source.bytes
  }
  return parts
}
