// Runs the attempts of a task: names each, reports it to the tracker, and connects it to the job's streams.

import { RiffleError } from '../base/errors.js'
import { type Message, message, option, spell } from '../base/message.js'
import type { AttemptStatus } from '../task/status.js'
import { explainFailure, type TaskDescription } from '../workers/explain-failure.js'
import { errorOf } from '../workers/failure.js'
import type { CallHooks } from '../workers/pool.js'
import { withRetries } from '../workers/retry.js'
import type { StreamInputs } from '../workers/stream-inputs.js'
import type { OrderedOutput } from './ordered-output.js'
import { PrintedSoFar } from './printed-so-far.js'
import type { SubmittedJob } from './submitted-job.js'
import type { Tracker } from './tracker.js'

const PIPE_LOST = message`the job ran out of memory, and a pipe cannot be read again. Raise ${option('memory')}, lower ${option('workers')}, or give it a file.`

/** One task, as its attempts need to know it. */
export interface TaskRun extends TaskDescription {
  readonly step: number
  readonly index: number
  readonly output?: OrderedOutput
  /** Set for the reader of a shared input, which is tried again as a task is, but is not listed as one. */
  readonly isReader?: boolean
  /** Called before each attempt, to make again whatever it needs that has been lost. */
  prepare?(): Promise<void>
  progress?(fraction: number): void
  /** Called with a damaged scratch file, which `prepare` may be able to make again. */
  damaged?(path: string): void
}

interface RunningAttempt {
  readonly id: string
  /** Set once a worker has it. */
  status?: AttemptStatus
  hasReadPipe: boolean
}

export class AttemptRunner {
  private readonly tries = new Map<string, number>()

  constructor(
    private readonly job: SubmittedJob,
    private readonly tracker: Tracker,
    private readonly streams: StreamInputs,
  ) {}

  /** Resolves with the successful attempt's id and result. Its files are not yet committed. */
  async run<R extends object>(task: TaskRun, call: (id: string, hooks: CallHooks) => Promise<R>) {
    const { job, tracker } = this
    const printed = new PrintedSoFar()
    let current: RunningAttempt = { id: '', hasReadPipe: false }
    function end(state: 'succeeded' | 'failed' | 'killed', error?: Message): void {
      if (current.status?.state === 'running')
        tracker.attemptEnded(current.status, state, error && spell(error, tracker.audience))
    }
    const attempt = async () => {
      await task.prepare?.()
      const id = this.nextId(task)
      current = { id, hasReadPipe: false }
      printed.startAttempt()
      const result = await call(id, this.hooksFor(task, current, printed))
      if (!printed.isRepeated) throw outputDiffers(task)
      end('succeeded')
      return { ...result, id }
    }
    return withRetries(job, attempt, {
      async explain(error) {
        const failure = await explainFailure(job, error, current.id, task)
        const isPreempted = failure.kind === 'preempted'
        end(isPreempted ? 'killed' : 'failed', failure.message)
        if (current.hasReadPipe)
          throw errorOf(isPreempted ? { ...failure, message: message`${task.input}: ${PIPE_LOST}` } : failure)
        return failure
      },
      async recover({ path }) {
        await job.committer?.abortTask(current.id)
        if (path) task.damaged?.(path)
      },
    }).finally(() => end('killed'))
  }

  private nextId({ step, phase, index, isReader }: TaskRun): string {
    const job = this.job.id.replace(/^job_(.*)_\d+$/, '$1')
    const task = `${job}_${String(step + 1).padStart(4, '0')}_${isReader ? 'i' : phase[0]}_${String(index).padStart(6, '0')}`
    const number = this.tries.get(task) ?? 0
    this.tries.set(task, number + 1)
    return `attempt_${task}_${number}`
  }

  private hooksFor(task: TaskRun, attempt: RunningAttempt, printed: PrintedSoFar): CallHooks {
    return {
      started: (worker) => {
        if (task.isReader) return
        const { phase, input, work } = task
        attempt.status = this.tracker.attemptStarted({ id: attempt.id, phase, worker, input, work })
      },
      progress: (fraction) => task.progress?.(fraction),
      mapped(records) {
        // A count that is read while its worker changes it may lag, so the highest is kept.
        if (attempt.status && records > (attempt.status.records ?? 0)) attempt.status.records = records
      },
      status(text) {
        if (attempt.status) attempt.status.status = text
      },
      answer: async (question) => {
        const { code } = this.job
        if (question.ask === 'draft' && typeof code !== 'string') return void code.onDraft?.(question.draft)
        if (question.ask !== 'read' && question.ask !== 'write') return task.answer?.(question)
        if (question.ask === 'read') {
          attempt.hasReadPipe = true
          return this.streams.read(question.file)
        }
        const chunk = printed.newPartOf(question.chunk)
        if (!chunk) throw outputDiffers(task)
        await task.output?.writeLive(chunk, question.header)
        return undefined
      },
    }
  }
}

function outputDiffers({ input }: TaskRun): RiffleError {
  return new RiffleError(
    `${input}: a task failed after it had begun to print, and gave other output when it was tried again. ` +
      'Write to a folder with -o, where only a successful attempt counts.',
  )
}
