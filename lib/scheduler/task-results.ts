// Adds the results of a job's tasks to its status, its `--rejects` file and `results()`, whether they come from
// a local worker, a YARN container or a state folder.

import type { ByteStream } from '../../codecs/codec.js'
import { RiffleError } from '../base/errors.js'
import { REJECTIONS_SHOWN } from '../base/limits.js'
import { message } from '../base/message.js'
import { ACTIVITIES } from '../base/metrics.js'
import { printable } from '../base/text.js'
import { SKIP_ALL } from '../base/units.js'
import { skipAdvice } from '../input/split-reader.js'
import { allWereBad, placeOf } from '../task/advice.js'
import { HEAVIEST_KEYS } from '../task/heavy-keys.js'
import { assertKeysCanJoin } from '../task/key-types.js'
import type { MapResult, ReduceResult } from '../task/spec.js'
import { withRetries } from '../workers/retry.js'
import type { SubmittedJob } from './submitted-job.js'
import type { Tracker } from './tracker.js'

export interface TaskResult
  extends Pick<MapResult, 'counters'>,
    Partial<
      Pick<MapResult, 'timings' | 'headers' | 'accounts' | 'firstRejections' | 'keyTypes' | 'findings'>
    >,
    Partial<Pick<ReduceResult, 'heaviestKeys' | 'longestKeyMs'>> {
  /** Of its successful attempt. */
  readonly id?: string
  /** Which of the step's inputs a map task read. */
  readonly input?: number
}

/** With no bound on skipping, a wrong format would otherwise succeed with an empty answer. */
function assertSomeWereGood(results: readonly TaskResult[]): void {
  const total = (name: string) => results.reduce((sum, { counters }) => sum + (counters[name] ?? 0), 0)
  const first = results.find(({ firstRejections }) => firstRejections?.length)?.firstRejections?.[0]
  const good = total('MAP_INPUT_RECORDS') + total('REUSED_INPUT_RECORDS') - total('MAP_REFUSED_RECORDS')
  if (first && good === 0) throw allWereBad(total('MAP_SKIPPED_RECORDS'), first)
}

/** The results of one job. Each belongs to the step that the tracker says is under way. */
export class TaskResults {
  /** For the writing step, once the step before it has ended. */
  layout?: unknown
  private skipped = 0

  constructor(
    private readonly job: SubmittedJob,
    private readonly tracker: Tracker,
  ) {}

  /** How many more bad records the job may skip. */
  get skipsLeft(): number {
    return this.job.settings.skipBad - this.skipped
  }

  /** Adds a task's result as soon as it has ended. Throws if it disagrees with the job's other results or limits. */
  add(result: TaskResult): void {
    const { job, tracker, step } = this
    const { steps } = job.plan
    this.countSkipped(result)
    job.committer?.checkHeaders(result.headers)
    // The writing step's pairs were counted when the job emitted them.
    for (const [name, by] of Object.entries(result.counters))
      if (!steps[step].isWriting || name === 'BYTES_WRITTEN') tracker.count(name, by)
    for (const activity of ACTIVITIES) tracker.timings[activity] += result.timings?.[activity] ?? 0
    // What one step hands to the next is neither the job's input nor its output.
    if (step === 0) for (const account of result.accounts ?? []) tracker.ledger.add(account)
    if (step < steps.length - 1) return
    const written = steps[step].reducers === 0 ? 'MAP_OUTPUT_RECORDS' : 'REDUCE_OUTPUT_RECORDS'
    tracker.outputRecords += result.counters[written] ?? 0
  }

  /** Records what must be in input order, once all of a phase's results have been added. */
  async endPhase<R extends TaskResult>(
    results: readonly R[],
    rejectsOf: (result: R) => ByteStream | undefined,
  ): Promise<void> {
    const { job, tracker } = this
    const { inputNames } = job.plan.steps[this.step]
    const types = inputNames.map(() => new Set<string>())
    for (const result of results) {
      const { firstRejections = [], keyTypes = [], input = 0 } = result
      tracker.rejections.push(...firstRejections.slice(0, REJECTIONS_SHOWN - tracker.rejections.length))
      this.addHeavyKeys(result)
      for (const type of keyTypes) types[input].add(type)
      const rejects = job.settings.skipBad > 0 && rejectsOf(result)
      if (rejects) await job.writeRejects(rejects)
    }
    if (job.settings.skipBad === SKIP_ALL) assertSomeWereGood(results)
    assertKeysCanJoin(new Map(inputNames.map((name, input) => [name, types[input]])))
    const findings = results.flatMap((result) => (result.findings === undefined ? [] : [result.findings]))
    if (job.plan.isSealed && job.plan.steps.at(this.step + 1)?.isWriting)
      this.layout = await withRetries(job, () => job.pool.call('layOutOutput', findings))
  }

  private addHeavyKeys({ id, heaviestKeys = [], longestKeyMs }: TaskResult): void {
    const { job, tracker, step } = this
    // A query's later steps rank and sort its rows, by keys that are not in the data. So does the writing step.
    if (heaviestKeys.length === 0 || (tracker.query && step > 0) || job.plan.steps[step].isWriting) return
    const attempt = tracker.attempts.findLast((one) => one.id === id)
    if (attempt) Object.assign(attempt, { heaviestKey: heaviestKeys[0], longestKeyMs })
    tracker.heaviestKeys.push(...heaviestKeys.map((key) => ({ ...key, step: step + 1 })))
    tracker.heaviestKeys.sort((a, b) => b.records - a.records).splice(HEAVIEST_KEYS)
  }

  /** Tasks that run together cannot see each other's bad records, so only the total shows if there are too many. */
  private countSkipped({ counters, firstRejections = [] }: TaskResult): void {
    this.skipped += counters.MAP_SKIPPED_RECORDS ?? 0
    if (this.skipsLeft >= 0) return
    const [first] = firstRejections
    const advice = skipAdvice(this.job.settings.skipBad)
    throw new RiffleError(
      message`${placeOf(first)}: bad record: ${printable(first.reason)}\n  ${first.text}\n${advice}`,
    )
  }

  private get step(): number {
    return this.tracker.progress.step - 1
  }
}
