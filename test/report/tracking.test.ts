import { once } from 'node:events'
import { request } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { startTracking } from '../../dist/lib/report/tracking.js'
import { example, sandbox } from '../support/sandbox.js'
import { packed, statusOf } from './statuses.js'

async function ask(url, options = {}) {
  const [response] = await once(request(url, options).end(), 'response')
  return response
}

async function serve(status = () => statusOf(packed(2, 10))) {
  const tracking = await startTracking({ ui: true }, status)
  onTestFinished(() => tracking.finish())
  return tracking
}

test('the page is read-only, behind a secret path, and only for a loopback name', async () => {
  const { url } = await serve()
  expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/)
  expect(await text(await ask(url))).toContain('<h1>job.ts</h1>')
  expect(JSON.parse(await text(await ask(`${url}status.json`)))).toMatchObject({
    reportVersion: 1,
    name: 'job.ts',
  })

  const anotherSecret = new URL(new URL((await serve()).url).pathname, url)
  const refusals = [
    await ask(new URL('/', url)),
    await ask(anotherSecret),
    await ask(`${url}other`),
    await ask(url, { method: 'POST' }),
    await ask(url, { headers: { host: 'localhost.example' } }),
  ]
  expect(refusals.map(({ statusCode }) => statusCode)).toEqual([404, 404, 404, 405, 403])
  for (const refusal of refusals) expect(await text(refusal)).not.toContain('job.ts')
})

test('a HEAD request for the events is answered at once', async () => {
  const { statusCode, headers } = await ask(`${(await serve()).url}events`, { method: 'HEAD' })
  expect([statusCode, headers['content-type']]).toEqual([200, 'text/event-stream; charset=utf-8'])
})

test('an open page is sent the final status before the server stops', async () => {
  let state = 'running'
  const tracking = await serve(() => statusOf([], { state }))
  const events = text(await ask(`${tracking.url}events`))
  state = 'killed'
  await tracking.finish()
  const last = (await events).trim().split('data: ').at(-1)
  expect(JSON.parse(last)).toMatchObject({ isFinal: true, title: 'killed · job.ts · Riffle' })
})

test('a refused job replaces an earlier report, but never its own input', async () => {
  const box = sandbox({ 'events.json': '{"a":1}\n' })
  const refuse = (input, report) =>
    new Job(example('wordcount.ts'), { input: box.path(input), report: box.path(report) }).waitForCompletion()
  await expect(refuse('events.json', 'events.json')).rejects.toThrow(/is an input/)
  expect(box.read('events.json')).toBe('{"a":1}\n')

  for (const report of ['r.json', 'r.html']) {
    await expect(refuse('first', report)).rejects.toThrow(/does not exist/)
    await expect(refuse('second', report)).rejects.toThrow(/does not exist/)
    expect(box.read(report)).toContain('second does not exist')
  }
})
