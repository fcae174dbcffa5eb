// Serves a running job's page to this machine only. Nothing can be changed through it.
//
// The path is a secret, which keeps out the machine's other users. The Host header must be a loopback name,
// which keeps out a web site that has pointed its own name at 127.0.0.1.

import { randomBytes, timingSafeEqual } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { JobStatus } from '../task/status.js'
import { jsonOf } from './json.js'
import { contentOf, pageOf } from './page/page.js'

const UPDATE_EVERY_MS = 500
/** Drawing shares a thread with the job's scheduler, so it rests this many times as long as it works. */
const REST_FACTOR = 20
/** How long the end of a job waits for a page to take its last update. */
const FAREWELL_MS = 1000

/** With any port, because a tunnel may have another. */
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

/** The page at `url`, with `status.json` and `events` beside it. */
export class PageServer {
  private readonly root = `/${randomBytes(16).toString('hex')}/`
  private readonly server = createServer((request, response) => this.answer(request, response))
  private readonly watchers = new Set<ServerResponse>()
  private timer?: NodeJS.Timeout
  url = ''

  constructor(private readonly status: () => JobStatus) {}

  /** Takes a free port. */
  async listen(): Promise<this> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening')
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}${this.root}`
    this.update()
    return this
  }

  /** Sends the final status to each open page, which goes on showing it, and stops. */
  async close(): Promise<void> {
    clearTimeout(this.timer)
    const signal = AbortSignal.timeout(FAREWELL_MS)
    const last = this.watchers.size > 0 ? this.event() : ''
    await Promise.allSettled(
      [...this.watchers].map((watcher) => once(watcher.end(last), 'close', { signal })),
    )
    this.server.close()
    this.server.closeAllConnections()
  }

  private answer({ method, url = '', headers }: IncomingMessage, response: ServerResponse): void {
    const refuse = (code: number, why: string) => void begin(response, code, 'text/plain').end(`${why}\n`)
    const name = this.nameIn(url)
    if (!LOOPBACK_HOST.test(headers.host ?? '')) refuse(403, 'Use the address 127.0.0.1.')
    else if (method !== 'GET' && method !== 'HEAD') refuse(405, 'This page is read-only.')
    else if (name === '') begin(response, 200, 'text/html').end(pageOf(this.status()))
    else if (name === 'status.json') begin(response, 200, 'application/json').end(jsonOf(this.status()))
    else if (name === 'events') this.watch(response)
    else refuse(404, 'Use the whole tracking URL.')
  }

  /** What a request asks for under the secret path, or undefined if it does not know the secret. */
  private nameIn(url: string): string | undefined {
    const given = Buffer.alloc(this.root.length)
    given.write(url)
    return timingSafeEqual(given, Buffer.from(this.root)) ? url.slice(given.length).split('?')[0] : undefined
  }

  private watch(response: ServerResponse): void {
    begin(response, 200, 'text/event-stream').write(this.event())
    this.watchers.add(response)
    response.on('close', () => this.watchers.delete(response))
  }

  private update(): void {
    const startedAt = performance.now()
    // A page that has not taken the last update misses this one, so that nothing queues for it.
    const ready = [...this.watchers].filter((watcher) => !watcher.writableNeedDrain)
    const event = ready.length > 0 ? this.event() : ''
    for (const watcher of ready) watcher.write(event)
    const restMs = Math.max(UPDATE_EVERY_MS, REST_FACTOR * (performance.now() - startedAt))
    this.timer = setTimeout(() => this.update(), restMs)
  }

  private event(): string {
    return `data: ${JSON.stringify(contentOf(this.status()))}\n\n`
  }
}
