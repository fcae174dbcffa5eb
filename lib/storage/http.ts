// What the clients of remote stores share. They use `node:http`, because `fetch` would decompress stored bytes.

import http, { type ClientRequest, type IncomingMessage } from 'node:http'
import https from 'node:https'

const SILENCE_LIMIT_MS = 60_000

/** Starts a request that fails with ETIMEDOUT if the server falls silent. A `path` in `options` is sent as it is. */
export function startRequest(url: URL, options: https.RequestOptions): ClientRequest {
  const request = (url.protocol === 'https:' ? https : http).request(url, {
    ...options,
    timeout: SILENCE_LIMIT_MS,
  })
  return request.on('timeout', () =>
    request.destroy(Object.assign(new Error('no answer'), { code: 'ETIMEDOUT' })),
  )
}

export function responseTo(request: ClientRequest): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => request.on('response', resolve).on('error', reject))
}
