// The retry policy: which failures of a worker are worth another attempt, how many, and after what pause.

import { setTimeout as delay } from 'node:timers/promises'
import { type Message, spell } from '../base/message.js'
import { errorOf, type Failure, WorkerFailure } from './failure.js'
import type { WorkerPool } from './pool.js'

const FIRST_BACKOFF_MS = 50

interface RetryOptions {
  readonly pool: WorkerPool
  readonly settings: { readonly maxAttempts: number }
  readonly signal?: AbortSignal
}

interface RetryHooks {
  /** Is given every failure, and may add to its message. It throws to forbid another attempt. */
  explain?(error: WorkerFailure): Promise<Failure>
  /** Cleans up after a failure that will be retried. */
  recover?(failure: Failure): void | Promise<void>
}

/** Whether another attempt would fail too, judging by this failure and the one before it. */
export function isPermanent({ kind, message }: Failure, previous: Failure | undefined): boolean {
  if (kind === 'final' || kind === 'memory') return true
  const withoutAttemptId = (text: Message = '') => spell(text, 'api').replace(/\battempt_\w+/, '')
  const isRepeated = withoutAttemptId(message) === withoutAttemptId(previous?.message)
  return (kind === 'job' || kind === 'timeout') && isRepeated
}

/** Repeats a call to the pool until it succeeds or fails for good. An attempt that was preempted does not count. */
export async function withRetries<T>(
  { pool, settings, signal }: RetryOptions,
  attempt: () => Promise<T>,
  { explain, recover }: RetryHooks = {},
): Promise<T> {
  let previous: Failure | undefined
  for (let failures = 0; ; ) {
    try {
      return await attempt()
    } catch (error) {
      if (!(error instanceof WorkerFailure) || pool.isClosed) throw error
      const failure = (await explain?.(error)) ?? error.failure
      if (failure.kind !== 'preempted') {
        if (isPermanent(failure, previous) || ++failures >= settings.maxAttempts) throw errorOf(failure)
        previous = failure
      }
      await recover?.(failure)
      if (failure.kind === 'transient')
        await delay(FIRST_BACKOFF_MS * 4 ** (failures - 1), undefined, { signal })
    }
  }
}

/** Gives a call one attempt, not counting those that are preempted. */
export function tryOnce<T>(pool: WorkerPool, attempt: () => Promise<T>): Promise<T> {
  return withRetries({ pool, settings: { maxAttempts: 1 } }, attempt)
}
