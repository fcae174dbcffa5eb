// A map task under --state. Each extent is mapped as a task of its own would be, from `setup` to `cleanup`, so
// that its output does not depend on its neighbours. Its entry is written as soon as it is finished.

import { join } from 'node:path'
import { ACTIVITIES, type Counters, noTimings } from '../base/metrics.js'
import { fetchingAhead } from '../input/fetched-objects.js'
import { type FileAccount, wholeFile } from '../input/split.js'
import { skipUpTo } from '../input/split-reader.js'
import type { TaskEnvironment } from '../task/environment.js'
import { type MapPart, readOptions, runMapTask } from '../task/map-task.js'
import type { AttemptResult, AttemptSpec, MapResult, MapSpec } from '../task/spec.js'
import { FileContent } from './content.js'
import { newSecret } from './digest.js'
import { type Extent, isReusable, OPEN_END, type StateAccess, type StateEntry } from './entry.js'
import { ExtentReader } from './extent-reader.js'
import { keepFile, newId } from './files.js'
import { type Gap, gapWeight, nextMultiple } from './gaps.js'
import { IndexWriter } from './index-file.js'
import type { LogPart } from './read-logs.js'

/** These count work that was done, which a later run does not do again. */
const WORK_COUNTERS = ['SPILLED_RECORDS', 'SPILLED_BYTES']
/** These are counted for whole files, and when the output is really written. */
const COUNTED_ELSEWHERE = ['BYTES_READ', 'BYTES_WRITTEN']

interface GapsSpec extends AttemptSpec, Pick<MapSpec, 'skipsLeft'> {
  readonly state: StateAccess
  readonly gaps: readonly Gap[]
}

/** An extent that has just been mapped. */
interface Mapped {
  /** The number of its gap in the task. */
  readonly gap: number
  readonly entry: StateEntry
  /** One for each member, if it is a group. */
  readonly accounts: readonly FileAccount[]
  readonly codec: string | null
}

export async function mapGaps(environment: TaskEnvironment, spec: GapsSpec) {
  const task = new GapsTask(environment, spec)
  try {
    for (const [number] of fetchingAhead([...spec.gaps.entries()], fileToFetch)) await task.mapGap(number)
  } finally {
    task.index.close()
  }
  return task.result satisfies AttemptResult
}

/** A group's `file` is not one that a store has. */
const fileToFetch = ([, { file, members }]: [number, Gap]) => members?.[0] ?? file

class GapsTask {
  readonly index: IndexWriter
  readonly result = {
    counters: {} as Counters,
    timings: noTimings(),
    files: [],
    mapped: [] as Mapped[],
    reads: [] as LogPart[],
  }
  private readonly totalWeight: number
  private doneWeight = 0
  private factsWritten = 0
  private skipsLeft: number

  constructor(
    private readonly environment: TaskEnvironment,
    private readonly spec: GapsSpec,
  ) {
    this.index = new IndexWriter(spec.state)
    this.totalWeight = spec.gaps.reduce((total, gap) => total + gapWeight(gap), 0)
    this.skipsLeft = spec.skipsLeft
  }

  async mapGap(number: number): Promise<void> {
    const gap = this.spec.gaps[number]
    const content = new FileContent(this.environment, gap)
    try {
      for (let { start } = gap, recordsBefore = 0; start < gap.end; ) {
        const end = Math.min(gap.end, nextMultiple(start, gap.cellBytes))
        const mapped = await this.mapExtent(number, content, { start, end }, recordsBefore)
        if (isReusable(mapped.entry)) this.index.add({ entry: mapped.entry })
        this.result.mapped.push(mapped)
        start = mapped.entry.end
        recordsBefore += mapped.accounts[0].records
      }
    } finally {
      await content.close()
    }
    this.doneWeight += gapWeight(gap)
  }

