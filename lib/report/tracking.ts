// How a job can be followed from outside: `--ui` and `--report`. The page's code is loaded only if asked for.

import { createReadStream } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { text } from 'node:stream/consumers'
import { messageOf, RiffleError } from '../base/errors.js'
import type { Settings } from '../base/settings.js'
import { printable } from '../base/text.js'
import type { JobStatus } from '../task/status.js'
import { jsonOf } from './json.js'

const OPENING_OF_A_REPORT = /^$|^\{\s*"reportVersion"|<html [^>]*data-riffle-report/

/** Lasts as long as its job. */
export interface Tracking {
  /** Where the job's page is served. */
  readonly url?: string
  /** Called once the status is final. */
  finish(): Promise<void>
}

async function holdsSomethingElse(path: string): Promise<boolean> {
  const opening = await text(createReadStream(path, { end: 100 })).catch(() => '')
  return !OPENING_OF_A_REPORT.test(opening)
}

async function saveReport(path: string, status: JobStatus): Promise<void> {
  // A job that never began may have been refused because this path is one of its inputs.
  const neverBegan = status.state !== 'succeeded' && status.attempts.length === 0
  if (neverBegan && (await holdsSomethingElse(path))) return
  const render = /\.json$/i.test(path) ? jsonOf : (await import('./page/page.js')).pageOf
  await writeFile(path, render(status)).catch((cause) => {
    throw new RiffleError(`Cannot write the report ${printable(path)}: ${messageOf(cause)}.`, { cause })
  })
}

async function serve(status: () => JobStatus) {
  const { PageServer } = await import('./server.js')
  return new PageServer(status).listen().catch((cause) => {
    throw new RiffleError(`Cannot serve the job's page: ${messageOf(cause)}. Use --report x.html.`, { cause })
  })
}

/** Starts whatever the settings ask for. */
export async function startTracking({ report, ui }: Settings, status: () => JobStatus): Promise<Tracking> {
  const server = ui ? await serve(status) : undefined
  return {
    url: server?.url,
    async finish() {
      await server?.close()
      if (report !== undefined) await saveReport(report, status())
    },
  }
}
