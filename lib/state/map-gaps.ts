// A map task under --state. Each segment is mapped as a task of its own would be, from `setup` to `cleanup`, so
// that its output owes nothing to its neighbours, and is entered in the folder as soon as it is finished.

import { join } from 'node:path'
import { ACTIVITIES, type Counters, noTimings } from '../base/metrics.js'
import { type FileAccount, wholeFile } from '../input/split.js'
import { SplitReader, skipUpTo } from '../input/split-reader.js'
import type { TaskEnvironment } from '../task/environment.js'
import { readOptions, runMapTask } from '../task/map-task.js'
import type { AttemptResult, MapResult } from '../task/spec.js'
import { Content } from './content.js'
import { newSecret } from './digest.js'
import { type Entry, isReusable, OPEN_END, type Span, type StateAccess } from './entry.js'
import { keepFile, newId } from './files.js'
import { type Gap, nextMultiple, weightOf } from './gaps.js'
import { IndexWriter } from './index-file.js'
import type { LogPart } from './read-logs.js'
import { SegmentReader } from './segment-reader.js'
import { sourceOf } from './survey.js'

/** These count work that was done, which a later run does not do again. */
const WORK_COUNTERS = ['SPILLED_RECORDS', 'SPILLED_BYTES']
/** These are counted for whole files, and when the output is really written. */
const COUNTED_ELSEWHERE = ['BYTES_READ', 'BYTES_WRITTEN']

/** One attempt at a task of gaps. */
export interface GapsSpec {
  readonly id: string
  readonly index: number
  readonly reducers?: number
  readonly skipsLeft: number
  readonly hasOutputFolder: boolean
  readonly state: StateAccess
  readonly gaps: readonly Gap[]
}

/** A segment that has just been mapped. */
export interface Mapped {
  /** The number of its gap in the task. */
  readonly gap: number
  readonly entry: Entry
  /** One for each member, if it is a bundle. */
  readonly accounts: readonly FileAccount[]
}