  private async mapExtent(
    number: number,
    content: FileContent,
    extent: Extent,
    recordsBefore: number,
  ): Promise<Mapped> {
    const { environment } = this
    const { state, gaps, index, reducers } = this.spec
    const gap = gaps[number]
    const { input, file, members } = gap
    const id = `${this.spec.id}.${this.result.mapped.length}`
    // Named outputs go to scratch, and from there to the state folder.
    const folder = join(environment.scratchFolder, id)
    const destination = { ...this.spec.destination, folder: this.spec.destination.folder && folder }
    // Neither a group nor a stream is ever known by its content, so they are read as in any other job.
    const wholeFiles = members ?? (file.isStream ? [file] : undefined)
    const splits = wholeFiles?.map(wholeFile) ?? [{ file, ...extent }]
    const spec = { id, step: 0, index, reducers, input, splits, destination, skipsLeft: this.skipsLeft }

    let reader: ExtentReader | undefined
    const part: MapPart = {
      split: number,
      recordsBefore,
      progress: () => this.progressAt(gap, content.account.bytes),
      open: (options) => (reader = new ExtentReader(content, extent, options, state.secret)),
    }
    const result = await runMapTask(environment, spec, wholeFiles ? undefined : part).catch(async (error) => {
      await reader?.dependencies.close()
      throw error
    })
    const dependencies = await reader?.dependencies.close()
    const { accounts } = result
    const isUndamaged = accounts.every(({ damage }) => !damage)
    this.skipsLeft -= result.counters.MAP_SKIPPED_RECORDS
    const fileContinues = reader && reader.body.at > extent.end && isUndamaged
    const { reads, isRepeatable } = this.recordReads()
    // Half a line is left out while its file is new and plain, and else is a bad record. The content shows neither.
    const isFinished =
      accounts.every(({ unfinishedBytes }) => !unfinishedBytes) && !reader?.hasRejectedHalfLine
    const canBeKept = isUndamaged && isFinished && isRepeatable
    const entry: StateEntry = {
      id: newId(),
      input,
      fingerprint: gap.fingerprint,
      lastName: file.name,
      start: extent.start,
      end: fileContinues ? extent.end : OPEN_END,
      ...dependencies,
      evidence: dependencies && canBeKept ? dependencies.evidence : [],
      fileName: result.fileWasRead ? file.name : dependencies?.fileName,
      reads,
      members:
        members && canBeKept
          ? accounts.map((one) => [one.codec, one.records, one.rejected, one.holeBytes])
          : undefined,
      lines: reader?.body.lines?.lines,
      ...this.keepOutput(result, folder),
    }
    return { gap: number, entry, accounts, codec: content.account.codec }
  }

  /** Appends what job code has read so far, ahead of the entry that depends on it. */
  private recordReads(): Pick<StateEntry, 'reads'> & { isRepeatable: boolean } {
    const { readLog } = this.environment
    if (!readLog) return { isRepeatable: true }
    readLog.checkpoint()
    const { id: log, facts, hazards } = readLog
    for (const hazard of hazards) this.count(hazard, 1)
    if (hazards.size > 0) return { isRepeatable: false }
    if (facts.length > this.factsWritten) {
      const reads = { log, from: this.factsWritten, facts: facts.slice(this.factsWritten) }
      this.index.add({ reads })
      this.result.reads.push(reads)
      this.factsWritten = facts.length
    }
    return { isRepeatable: true, reads: facts.length > 0 ? { log, count: facts.length } : undefined }
  }

  private keepOutput(result: MapResult, outputFolder: string) {
    const { workerState, settings } = this.environment
    const keep = <F extends { path: string }>(file: F) =>
      keepFile(this.spec.state.folder, file, () => workerState.markAlive())
    const { runs, staged, files, rejects, firstRejections, keyTypes } = result
    const counters = { ...result.counters }
    for (const name of WORK_COUNTERS) this.count(name, counters[name] ?? 0)
    for (const name of [...WORK_COUNTERS, ...COUNTED_ELSEWHERE]) delete counters[name]
    if (staged) delete counters.MAP_OUTPUT_RECORDS
    for (const activity of ACTIVITIES) this.result.timings[activity] += result.timings[activity]
    return {
      firstRejections,
      keyTypes,
      counters,
      runs: runs.map(keep),
      pairs: staged && keep(staged),
      rejects: rejects && keep(rejects),
      outputs: files.map((name) => keep({ name, path: join(outputFolder, name) })),
      compress: settings.compress,
    }
  }

  private count(name: string, by: number): void {
    this.result.counters[name] = (this.result.counters[name] ?? 0) + by
  }

  private progressAt(gap: Gap, storedBytes: number): number {
    const weight = gapWeight(gap)
    const done = gap.codec ? (weight * storedBytes) / gap.file.size : storedBytes
    return (this.doneWeight + Math.min(weight, done)) / this.totalWeight
  }
}

/** Finds the `file:line` of a record of a gap, by reading the gap again as one extent. */
export function locateInGap(environment: TaskEnvironment, { gap, ordinal }: { gap: Gap; ordinal: number }) {
  const content = new FileContent(environment, gap)
  const reader = new ExtentReader(content, gap, readOptions(environment, skipUpTo(Infinity)), newSecret())
  return reader.locate(ordinal).finally(() => reader.dependencies.close().then(() => content.close()))
}
