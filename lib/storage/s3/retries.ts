// When to try an S3 request again: after a random pause whose bound doubles, as AWS asks.

import { setTimeout as sleep } from 'node:timers/promises'
import { S3Error } from './errors.js'
import { s3Settings } from './settings.js'

const FIRST_PAUSE_MS = 100
const LONGEST_PAUSE_MS = 20_000
/** These more often mean a wrong endpoint than a passing fault, so they get only a few attempts. */
const NOBODY_THERE = ['ECONNREFUSED', 'ENOTFOUND']
const ATTEMPTS_AT_NOBODY = 5

/** Counts the failures of one operation. */
export class Retries {
  failures = 0

  /** Calls `attempt` until it succeeds, or fails for good. */
  async run<T>(attempt: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await attempt()
      } catch (error) {
        await this.pauseOrThrow(error)
      }
    }
  }

  async pauseOrThrow(error: unknown): Promise<void> {
    if (!(error instanceof S3Error) || !error.transient) throw error
    const { maxAttempts } = await s3Settings()
    const limit = Math.min(maxAttempts, NOBODY_THERE.includes(error.code) ? ATTEMPTS_AT_NOBODY : Infinity)
    if (++this.failures >= limit) throw error
    await sleep(Math.random() * Math.min(FIRST_PAUSE_MS * 2 ** (this.failures - 1), LONGEST_PAUSE_MS))
  }
}
