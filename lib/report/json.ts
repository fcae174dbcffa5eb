// A job's status as `--report x.json` and `status.json` hold it.

import type { JobStatus } from '../task/status.js'

/** Raised when a field goes or changes its meaning. */
const REPORT_VERSION = 1

/** The text of the JSON report. */
export function jsonOf(status: JobStatus): string {
  return `${JSON.stringify({ reportVersion: REPORT_VERSION, ...status }, undefined, 2)}\n`
}
