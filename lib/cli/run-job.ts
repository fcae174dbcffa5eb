// Running a job from the command line.

import { setFlagsFromString } from 'node:v8'
import type { Settings } from '../base/settings.js'
import type { Job } from '../job/job.js'
import type { JobOptions } from '../job/options.js'
import { settingsOf } from '../job/settings-of.js'
import type { JobSource } from '../runners/bundle.js'
import type { JobStatus } from '../task/status.js'
import { planMemory, workersFitting } from '../workers/memory-plan.js'
import { prepareWorkers } from '../workers/supervisor-process.js'

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGBREAK'] as const
/** One Ctrl-C may arrive twice: from the terminal, and from a parent that passes it on. */
const ECHO_MS = 1000

/** Has the supervisor, if it was started early, load at most this many of a job's workers. */
export function loadWorkers({ runner, memoryBytes, workers }: Settings, most: number): void {
  const fitting = Math.min(workers, workersFitting(memoryBytes))
  if (runner === 'local') prepareWorkers(planMemory(memoryBytes, fitting), Math.min(most, fitting))
}

/** A job whose output goes to stdout unless the options name a folder. */
export async function commandLineJob(code: string | JobSource, options: JobOptions): Promise<Job> {
  // Start a worker first, so that its code loads in parallel with the submitter's.
  loadWorkers(settingsOf(options), 1)
  const { Job } = await import('../job/job.js')
  return new Job(code, { ...options, output: options.output ?? process.stdout, results: false })
}

/**
 * This process counts against `--memory`, and V8 would let its garbage grow to several times what is live.
 * The call is delayed, because any flag voids Node's compiled code cache and so slows start-up.
 */
function keepHeapSmall(): void {
  setFlagsFromString('--semi-space-growth-factor=1')
  setFlagsFromString('--heap-growing-percent=20')
}

/** Runs a job with its progress on stderr. A signal kills it, so that it leaves nothing behind. */
export function runToCompletion(job: Job): Promise<JobStatus> {
  setTimeout(keepHeapSmall, 50).unref()
  return untilStopped(() => void job.kill(), job.waitForCompletion({ verbose: true }))
}

/** Waits for work. Meanwhile, a signal calls `stop` instead of ending the process, but for a second Ctrl-C. */
export async function untilStopped<T>(stop: () => void, work: Promise<T>): Promise<T> {
  function onSignal(): void {
    // Cleaning up may wait for a store that does not answer.
    setTimeout(() => process.off('SIGINT', onSignal), ECHO_MS).unref()
    stop()
  }
  for (const signal of STOP_SIGNALS) process.on(signal, onSignal)
  try {
    return await work
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, onSignal)
  }
}
