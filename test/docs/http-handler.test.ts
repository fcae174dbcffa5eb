// The handler in docs/streams.md, behind a real server.

import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { Agent, createServer, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT, sandbox } from '../support/sandbox.js'

const [, code] = /## In an HTTP handler.*?```js\n(.*?)```/s.exec(
  readFileSync(join(ROOT, 'docs/streams.md'), 'utf8'),
)
const clicks = (count) => '{"type":"click"}\n'.repeat(count)

async function serve() {
  const engine = JSON.stringify(join(ROOT, 'dist/lib/index.js'))
  const { countTypes } = await import(sandbox().write('handler.mjs', code.replace("'riffle-mr'", engine)))
  const handled = []
  const server = createServer((...exchange) => handled.push(countTypes(...exchange))).listen(0, '127.0.0.1')
  await once(server, 'listening')
  const agent = new Agent({ keepAlive: true, maxSockets: 1 })
  onTestFinished(() => void server.close().closeAllConnections())
  const open = () => request({ host: '127.0.0.1', port: server.address().port, method: 'POST', agent })
  /** As many clients do, it sends all of the body before it reads the answer. */
  async function post(body) {
    const sending = open().end(body)
    const [[response]] = await Promise.all([once(sending, 'response'), once(sending, 'finish')])
    return { status: response.statusCode, body: await text(response), isReused: sending.reusedSocket }
  }
  return { server, handled, open, post }
}

test.each([
  ['a bad last line', `${clicks(2)}oops`, 'stream 1:3'],
  ['a bad line before 30 MB more', `oops\n${clicks(2e6)}`, 'stream 1:1'],
  ['a bad line in 30 MB of gzip', gzipSync(`oops\n${clicks(2e6)}`, { level: 0 }), 'stream 1:1'],
  ['a null', `${clicks(2)}null\n`, 'A record is null'],
  ['a record that map refuses', `${clicks(2)}{"type":{}}\n`, 'Record 3, { type: {} }: it has no type.'],
  ['cut gzip', gzipSync(clicks(9)).subarray(0, -4), 'cut short'],
  ['a line that is too long', 'x'.repeat(3e6), 'longer than'],
])('%s gets 400, and the connection goes on', async (_name, body, reason) => {
  const { post } = await serve()
  expect(await post(body)).toMatchObject({ status: 400, body: expect.stringContaining(reason) })
  expect(await post(gzipSync(clicks(3)))).toEqual({
    status: 200,
    body: '{"key":"click","value":3}\n',
    isReused: true,
  })
})

test('an answer may be longer than any buffer, or empty', async () => {
  const { post } = await serve()
  const { body } = await post(Array.from({ length: 50_000 }, (_, type) => `{"type":${type}}\n`).join(''))
  expect(body.split('\n')).toHaveLength(50_001)
  expect(await post('')).toMatchObject({ status: 200, body: '' })
})

test('a client that goes away ends its handler', async () => {
  const { server, handled, open } = await serve()
  const sending = open().on('error', () => {})
  sending.write(clicks(9))
  await once(server, 'request')
  sending.destroy()
  await expect(handled[0]).resolves.toBeUndefined()
})
