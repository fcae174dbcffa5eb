// When to try an S3 request again: after a random pause whose bound doubles, as AWS asks.

import { setTimeout as sleep } from 'node:timers/promises'
import { S3Error } from './errors.js'
import { s3Settings } from './settings.js'

const FIRST_PAUSE_MS = 100
const LONGEST_PAUSE_MS = 20_000
/** By the error's code, how often an endpoint that has never answered is tried. A timeout takes a minute. */
const ATTEMPTS_AT_NOBODY: Readonly<Record<string, number>> = {
  ECONNREFUSED: 5,
  ENOTFOUND: 5,
  EAI_AGAIN: 5,
  EHOSTUNREACH: 5,
  ENETUNREACH: 5,
  ETIMEDOUT: 2,
}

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
    const { maxAttempts, connections } = await s3Settings()
    const limit = connections.haveWorked ? Infinity : (ATTEMPTS_AT_NOBODY[error.code] ?? Infinity)
    if (++this.failures >= Math.min(maxAttempts, limit)) throw error
    await sleep(Math.random() * Math.min(FIRST_PAUSE_MS * 2 ** (this.failures - 1), LONGEST_PAUSE_MS))
  }
}
