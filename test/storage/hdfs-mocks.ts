// What the tests need to stand in for a WebHDFS server.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { onTestFinished, vi } from 'vitest'
import { configFolder } from './hadoop-folder.js'

export const configure = (settings) =>
  vi.stubEnv(
    'HADOOP_CONF_DIR',
    configFolder({ 'dfs.http.client.failover.sleep.base.millis': 1, ...settings }),
  )

/** Serves `handle(query, response, request)` for one test, and returns the host and port. */
export async function serve(handle) {
  const server = createServer((request, response) => {
    handle(Object.fromEntries(new URLSearchParams(request.url.split('?')[1])), response, request)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return `127.0.0.1:${server.address().port}`
}

export const refuse = (response, exception, message = '') =>
  response.writeHead(403).end(JSON.stringify({ RemoteException: { exception, message } }))
export const redirect = (response, location) => response.writeHead(307, { location }).end()
