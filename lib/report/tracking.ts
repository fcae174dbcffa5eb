// `--ui` and `--report`. The page's code is loaded only if one of them needs it.

import { messageOf, RiffleError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import type { Settings } from '../base/settings.js'
import type { JobStatus } from '../task/status.js'
import { saveReport } from './report-file.js'

export interface Tracking {
  /** Where the job's page is served. */
  readonly url?: string
  /** Called once the status is final. `sources` are the files that it may quote. */
  finish(sources: readonly string[]): Promise<void>
}

async function serve(status: () => JobStatus) {
  const { servePage } = await import('./server.js')
  return servePage(status).catch((cause) => {
    throw new RiffleError(
      message`Cannot serve the job's page: ${messageOf(cause)}. Use ${option('report', 'x.html')}.`,
      { cause },
    )
  })
}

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
