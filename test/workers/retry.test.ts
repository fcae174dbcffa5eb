// The policy itself. What a job does with it is in test/faults/attempts.test.ts.

import { expect, test } from 'vitest'
import { WorkerFailure } from '../../dist/lib/workers/failure.js'
import { withRetries } from '../../dist/lib/workers/retry.js'

test.each([
  ['a final failure', ['final'], 'failed', 1],
  ['running out of memory', ['memory'], 'failed', 1],
  ['the same job error twice', ['job', 'job'], 'failed', 2],
  ['a job error that does not repeat', ['job', 'crash', 'job'], 'succeeded', 4],
  ['transient errors', ['transient', 'corrupt'], 'succeeded', 3],
  ['as many failures as are allowed', Array(4).fill('crash'), 'failed', 4],
  ['any number of preemptions', Array(9).fill('preempted'), 'succeeded', 10],
])('%s', async (_, kinds, outcome, attempts) => {
  let made = 0
  async function attempt() {
    const kind = kinds[made++]
    if (kind) throw new WorkerFailure({ kind, name: 'JobError', message: `attempt_${made}: ${kind}` })
    return 'succeeded'
  }
  const job = { pool: { isClosed: false }, settings: { maxAttempts: 4 } }
  expect([await withRetries(job, attempt).catch(() => 'failed'), made]).toEqual([outcome, attempts])
})