/** Maps some gaps, and keeps their output. */
export async function mapGaps(environment: TaskEnvironment, spec: GapsSpec) {
  const task = new GapsTask(environment, spec)
  try {
    for (const number of spec.gaps.keys()) await task.mapGap(number)
  } finally {
    task.index.close()
  }
  return task.result satisfies AttemptResult
}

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
    this.totalWeight = spec.gaps.reduce((total, gap) => total + weightOf(gap), 0)
    this.skipsLeft = spec.skipsLeft
  }

  async mapGap(number: number): Promise<void> {
    const gap = this.spec.gaps[number]
    const content = new Content(sourceOf(this.environment, gap))
    try {
      for (let { start } = gap, recordsBefore = 0; start < gap.end; ) {
        const end = Math.min(gap.end, nextMultiple(start, gap.cellBytes))
        const mapped = await this.mapSegment(number, content, { start, end }, recordsBefore)
        if (isReusable(mapped.entry)) this.index.add({ entry: mapped.entry })
        this.result.mapped.push(mapped)
        start = mapped.entry.end
        recordsBefore += mapped.accounts[0].records
      }
    } finally {
      await content.close()
    }
    this.doneWeight += weightOf(gap)
  }

  private async mapSegment(
    number: number,
    content: Content,
    span: Span,
    recordsBefore: number,
  ): Promise<Mapped> {
    const { environment } = this
    const { state, gaps, hasOutputFolder, index, reducers } = this.spec
    const gap = gaps[number]
    const { input, file, members } = gap
    const { format } = environment.steps[0].inputs[input]
    const countsLines = environment.settings.skipBad > 0
    const id = `${this.spec.id}.${this.result.mapped.length}`
    const folder = join(environment.scratchFolder, id)
    const destination = { kind: 'held', typed: true, folder: hasOutputFolder ? folder : undefined } as const
    const splits = members?.map(wholeFile) ?? [{ file, ...span }]

    let reader: SegmentReader<unknown> | undefined
    const result = await runMapTask(
      environment,
      { id, step: 0, index, reducers, input, splits, destination, skipsLeft: this.skipsLeft },
      members
        ? undefined
        : {
            split: number,
            recordsBefore,
            progress: () =>
              this.progressAt(gap, gap.codec ? content.storedAt : (reader?.body.at ?? 0) - gap.start),
            open: (options) => {
              if (file.isStream) return new SplitReader({ file, start: 0, end: 0 }, format, options)
              reader = new SegmentReader(content, span, format, options, state.secret, countsLines)
              return reader
            },
          },
    ).catch(async (error) => {
      await reader?.close()
      throw error
    })
    const seen = await reader?.close()
    const { accounts } = result
    const isSound = accounts.every(({ damage }) => !damage)
    this.skipsLeft -= result.counters.MAP_SKIPPED_RECORDS
    const goesOn = reader && reader.body.at > span.end && isSound
    const { reads, isRepeatable } = this.recordReads()
    const canBeKept = isSound && isRepeatable
    const entry: Entry = {
      ...{ id: newId(), input, fingerprint: gap.fingerprint, lastName: file.name },
      ...{ start: span.start, end: goesOn ? span.end : OPEN_END },
      evidence: seen && canBeKept ? seen.evidence : [],
      reads,
      members:
        members && canBeKept
          ? accounts.map((one) => [one.codec, one.records, one.rejected, one.holeBytes])
          : undefined,
      fileName: result.fileWasRead ? file.name : seen?.fileName,
      changedMs: seen?.changedMs,
      lines: reader?.body.lines?.lines,
      ...this.keepOutput(result, folder),
    }
    return { gap: number, entry, accounts }
  }

  /** Writes down what job code has read so far, ahead of the entry that depends on it. */
  private recordReads(): Pick<Entry, 'reads'> & { isRepeatable: boolean } {
    const { readLog } = this.environment
    if (!readLog) return { isRepeatable: true }
    readLog.checkpoint()
    const { id: log, facts, hazards } = readLog
    const { counters } = this.result
    for (const hazard of hazards) counters[hazard] = (counters[hazard] ?? 0) + 1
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
    const { vitals, settings } = this.environment
    const keep = <F extends { path: string }>(file: F) =>
      keepFile(this.spec.state.folder, file, () => vitals.beat())
    const { runs, held, files, rejects, firstRejections, keyTypes } = result
    const counters = { ...result.counters }
    for (const name of WORK_COUNTERS)
      this.result.counters[name] = (this.result.counters[name] ?? 0) + (counters[name] ?? 0)
    for (const name of [...WORK_COUNTERS, ...COUNTED_ELSEWHERE]) delete counters[name]
    if (held) delete counters.MAP_OUTPUT_RECORDS
    for (const activity of ACTIVITIES) this.result.timings[activity] += result.timings[activity]
    return {
      ...{ firstRejections, keyTypes, counters },
      runs: runs.map(keep),
      pairs: held && keep(held),
      rejects: rejects && keep(rejects),
      outputs: files.map((name) => keep({ name, path: join(outputFolder, name) })),
      compress: settings.compress,
    }
  }

  private progressAt(gap: Gap, storedBytes: number): number {
    const weight = weightOf(gap)
    const done = gap.codec ? (weight * storedBytes) / gap.file.size : storedBytes
    return (this.doneWeight + Math.min(weight, done)) / this.totalWeight
  }
}

/** Gives `use` a reader of a whole gap, which has the same records as its segments have together. */
export async function readingGap<T>(
  environment: TaskEnvironment,
  gap: Gap,
  use: (reader: SplitReader<unknown>) => Promise<T>,
): Promise<T> {
  const content = new Content(sourceOf(environment, gap))
  const { format } = environment.steps[0].inputs[gap.input]
  const reader = new SegmentReader(
    content,
    gap,
    format,
    readOptions(environment, skipUpTo(Infinity)),
    newSecret(),
  )
  try {
    return await use(reader)
  } finally {
    await reader.close()
    await content.close()
  }
}
