// Runs one task until an attempt succeeds, or until trying again is pointless.

import { setTimeout as delay } from 'node:timers/promises'
import { RiffleError } from '../../base/errors.js'
import { describe, formatBytes, printable } from '../../base/text.js'
import { asBuffer } from '../../bytes/byte-writer.js'
import { KeyReader } from '../../bytes/keys.js'
import type { SharingAnswer, SharingQuestion } from '../../input/segments.js'
import type { MapSpec, MapWork } from '../../task/spec.js'
import type { AttemptStatus } from '../../task/status.js'
import { errorOf, type Failure, isHopeless, lostWorker, WorkerFailure } from '../../workers/failure.js'
import type { CallHooks } from '../../workers/pool.js'
import type { StreamInputs } from '../../workers/stream-inputs.js'
import type { SubmittedJob } from '../runner.js'
import type { Tracker } from '../tracker.js'
import type { OrderedOutput } from './ordered-output.js'
import { PrintedSoFar } from './printed-so-far.js'

const FIRST_BACKOFF_MS = 50

/** One task, as its attempts need to know it. */
export interface TaskRun<R> {
  readonly phase: 'map' | 'reduce'
  readonly step: number
  readonly index: number
  /** What it reads, in words. */
  readonly input: string
  /** For naming the record that a lost worker was on. */
  readonly work?: MapWork & Pick<MapSpec, 'segment'>
  readonly output?: OrderedOutput
  /** Set for the reader of a shared input, which is tried again as a task is, but is not listed as one. */
  readonly isReader?: boolean
  /** Answers the questions about a shared input. */
  answer?(question: SharingQuestion): Promise<SharingAnswer | undefined>
  /** Called before each attempt, to make again whatever it needs that has been lost. */
  prepare?(): Promise<void>
  attempt(id: string, hooks: CallHooks): Promise<R>
  progress(fraction: number): void
  /** Hears of a damaged scratch file, which `prepare` may be able to make again. */
  damaged?(path: string): void
}

/** Runs the attempts of one job's tasks. */
export class Attempts {
  private readonly tries = new Map<string, number>()

  constructor(
    private readonly job: SubmittedJob,
    private readonly tracker: Tracker,
    private readonly streams: StreamInputs,
  ) {}

  /** Resolves with the successful attempt's id and result. Its files are not yet committed. */
  async run<R extends object>(task: TaskRun<R>): Promise<R & { id: string }> {
    const { job, tracker } = this
    let previous: Failure | undefined
    const printed = new PrintedSoFar()
    for (let failures = 0; ; ) {
      await task.prepare?.()
      const id = this.nextId(task)
      const { hooks, seen } = this.follow(id, task, printed)
      try {
        const result = await task.attempt(id, hooks)
        if (!printed.isRepeated) throw printedOtherwise(task)
        if (seen.status) tracker.attemptEnded(seen.status, 'succeeded')
        return { ...result, id }
      } catch (error) {
        if (!(error instanceof WorkerFailure) || job.pool.isClosed) {
          if (seen.status) tracker.attemptEnded(seen.status, 'killed')
          throw error
        }
        const failure = await explainFailure(job, error, id, task)
        const isOwn = failure.kind !== 'crowded'
        if (seen.status) tracker.attemptEnded(seen.status, isOwn ? 'failed' : 'killed', failure.message)
        if (seen.readPipe) throw errorOf(isOwn ? failure : crowdedOutOfPipe(task))
        if (isOwn && (isHopeless(failure, previous) || ++failures >= job.settings.maxAttempts))
          throw errorOf(failure)
        if (isOwn) previous = failure
        await job.committer?.abortTask(id)
        if (failure.path) task.damaged?.(failure.path)
        if (failure.kind === 'passing')
          await delay(FIRST_BACKOFF_MS * 4 ** (failures - 1), undefined, { signal: job.signal })
      }
    }
  }

  private nextId({ step, phase, index, isReader }: TaskRun<unknown>): string {
    const job = this.job.id.replace(/^job_(.*)_\d+$/, '$1')
    const task = `${job}_${String(step + 1).padStart(4, '0')}_${isReader ? 'i' : phase[0]}_${String(index).padStart(6, '0')}`
    const number = this.tries.get(task) ?? 0
    this.tries.set(task, number + 1)
    return `attempt_${task}_${number}`
  }

  private follow(id: string, task: TaskRun<unknown>, printed: PrintedSoFar) {
    printed.startAttempt()
    const seen: { status?: AttemptStatus; readPipe: boolean } = { readPipe: false }
    const hooks: CallHooks = {
      started: (worker) => {
        if (task.isReader) return
        const { phase, input, work } = task
        seen.status = this.tracker.attemptStarted({ id, phase, worker, input, work })
      },
      progress: task.progress,
      mapped: (records) => seen.status && this.tracker.attemptMapped(seen.status, records),
      status(text) {
        if (seen.status) seen.status.status = text
      },
      answer: async (question) => {
        if (question.ask !== 'read' && question.ask !== 'write') return task.answer?.(question)
        seen.readPipe ||= question.ask === 'read'
        if (question.ask === 'read') return this.streams.read(question.file)
        const chunk = printed.newPartOf(question.chunk)
        if (!chunk) throw printedOtherwise(task)
        await task.output?.writeLive(chunk, question.header)
        return undefined
      },
    }
    return { hooks, seen }
  }
}

function printedOtherwise({ input }: TaskRun<unknown>): RiffleError {
  return new RiffleError(
    `${input}: a task failed after it had begun to print, and gave other output when it was tried again. ` +
      'Write to a folder with -o, where only a successful attempt counts.',
  )
}

function crowdedOutOfPipe({ input }: TaskRun<unknown>): Failure {
  return lostWorker(
    'memory',
    `${input}: the job ran out of memory, and a pipe cannot be read again. Raise --memory, lower --workers, or give it a file.`,
  )
}

/** A worker that was lost could not say where it was, so its last pulse must. */
export async function explainFailure(
  job: Pick<SubmittedJob, 'pool'> & { settings: { memoryBytes: number } },
  { failure, pulse }: WorkerFailure,
  id: string,
  task: Pick<TaskRun<unknown>, 'phase' | 'input' | 'work' | 'answer'>,
): Promise<Failure> {
  if (!['crash', 'timeout', 'memory'].includes(failure.kind)) return failure
  let where = task.input
  if (pulse?.key) where = `At the key ${describe(new KeyReader().read(asBuffer(pulse.key), 0))}`
  const split = pulse?.record && task.work?.splits.at(pulse.record.split)
  if (pulse?.record && task.work && split) {
    const { ordinal } = pulse.record
    const { input, segment } = task.work
    const start = segment?.number ? segment.start : split.start
    where = `${printable(split.file.name)}, record ${ordinal + 1}${start > 0 ? ` from byte ${start}` : ''}`
    // After running out of memory, reading the same input again might well do the same.
    if ((segment || !split.file.isStream) && failure.kind !== 'memory') {
      where = await job.pool
        .call(
          'locateRecord',
          { input, split, segment, ordinal },
          { answer: task.answer as CallHooks['answer'] },
        )
        .catch(() => where)
    }
  }
  const limit = formatBytes(job.settings.memoryBytes)
  const problem =
    failure.kind === 'memory'
      ? `ran out of memory: ${failure.message}, and --memory is ${limit}. ` +
        "The engine's buffers spill to disk, so the job's own code is keeping too much. " +
        'Keep less (walk values without collecting them), or raise --memory.'
      : `failed: ${failure.message}.`
  return { ...failure, message: `${where}: the ${task.phase} task ${id} ${problem}` }
}
