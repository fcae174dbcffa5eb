// How a job can be followed from outside: `--report`.

import { writeFile } from 'node:fs/promises'
import { messageOf, RiffleError } from '../errors.js'
import type { Settings } from '../settings.js'
import type { JobStatus } from '../status.js'
import { printable } from '../text.js'

/** Lasts as long as its job. */
export interface Tracking {
  /** Where the job's page is served. */
  readonly url?: string
  /** Called once the status is final. */
  finish(): Promise<void>
}

/** Starts whatever the settings ask for. */
export async function startTracking({ report }: Settings, status: () => JobStatus): Promise<Tracking> {
  return {
    async finish() {
      if (report === undefined) return
      await writeFile(report, `${JSON.stringify(status(), undefined, 2)}\n`).catch((cause) => {
        throw new RiffleError(`Cannot write the report ${printable(report)}: ${messageOf(cause)}.`, { cause })
      })
    },
  }
}
