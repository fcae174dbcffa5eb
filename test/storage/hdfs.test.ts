// The faults that a real cluster will not show on demand. test/cluster/hdfs.test.ts has the rest.

import { once } from 'node:events'
import { buffer, text } from 'node:stream/consumers'
import { inspect } from 'node:util'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { hdfs } from '../../dist/lib/storage/hdfs/hdfs.js'
import { locationOf } from '../../dist/lib/storage/hdfs/location.js'
import { configure, redirect, refuse, serve } from './hdfs-mocks.js'

const CONTENT = 'abcdefghijklmnopqrstuvwxyz'

beforeEach(() => void configure({}))
afterEach(() => void vi.unstubAllEnvs())

const status = (response, fileId = 1) =>
  response.end(JSON.stringify({ FileStatus: { type: 'FILE', length: CONTENT.length, fileId } }))

/** The URL of a file whose DataNode answers with `send(bytes, response, query)`. */
async function fileServedBy(send, fileId = () => 1) {
  const dataNode = await serve((query, response) =>
    send(CONTENT.substr(query.offset, query.length), response, query),
  )
  const nameNode = await serve((query, response, { url }) =>
    query.op === 'OPEN' ? redirect(response, `http://${dataNode}${url}`) : status(response, fileId()),
  )
  return `webhdfs://${nameNode}/f`
}

const breakAfterTwo = (bytes, response) =>
  response
    .writeHead(200, { 'content-length': bytes.length })
    .write(bytes.slice(0, 2), () => response.destroy())

test.each([
  ['breaks', breakAfterTwo],
  ['ends early', (bytes, response) => response.end(bytes.slice(0, 2))],
])('a read resumes each time that the body %s', async (_, send) => {
  expect(await text(hdfs.read(await fileServedBy(send), 1, 24))).toBe(CONTENT.slice(1, 24))
})

test('a read that gets no further fails, and says where', async () => {
  const url = await fileServedBy((bytes, response, { offset }) => response.end(bytes.slice(0, 5 - offset)))
  await expect(text(hdfs.read(url, 0, 99))).rejects.toThrow(`${url}: reading stopped at byte 5 of 26`)
})

test('a read never joins two versions of a file', async () => {
  let version = 0
  const url = await fileServedBy(breakAfterTwo, () => ++version)
  await expect(text(hdfs.read(url, 0, 99))).rejects.toMatchObject({ code: 'ESTALE' })
})

test('a read refuses a server that ignores the range', async () => {
  const url = await fileServedBy((_, response) => response.end(CONTENT))
  await expect(text(hdfs.read(url, 3, 5))).rejects.toThrow('more than the range')
})

test('a read asks for another DataNode once one has failed', async () => {
  const url = await fileServedBy((bytes, response, { excludedatanodes }) =>
    excludedatanodes === '127.0.0.1' ? response.end(bytes) : response.destroy(),
  )
  expect(await text(hdfs.read(url, 0, 99))).toBe(CONTENT)
})

test('a reader that stops early closes the connection', async () => {
  let closed: Promise<unknown>
  const url = await fileServedBy((bytes, response) => {
    closed = once(response, 'close')
    response.write(bytes[0])
  })
  for await (const _ of hdfs.read(url, 0, 99)) break
  await expect(closed).resolves.toEqual([])
})

test('a name service fails over past a broken and a standby NameNode, and remembers', async () => {
  const asked = []
  const behaviours = {
    broken: (response) => response.destroy(),
    standby: (response) => refuse(response, 'StandbyException'),
    active: (response) => status(response),
  }
  const settings = { 'dfs.nameservices': 'prod', 'dfs.ha.namenodes.prod': 'broken,standby,active' }
  for (const [id, answer] of Object.entries(behaviours)) {
    settings[`dfs.namenode.rpc-address.prod.${id}`] = `${id}.invalid:8020`
    settings[`dfs.namenode.http-address.prod.${id}`] = await serve((_, response) => {
      asked.push(id)
      answer(response)
    })
  }
  configure(settings)
  for (const _ of [1, 2]) expect(await hdfs.stat('hdfs://prod/f')).toMatchObject({ size: 26 })
  expect(asked).toEqual(['broken', 'standby', 'active', 'active'])
  expect(await hdfs.canonical('hdfs://standby.invalid/f')).toBe('hdfs://prod/f')
})

