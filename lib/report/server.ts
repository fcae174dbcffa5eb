// Serves a running job's page to this machine only. Nothing can be changed through it.
//
// The path is a secret, which keeps out the machine's other users. The Host header must be a loopback name,
// which keeps out a web site that has pointed its own name at 127.0.0.1.

import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { JobStatus } from '../task/status.js'
import { contentOf, pageOf } from './page/page.js'
import { jsonOf } from './report-file.js'

const UPDATE_EVERY_MS = 500
/** Rendering shares a thread with the scheduler, so it pauses for this many times as long as it took. */
const PAUSE_FACTOR = 20
/** How long the end of a job waits for a page to read its last update. */
const LAST_UPDATE_TIMEOUT_MS = 1000

/** Any port is allowed, because a tunnel may use a different one. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/i

const HEADERS = {
  'Cache-Control': 'no-store',
  'Content-Security-Policy': "frame-ancestors 'none'",
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
}

function begin(response: ServerResponse, code: number, type: string): ServerResponse {
  return response.writeHead(code, { ...HEADERS, 'Content-Type': `${type}; charset=utf-8` })
}

/** Serves the page on a free port, with `status.json` and `events` beside it. */
export async function servePage(status: () => JobStatus) {
  const root = `/${randomBytes(16).toString('hex')}/`
  const watchers = new Set<ServerResponse>()
  const event = () => `data: ${JSON.stringify(contentOf(status()))}\n\n`
  let timer: NodeJS.Timeout

  function answer({ method, url = '', headers }: IncomingMessage, response: ServerResponse): void {
    const refuse = (code: number, why: string) => void begin(response, code, 'text/plain').end(`${why}\n`)
    const name = nameUnder(root, url)
    if (!LOOPBACK_HOST.test(headers.host ?? '')) refuse(403, 'Use the address 127.0.0.1.')
    else if (method !== 'GET' && method !== 'HEAD') refuse(405, 'This page is read-only.')
    else if (name === '') begin(response, 200, 'text/html').end(pageOf(status()))
    else if (name === 'status.json') begin(response, 200, 'application/json').end(jsonOf(status()))
    else if (name !== 'events') refuse(404, 'Use the whole tracking URL.')
    else if (method === 'HEAD') begin(response, 200, 'text/event-stream').end()
    else {
      begin(response, 200, 'text/event-stream').write(event())
      watchers.add(response.on('close', () => watchers.delete(response)))
    }
  }

  function update(): void {
    const startedAt = performance.now()
    // A page that has not read the last update misses this one, so that nothing queues for it.
    const ready = [...watchers].filter((watcher) => !watcher.writableNeedDrain)
    const next = ready.length > 0 ? event() : ''
    for (const watcher of ready) watcher.write(next)
    timer = setTimeout(update, Math.max(UPDATE_EVERY_MS, PAUSE_FACTOR * (performance.now() - startedAt)))
  }

  /** Sends the final status to each open page, which goes on showing it, and stops the server. */
  async function close(): Promise<void> {
    clearTimeout(timer)
    const signal = AbortSignal.timeout(LAST_UPDATE_TIMEOUT_MS)
    const last = watchers.size > 0 ? event() : ''
    await Promise.allSettled([...watchers].map((watcher) => once(watcher.end(last), 'close', { signal })))
    server.close().closeAllConnections()
  }

  const server = createServer(answer).listen(0, '127.0.0.1')
  await once(server, 'listening')
  update()
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${root}`, close }
}

/** What a URL asks for under the secret `root`, or undefined if it does not start with that. */
function nameUnder(root: string, url: string): string | undefined {
  const given = Buffer.alloc(root.length)
  given.write(url)
  return timingSafeEqual(given, Buffer.from(root)) ? url.slice(root.length).split('?')[0] : undefined
}
