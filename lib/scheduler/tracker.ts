// Gathers what a runner reports into a job's status.

import type { Audience } from '../base/message.js'
import { type Counters, noTimings } from '../base/metrics.js'
import type { Rejection } from '../input/split-reader.js'
import type { MapSpec } from '../task/spec.js'
import {
  type AttemptStatus,
  type FileStatus,
  type HeavyKey,
  type InputFields,
  type MemoryStatus,
  type Progress,
  type StepStatus,
  taskOf,
} from '../task/status.js'
import { FileLedger } from './file-ledger.js'

const MAX_MEMORY_SAMPLES = 400

/** Present in every status, so that a count of zero is never missing. */
const STANDARD_COUNTERS = [
  'MAP_INPUT_RECORDS',
  'MAP_OUTPUT_RECORDS',
  'MAP_OUTPUT_BYTES',
  'MAP_OUTPUT_MATERIALIZED_BYTES',
  'MAP_SKIPPED_RECORDS',
  'COMBINE_INPUT_RECORDS',
  'COMBINE_OUTPUT_RECORDS',
  'SPILLED_RECORDS',
  'SPILLED_BYTES',
  'REDUCE_SHUFFLE_BYTES',
  'REDUCE_INPUT_GROUPS',
  'REDUCE_INPUT_RECORDS',
  'REDUCE_OUTPUT_RECORDS',
  'BYTES_READ',
  'BYTES_WRITTEN',
  'TOTAL_LAUNCHED_MAPS',
  'TOTAL_LAUNCHED_REDUCES',
  'NUM_FAILED_MAPS',
  'NUM_FAILED_REDUCES',
]

/** What a runner knows of an attempt as it starts. */
interface AttemptStart extends Pick<AttemptStatus, 'id' | 'phase' | 'worker' | 'input'> {
  readonly work?: Pick<MapSpec, 'splits' | 'segment' | 'stagedInput'>
}

const newStep = (): StepStatus => ({ keys: 0, values: 0, isCombined: false, hasOwnReducers: false })

function readsOf(work: AttemptStart['work']): AttemptStatus['reads'] {
  if (!work?.stagedInput && work?.splits.some(({ file }) => file.isStream)) return 'pipe'
  return work?.segment && 'segment'
}

/** The changing part of a job's status. */
export class Tracker {
  progress: Progress = { map: 0, reduce: 0, step: 1, steps: 1 }
  outputRecords = 0
  trackingUrl?: string
  /** Set by a runner whose cluster gives the job an id of its own. */
  id?: string
  inputFields: readonly InputFields[] = []
  readonly attempts: AttemptStatus[] = []
  readonly steps = [newStep()]
  readonly timings = noTimings()
  readonly memory: MemoryStatus
  readonly heaviestKeys: HeavyKey[] = []
  readonly rejections: Rejection[] = []
  readonly ledger = new FileLedger()
  private readonly counts = new Map(STANDARD_COUNTERS.map((name) => [name, 0]))
  private sampleEveryMs = 50

  constructor(
    limitBytes: number,
    private readonly onProgress: (progress: Progress) => void,
    /** Set if the job was made from a query. */
    readonly query?: string,
  ) {
    this.memory = { limitBytes, peakBytes: 0, samples: [] }
  }

  /** Whose spelling of options the status, the report and the rejects use. */
  get audience(): Audience {
    return this.query ? 'query' : 'command'
  }

  get counters(): Counters {
    return Object.fromEntries(this.counts)
  }

  get files(): FileStatus[] {
    return this.ledger.files
  }

  /** The step under way. */
  get step(): StepStatus {
    return this.steps[this.progress.step - 1]
  }

  count(name: string, by = 1): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + by)
    if (name === 'REDUCE_INPUT_GROUPS') this.step.keys += by
    if (name === 'REDUCE_INPUT_RECORDS') this.step.values += by
    if (name === 'COMBINE_INPUT_RECORDS' && by > 0) this.step.isCombined = true
  }

  /** Within a step, progress never goes back, not even when an attempt fails. */
  advance(change: Partial<Progress>): void {
    const before = this.progress
    const next = { ...before, ...change }
    if (next.step === before.step) {
      next.map = Math.min(1, Math.max(next.map, before.map))
      next.reduce = Math.min(1, Math.max(next.reduce, before.reduce))
    }
    this.progress = next
    this.steps[next.step - 1] ??= newStep()
    if (next.map !== before.map || next.reduce !== before.reduce || next.step !== before.step)
      this.onProgress(next)
  }

  attemptStarted({ work, ...attempt }: AttemptStart, startedAt = Date.now()): AttemptStatus {
    const status: AttemptStatus = {
      ...attempt,
      step: this.progress.step,
      reads: readsOf(work),
      isRerun: this.hasSucceededBefore(attempt) || undefined,
      startedAt,
      state: 'running',
    }
    this.attempts.push(status)
    this.count(`TOTAL_LAUNCHED_${attempt.phase.toUpperCase()}S`)
    return status
  }

  attemptEnded(
    attempt: AttemptStatus,
    state: Exclude<AttemptStatus['state'], 'running'>,
    error?: string,
    finishedAt = Date.now(),
  ): void {
    Object.assign(attempt, { state, finishedAt, error, failedFile: this.fileNamedBy(error) })
    const tasks = `${attempt.phase.toUpperCase()}S`
    this.count(`MILLIS_${tasks}`, finishedAt - attempt.startedAt)
    if (state !== 'succeeded') this.count(`NUM_${state.toUpperCase()}_${tasks}`)
  }

  fileNamedBy(error: string | undefined): string | undefined {
    return error === undefined ? undefined : this.ledger.namedBy(error)
  }

  noteMemory(bytes: number): void {
    const { memory } = this
    const at = Date.now()
    memory.peakBytes = Math.max(memory.peakBytes, bytes)
    if (at - (memory.samples.at(-1)?.at ?? 0) < this.sampleEveryMs) return
    if (memory.samples.push({ at, bytes }) < MAX_MEMORY_SAMPLES) return
    memory.samples = memory.samples.filter((_, index) => index % 2 === 0)
    this.sampleEveryMs = (at - memory.samples[0].at) / memory.samples.length
  }

  private hasSucceededBefore({ id, input }: AttemptStart): boolean {
    if (id.endsWith('_0')) return false
    return this.attempts.some(
      (one) => one.state === 'succeeded' && one.input === input && taskOf(one.id) === taskOf(id),
    )
  }
}
