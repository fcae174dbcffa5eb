// Running a job from the command line.

import type { JobSource } from '../job/bundle.js'
import { Job } from '../job/job.js'
import type { JobOptions } from '../job/options.js'
import type { JobStatus } from '../status.js'

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** A job whose output goes to stdout unless the options name a folder. */
export function commandLineJob(code: string | JobSource, options: JobOptions): Job {
  return new Job(code, { ...options, output: options.output ?? process.stdout, results: false })
}

/** Runs a job with its progress on stderr. A signal kills it, so that it leaves nothing behind. */
export function runToCompletion(job: Job): Promise<JobStatus> {
  return untilStopped(() => void job.kill(), job.waitForCompletion({ verbose: true }))
}

/** Waits for work. Meanwhile, a signal calls `stop` instead of ending the process. */
export async function untilStopped<T>(stop: () => void, work: Promise<T>): Promise<T> {
  for (const signal of STOP_SIGNALS) process.on(signal, stop)
  try {
    return await work
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, stop)
  }
}