test.each([
  [503, 6],
  [404, 1],
  [200, 1],
])(
  'a web page with status %i is tried %i times, and is not taken for a missing file',
  async (code, times) => {
    let requests = 0
    const host = await serve((_, response) => response.writeHead(code).end(`<p>${++requests}`))
    await expect(hdfs.stat(`webhdfs://${host}/f`)).rejects.toMatchObject({ code: 'EIO' })
    expect(requests).toBe(times)
  },
)

test('a rename whose answer was lost succeeds', async () => {
  let name = '/a'
  const host = await serve(({ op, destination }, response, { url }) => {
    if (!url.includes(`${name}?`)) return refuse(response, 'FileNotFoundException')
    if (op !== 'RENAME') return status(response)
    name = destination
    response.destroy()
  })
  await hdfs.rename(`webhdfs://${host}/a`, `webhdfs://${host}/b`)
  expect(name).toBe('/b')
})

test('a write that the DataNode drops fails, is not repeated, and closes its content', async () => {
  let uploads = 0
  let closed = false
  const dataNode = await serve((_, response) => void (++uploads && response.destroy()))
  const host = await serve((_, response) => redirect(response, `http://${dataNode}/`))
  function* endless() {
    try {
      for (;;) yield Buffer.alloc(1 << 16)
    } finally {
      closed = true
    }
  }
  await expect(hdfs.create(`webhdfs://${host}/f`, endless())).rejects.toThrow(
    `connection to ${dataNode} failed`,
  )
  await expect.poll(() => closed).toBe(true)
  expect(uploads).toBe(1)
})

test('a write is retried until it reaches a DataNode', async () => {
  let stored = ''
  let requests = 0
  const dataNode = await serve(async (_, response, request) => {
    stored += await buffer(request)
    response.writeHead(201).end()
  })
  const host = await serve((_, response) =>
    ++requests < 3 ? refuse(response, 'RetriableException') : redirect(response, `http://${dataNode}/`),
  )
  await hdfs.create(`webhdfs://${host}/f`, [Buffer.from('ab'), Buffer.from('c')].values())
  expect(stored).toBe('abc')
})

test('a token is sent in place of the user, and never shown', async () => {
  vi.stubEnv('RIFFLE_HDFS_TOKEN', 'se+cret\n')
  let sent = {}
  const host = await serve((query, response, { url }) => {
    sent = query
    refuse(response, 'InvalidToken', `${query.delegation} in ${url} has expired`)
  })
  const error = await hdfs.stat(`webhdfs://${host}/f`).catch((thrown) => thrown)
  expect(sent).toEqual({ op: 'GETFILESTATUS', delegation: 'se+cret' })
  expect(error).toMatchObject({ code: 'EACCES', message: expect.stringContaining('has expired') })
  expect(inspect(error)).not.toContain('cret')
})

test('Kerberos is refused by name', async () => {
  const host = await serve((_, response) =>
    response.writeHead(401, { 'www-authenticate': 'Negotiate' }).end(),
  )
  await expect(hdfs.list(`webhdfs://${host}/`)).rejects.toThrow(/Kerberos.*RIFFLE_HDFS_TOKEN/)
})

test('addresses come from the configuration, and are not guessed', () => {
  const origins = (url) => locationOf(url).namespace.origins
  expect(() => origins('hdfs:///x')).toThrow('fs.defaultFS does not name an HDFS')
  configure({ 'fs.defaultFS': 'hdfs://nn.invalid' })
  expect(origins('hdfs://NN.invalid:8020/x')).toEqual(['http://nn.invalid:9870'])
  expect(origins('swebhdfs://other.invalid/x')).toEqual(['https://other.invalid:9871'])
  expect(() => origins('hdfs://nn.invalid:9000/x')).toThrow('nn.invalid:9000 is not a known NameNode')
  expect(() => origins('webhdfs://nn.invalid:port/x')).toThrow('not a valid host and port')
  configure({ 'fs.defaultFS': 'hdfs://nn.invalid:9000/', 'dfs.http.policy': 'HTTPS_ONLY' })
  expect(origins('hdfs:///x')).toEqual(['https://nn.invalid:9871'])
})
