// Gathers what a runner reports into a job's status.

import { REJECTIONS_SHOWN } from '../base/limits.js'
import { ACTIVITIES, type Counters, noTimings } from '../base/metrics.js'
import type { FileAccount } from '../input/split.js'
import type { Rejection } from '../input/split-reader.js'
import type { AttemptResult } from '../task/spec.js'
import type { AttemptStatus, HeavyKey, MemoryStatus, Progress } from '../task/status.js'

const MAX_MEMORY_SAMPLES = 400
const HEAVIEST_KEYS = 10

/** Present in every status, so that nobody has to tell zero from missing. */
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

/** The changing part of a job's status. */
export class Tracker {
  progress: Progress = { map: 0, reduce: 0, step: 1, steps: 1 }
  outputRecords = 0
  trackingUrl?: string
  /** Set by a runner whose cluster gives the job an id of its own. */
  id?: string
  readonly attempts: AttemptStatus[] = []
  readonly timings = noTimings()
  readonly memory: MemoryStatus
  readonly heaviestKeys: HeavyKey[] = []
  readonly rejections: Rejection[] = []
  private readonly counts = new Map(STANDARD_COUNTERS.map((name) => [name, 0]))
  private readonly accounts = new Map<string, FileAccount>()
  private sampleEveryMs = 50

  constructor(
    limitBytes: number,
    private readonly onProgress: (progress: Progress) => void,
  ) {
    this.memory = { limitBytes, peakBytes: 0, samples: [] }
  }

  get counters(): Counters {
    return Object.fromEntries(this.counts)
  }

  get files(): FileAccount[] {
    return [...this.accounts.values()]
  }

  count(name: string, by = 1): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + by)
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
    if (next.map !== before.map || next.reduce !== before.reduce || next.step !== before.step)
      this.onProgress(next)
  }

  attemptStarted(
    attempt: Pick<AttemptStatus, 'id' | 'phase' | 'worker' | 'input'>,
    startedAt = Date.now(),
  ): AttemptStatus {
    const status: AttemptStatus = { ...attempt, startedAt, state: 'running' }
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
    Object.assign(attempt, { state, finishedAt, error })
    const tasks = `${attempt.phase.toUpperCase()}S`
    this.count(`MILLIS_${tasks}`, finishedAt - attempt.startedAt)
    if (state !== 'succeeded') this.count(`NUM_${state.toUpperCase()}_${tasks}`)
  }

  /** Adds the counters and timings of a task's one successful attempt. */
  addResult({ counters, timings }: Pick<AttemptResult, 'counters' | 'timings'>): void {
    for (const [name, by] of Object.entries(counters)) this.count(name, by)
    for (const activity of ACTIVITIES) this.timings[activity] += timings[activity]
  }

  /** Adds splits' accounts to those of their files, which are listed in the order of their first mention. */
  addAccounts(accounts: Iterable<FileAccount>): void {
    for (const account of accounts) {
      const total = this.accounts.get(account.file)
      if (!total) {
        this.accounts.set(account.file, { ...account })
        continue
      }
      for (const field of ['bytes', 'records', 'rejected', 'holeBytes'] as const)
        total[field] += account[field]
      total.codec ??= account.codec
      if (account.damage) total.damage ??= account.damage
    }
  }

  addRejections(rejections: readonly Rejection[]): void {
    this.rejections.push(...rejections.slice(0, REJECTIONS_SHOWN - this.rejections.length))
  }

  addHeavyKeys(keys: readonly HeavyKey[]): void {
    this.heaviestKeys.push(...keys)
    this.heaviestKeys.sort((a, b) => b.records - a.records).splice(HEAVIEST_KEYS)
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
}
