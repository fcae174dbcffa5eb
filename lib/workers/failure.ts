// An error as it crosses from a worker to the pool, with what the scheduler needs to decide on a retry.

import { codeOf, InputError, partsOf, RiffleError, UsageError } from '../base/errors.js'
import { type Message, spell } from '../base/message.js'
import { printableLines } from '../base/text.js'
import { CorruptScratchError } from '../scratch/scratch.js'
import { JobError } from '../task/job-error.js'
import type { Heartbeat } from '../task/worker-state.js'

/** System errors that may well not happen again. */
const TRANSIENT_CODES = new Set(
  'EIO EAGAIN EINTR EBUSY EMFILE ENFILE ENOMEM ESTALE ETIMEDOUT ECONNRESET ECONNREFUSED EPIPE EAI_AGAIN'.split(
    ' ',
  ),
)

export interface Failure {
  /**
   * `final` would happen again. `job` came from the job's code, which may depend on the outside world.
   * `transient` came from the system. The rest say that the worker was lost; if it was `preempted`, that was to
   * free memory, and the next attempt will have more.
   */
  readonly kind: 'final' | 'job' | 'transient' | 'corrupt' | 'crash' | 'timeout' | 'memory' | 'preempted'
  readonly name: string
  readonly message: Message
  /** The scratch file that was `corrupt`. */
  readonly path?: string
}

/** Describes what a worker caught. */
export function failureOf(error: unknown): Failure {
  const isTransient = TRANSIENT_CODES.has(codeOf(error) ?? '')
  if (!(error instanceof RiffleError)) {
    const message = printableLines(error instanceof Error ? (error.stack ?? error.message) : String(error))
    return { kind: isTransient ? 'transient' : 'job', name: 'JobError', message }
  }
  const [name, message] = [error.name, partsOf(error)]
  if (error instanceof CorruptScratchError) return { kind: 'corrupt', name, message, path: error.path }
  if (isTransient) return { kind: 'transient', name, message }
  const isFromJob = error instanceof JobError && !(error.cause instanceof RiffleError)
  return { kind: isFromJob ? 'job' : 'final', name, message }
}

/** A failure of the worker itself. */
export function lostWorker(kind: 'crash' | 'timeout' | 'memory' | 'preempted', message: Message): Failure {
  return { kind, name: 'JobError', message }
}

/** What a call to the pool rejects with. */
export class WorkerFailure extends Error {
  constructor(
    readonly failure: Failure,
    /** What the worker was last seen doing. */
    readonly heartbeat?: Heartbeat,
  ) {
    super(spell(failure.message, 'api'))
  }
}

/** The error that a user gets for a failure. */
export function errorOf({ name, message }: Failure): RiffleError {
  return new ([UsageError, InputError, JobError].find((type) => type.name === name) ?? RiffleError)(message)
}
