// A bucket for one test, behind a proxy that counts requests and makes faults. The test's own requests go round it,
// through a client that shares no code with the product's.

import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { buffer } from 'node:stream/consumers'
import aws4 from 'aws4'
import { expect, onTestFinished, vi } from 'vitest'
import { mapConcurrent } from '../../dist/lib/base/concurrency.js'
import { sandbox } from '../support/sandbox.js'

const MINIO = new URL(process.env.AWS_ENDPOINT_URL)
const KEYS = {
  accessKeyId: process.env.AWS_ACCESS_KEY_ID,
  secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY,
}

async function exchange(options, body) {
  const request = http.request({ ...options, host: MINIO.hostname, port: MINIO.port, agent: false })
  const [response] = await once(request.on('error', () => {}).end(body), 'response')
  return { status: response.statusCode, headers: response.headers, body: await buffer(response) }
}

function signed(method, path, body = '', headers = {}) {
  const request = { service: 's3', region: 'us-east-1', host: MINIO.host, method, path, headers, body }
  const { headers: all, path: signedPath } = aws4.sign(request, KEYS)
  return exchange({ method, path: signedPath, headers: all }, body)
}

/** S3's name for what a request does. */
function operationOf(method, key, query) {
  if (query.has('list-type')) return 'List'
  if (query.has('delete')) return 'DeleteMany'
  if (query.has('uploads')) return method === 'POST' ? 'CreateUpload' : 'ListUploads'
  if (query.has('uploadId'))
    return { PUT: 'UploadPart', POST: 'Complete', DELETE: 'Abort', GET: 'ListParts' }[method]
  return key === '' ? method : { GET: 'Get', HEAD: 'Head', PUT: 'Put', DELETE: 'Delete' }[method]
}

/** A reply that refuses a request. */
export function refusal(status, code, headers = {}, message = 'Refused.') {
  const body = `<?xml version="1.0" encoding="UTF-8"?>\n<Error><Code>${code}</Code><Message>${message}</Message></Error>`
  return { status, headers, body: Buffer.from(body) }
}

/** In place of a reply: the connection is closed. */
export const HANG_UP = { hangsUp: true }

/** `fault(request, pass)` may give a reply of its own. With `cutAt`, a reply breaks off after that many bytes. */
async function startProxy(store) {
  const server = http.createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming
    const [path, search] = url.split('?')
    const key = decodeURIComponent(path.split('/').slice(2).join('/'))
    const query = new URLSearchParams(search)
    const request = { operation: operationOf(method, key, query), key, query, headers, body: undefined }
    store.requests.push(request)
    store.mostAtOnce = Math.max(store.mostAtOnce, ++store.underWay)
    try {
      request.body = await buffer(incoming)
      const pass = () => exchange({ method, path: url, headers }, request.body)
      const reply = (await store.fault?.(request, pass)) ?? (await pass())
      if (reply.hangsUp) throw new Error('hung up')
      const { connection, 'transfer-encoding': _, ...kept } = reply.headers
      outgoing.writeHead(
        reply.status,
        method === 'HEAD' ? kept : { ...kept, 'content-length': reply.body.length },
      )
      if (reply.cutAt === undefined) outgoing.end(reply.body)
      else outgoing.write(reply.body.subarray(0, reply.cutAt), () => outgoing.destroy())
    } catch {
      outgoing.destroy()
    } finally {
      store.underWay--
    }
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close()
    server.closeAllConnections()
  })
  return `http://127.0.0.1:${server.address().port}`
}

/** Makes a bucket that holds `objects`, and a sandbox that holds `files`. The product is pointed at the proxy. */
export async function bucket(objects = {}, files = {}) {
  const name = `b-${randomUUID()}`
  const pathOf = (key) => `/${name}/${key.split('/').map(encodeURIComponent).join('/')}`
  const found = ({ body }, pattern) => Array.from(body.toString().matchAll(pattern), ([, text]) => text)
  const box = sandbox(files)
  // MinIO lists the uploads of all its buckets together.
  const earlierUploads = []
  const store = {
    name,
    box,
    requests: [],
    underWay: 0,
    mostAtOnce: 0,
    fault: undefined,
    endpoint: '',
    url: (key = '') => `s3://${name}/${key}`,
    async put(key, content, headers = {}) {
      expect((await signed('PUT', pathOf(key), content, headers)).status).toBe(200)
    },
    remove: (key) => signed('DELETE', pathOf(key)),
    get: async (key) => (await signed('GET', pathOf(key))).body,
    async keys(prefix = '') {
      const reply = await signed(
        'GET',
        `/${name}?list-type=2&encoding-type=url&prefix=${encodeURIComponent(prefix)}`,
      )
      return found(reply, /<Key>(.*?)<\/Key>/g).map((key) => decodeURIComponent(key.replaceAll('+', ' ')))
    },
    /** Each object's text, by its key below `prefix`. */
    async texts(prefix = '') {
      const keys = await store.keys(prefix)
      const texts = await mapConcurrent(keys, 8, async (key) => [
        key.slice(prefix.length),
        String(await store.get(key)),
      ])
      return Object.fromEntries(texts)
    },
    async uploads() {
      const reply = await signed('GET', `/${name}?uploads=`)
      const ids = found(reply, /<UploadId>(.*?)<\/UploadId>/g)
      const all = found(reply, /<Key>(.*?)<\/Key>/g).map((key, at) => ({ key, id: ids[at] }))
      return all
        .filter(({ id }) => !earlierUploads.includes(id))
        .map((one) => ({
          ...one,
          abort: () => signed('DELETE', `${pathOf(one.key)}?uploadId=${one.id}`),
        }))
    },
    startUpload: (key) => signed('POST', `${pathOf(key)}?uploads=`),
    sent: (operation) => store.requests.filter((request) => request.operation === operation),
    /** Runs the command, which must succeed, and gives its stdout. */
    async riffle(args, options = {}) {
      const { status, stdout, stderr } = await box.riffle([...args, '--quiet'], options)
      expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
      return stdout
    },
    /** Runs the command, which must fail, and gives its stderr. */
    async failure(args, options = {}) {
      const { status, stderr } = await box.riffle([...args, '--quiet'], options)
      expect(status, stderr).toBeGreaterThan(0)
      return stderr
    },
  }
  expect((await signed('PUT', `/${name}`)).status).toBe(200)
  for (const { id } of await store.uploads()) earlierUploads.push(id)
  await mapConcurrent(Object.entries(objects), 8, ([key, content]) => store.put(key, content))
  store.endpoint = await startProxy(store)
  vi.stubEnv('AWS_ENDPOINT_URL', store.endpoint)
  onTestFinished(() => void vi.unstubAllEnvs())
  return store
}

/** A fault for the first `count` requests that `matches`. */
export function first(count, matches, reply) {
  let seen = 0
  return (request, pass) => (matches(request) && seen++ < count ? reply(pass, request) : undefined)
}

export const is = (operation) => (request) => request.operation === operation
