import type { SubmittedJob } from '../scheduler/submitted-job.js'
import type { Tracker } from '../scheduler/tracker.js'

/** The input of one map task on a cluster, where starting a container takes a second or two. */
export const CLUSTER_TASK_BYTES = 256 << 20

/**
 * Runs every task of a job, and reports to the tracker. When it settles, no task is still running.
 * One that hands the job to a cluster calls `accepted` once the cluster has taken it.
 */
export type Runner = (job: SubmittedJob, tracker: Tracker, accepted: () => void) => Promise<void>
