// How a job can be followed from outside: `--ui` and `--report`. The page's code is loaded only if asked for.

import { messageOf, RiffleError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import type { Settings } from '../base/settings.js'
import type { JobStatus } from '../task/status.js'
import { saveReport } from './report-file.js'

/** Lasts as long as its job. */
export interface Tracking {
  /** Where the job's page is served. */
  readonly url?: string
  /** Called once the status is final. `sources` are the files that it may quote. */
  finish(sources: readonly string[]): Promise<void>
}

async function serve(status: () => JobStatus) {
  const { PageServer } = await import('./server.js')
  return new PageServer(status).listen().catch((cause) => {
    throw new RiffleError(
      message`Cannot serve the job's page: ${messageOf(cause)}. Use ${option('report', 'x.html')}.`,
      { cause },
    )
  })
}

/** Starts whatever the settings ask for. */
export async function startTracking({ report, ui }: Settings, status: () => JobStatus): Promise<Tracking> {
  const server = ui ? await serve(status) : undefined
  return {
    url: server?.url,
    async finish(sources) {
      await server?.close()
      if (report !== undefined) await saveReport(report, status(), sources)
    },
  }
}
