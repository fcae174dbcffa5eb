// The WebHDFS protocol. A NameNode answers questions about names itself, and redirects reads and
// writes to a DataNode.

import type { ClientRequest, IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import { userInfo } from 'node:os'
import { text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import type { ByteStream } from '../../../codecs/codec.js'
import { SOCKET_WRITES } from '../../../codecs/private-apis.js'
import { responseTo, startRequest } from '../http.js'
import { connectionError, HdfsError, responseError, TOKEN_VARIABLE } from './errors.js'
import type { Location } from './location.js'
import { Retries } from './retries.js'

/** Longer than for other requests, since an upload cannot be tried again, and a DataNode may be replacing a failed peer. */
const UPLOAD_SILENCE_LIMIT_MS = 600_000
const MAX_REDIRECTS = 5

type Method = 'GET' | 'PUT' | 'DELETE'
type Query = { op: string } & Record<string, string | number | boolean>

/** Asks the active NameNode. The reply is its JSON, or undefined for the operations that have none. */
export function ask<Reply>(
  at: Location,
  method: Method,
  query: Query,
  retries = new Retries(at),
): Promise<Reply> {
  return retries.run(async (origin) => {
    const url = urlOf(at, origin, query)
    const body = await text(await follow(at, method, url)).catch((error) => {
      throw error instanceof HdfsError ? error : connectionError(at, url.host, error)
    })
    try {
      return body === '' && method === 'PUT' ? undefined : JSON.parse(body)
    } catch {
      throw new HdfsError(at, 'EIO', `${url.host} did not answer as WebHDFS does. Check the host and port.`)
    }
  })
}

/** Starts to read a range. The body may break off, or end early. A gateway sends it itself, from no DataNode. */
export function download(
  at: Location,
  offset: number,
  length: number,
  retries: Retries,
): Promise<{ body: IncomingMessage; dataNode?: URL }> {
  return retries.run(async (origin, exclusions) => {
    const url = urlOf(at, origin, { op: 'OPEN', offset, length, ...exclusions() })
    const response = await exchange(at, 'GET', url)
    const dataNode = redirectOf(at, url, response)
    if (!dataNode) return { body: response }
    try {
      return { body: await follow(at, 'GET', dataNode), dataNode }
    } catch (error) {
      if (error instanceof HdfsError && (error.transient || error.code === 'EIO'))
        await retries.blame(dataNode)
      throw error
    }
  })
}

/** Writes a file. Content is read only once, so nothing is tried again after a DataNode has been reached. */
export async function upload(
  at: Location,
  query: Query,
  content: ByteStream | Iterable<Buffer>,
): Promise<void> {
  const retries = new Retries(at)
  const { request, dataNode } = await retries.run(async (origin, exclusions) => {
    const url = urlOf(at, origin, { ...query, ...exclusions() })
    const dataNode = redirectOf(at, url, await exchange(at, 'PUT', url))
    if (!dataNode) throw new HdfsError(at, 'EIO', `${url.host} named no DataNode to write to.`)
    const request = await connect(dataNode).catch(async (error) => {
      await retries.blame(dataNode)
      throw connectionError(at, dataNode.host, error)
    })
    return { request, dataNode }
  })

  let contentFailure: { error: unknown } | undefined
  let contentEnded = false
  // The clock runs while we wait for the DataNode, and not while we wait for the content.
  async function* timed(): ByteStream {
    request.setTimeout(0)
    try {
      for await (const chunk of content) {
        request.setTimeout(UPLOAD_SILENCE_LIMIT_MS)
        yield chunk
        request.setTimeout(0)
      }
    } catch (error) {
      contentFailure = { error }
      throw error
    }
    request.setTimeout(UPLOAD_SILENCE_LIMIT_MS)
    contentEnded = true
  }
  const answered = responseTo(request)
  pipeline(timed(), request).catch(() => request.destroy())
  try {
    const response = await answered.catch(async (error) => {
      if (contentFailure) throw contentFailure.error
      await retries.blame(dataNode) // for the sake of the task's next attempt
      throw connectionError(at, dataNode.host, error)
    })
    if (response.statusCode !== 201 || !contentEnded) throw await responseError(at, dataNode.host, response)
  } finally {
    request.destroy()
  }
}

function urlOf(at: Location, origin: string, query: Query): URL {
  const token = process.env[TOKEN_VARIABLE]?.trim()
  const identity = token
    ? { delegation: token }
    : { 'user.name': process.env.HADOOP_USER_NAME || userInfo().username }
  const path = at.path.split('/').map(encodeURIComponent).join('/')
  const pairs = Object.entries({ ...query, ...identity }).map(
    ([name, value]) => `${name}=${encodeURIComponent(value)}`,
  )
  return new URL(`${origin}/webhdfs/v1${path}?${pairs.join('&')}`)
}

async function follow(at: Location, method: Method, first: URL): Promise<IncomingMessage> {
  let url = first
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await exchange(at, method, url)
    const next = redirectOf(at, url, response)
    if (!next) return response
    url = next
  }
  throw new HdfsError(at, 'ELOOP', `${first.host} redirects in a loop.`)
}

function redirectOf(at: Location, from: URL, response: IncomingMessage): URL | undefined {
  if (response.statusCode === 200) return undefined
  response.resume()
  const { location } = response.headers
  const to = location && URL.canParse(location, from.href) ? new URL(location, from) : undefined
  if (to?.protocol === 'https:' || to?.protocol === from.protocol) return to
  throw new HdfsError(at, 'EIO', `${from.host} redirects to an address that is not valid, or not encrypted.`)
}

/** Sends a request that has no body. The response is a success or a redirect. */
async function exchange(at: Location, method: Method, url: URL): Promise<IncomingMessage> {
  const response = await responseTo(startRequest(url, { method }).end()).catch((error) => {
    throw connectionError(at, url.host, error)
  })
  if ([200, 301, 302, 303, 307, 308].includes(response.statusCode ?? 0)) return response
  throw await responseError(at, url.host, response)
}

async function connect(url: URL): Promise<ClientRequest> {
  const headers = { 'content-type': 'application/octet-stream' }
  const request = startRequest(url, { method: 'PUT', headers, agent: false })
  await new Promise((resolve, reject) => {
    request.on('error', reject).once('socket', readOnAfterFailedWrite)
    request.once('socket', (socket) =>
      socket.once(url.protocol === 'https:' ? 'secureConnect' : 'connect', resolve),
    )
  })
  return request
}

/**
 * A DataNode that refuses a file answers and hangs up. Node would close the socket at the next write,
 * with that answer unread. So a failed write is left pending, and the read side reports the answer or the broken connection.
 */
function readOnAfterFailedWrite(socket: Socket): void {
  if (!SOCKET_WRITES.isIn(socket)) return
  const ifWritten = (done: () => void) => (error?: Error | null) => {
    if (!error) done()
  }
  const { _write, _writev } = socket
  socket._write = (chunk, encoding, done) => _write.call(socket, chunk, encoding, ifWritten(done))
  socket._writev = (chunks, done) => _writev.call(socket, chunks, ifWritten(done))
}
