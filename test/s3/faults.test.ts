import { randomBytes } from 'node:crypto'
import { readdirSync, readFileSync } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { expect, test, vi } from 'vitest'
import { lines, read, write } from '../../dist/lib/index.js'
import { example } from '../support/sandbox.js'
import { bucket, first, HANG_UP, is, refusal } from './bucket.js'

const COUNT = ['run', example('wordcount.ts')]
const BIG = `${randomBytes(3 << 20)
  .toString('base64')
  .replace(/.{80}/g, '$&\n')}\n`
const textOf = async (url) => `${(await read(url, lines()).toArray()).join('\n')}\n`

test.each([
  ['throttling', () => refusal(503, 'SlowDown')],
  ['a server error', () => refusal(500, 'InternalError')],
  ['a closed connection', () => HANG_UP],
  ['a lost reply', (pass) => pass().then(() => HANG_UP)],
])('every kind of request outlasts %s', async (_, reply) => {
  const store = await bucket({ in: 'b a\nb\n', 'out/_SUCCESS': '', 'out/part-r-00007': 'stale' })
  const failed = new Set()
  store.fault = ({ operation, key, query }, pass) => {
    const kind = `${operation} ${key} ${query.get('prefix')}`
    return failed.has(kind) ? undefined : failed.add(kind) && reply(pass)
  }
  await store.riffle([...COUNT, store.url('in'), '-o', store.url('out'), '--overwrite'])
  expect(await store.texts()).toEqual({
    in: 'b a\nb\n',
    'out/_SUCCESS': '',
    'out/part-r-00000': 'a\t1\nb\t2\n',
  })
  expect(store.sent('Complete').length).toBeGreaterThan(1)
  expect(await store.uploads()).toEqual([])
})

test('throttling that does not end is reported after AWS_MAX_ATTEMPTS', async () => {
  const store = await bucket({ in: 'a\n' })
  vi.stubEnv('AWS_MAX_ATTEMPTS', '3')
  store.fault = first(Infinity, is('Get'), () => refusal(503, 'SlowDown'))
  await expect(textOf(store.url('in'))).rejects.toThrow(/in: cannot be read: .* answered SlowDown/)
  expect(store.sent('Get')).toHaveLength(3)
  store.fault = undefined
  expect(await textOf(store.url('in'))).toBe('a\n')
})

test('read() does not start again on an object that failed while its format was being found', async () => {
  const store = await bucket({ small: 'a\n', large: BIG })
  vi.stubEnv('AWS_MAX_ATTEMPTS', '2')
  for (const key of ['small', 'large']) {
    Object.assign(store, { requests: [], fault: first(Infinity, is('Get'), () => refusal(503, 'SlowDown')) })
    await expect(read(store.url(key)).toArray()).rejects.toThrow(/cannot be read: .* answered SlowDown/)
    expect(store.sent('Get')).toHaveLength(2)
  }
})

test('a body that is cut is resumed at its byte, however often', async () => {
  const store = await bucket({ big: BIG })
  vi.stubEnv('AWS_MAX_ATTEMPTS', '2')
  store.fault = first(Infinity, is('Get'), async (pass) => ({ ...(await pass()), cutAt: 1_000_001 }))
  expect(await textOf(store.url('big'))).toBe(BIG)
  const starts = store.sent('Get').map(({ headers }) => Number(/\d+/.exec(headers.range)[0]))
  expect(starts.slice(1).every((start, at, all) => at === 0 || start > all[at - 1])).toBe(true)
  expect(starts.length).toBeGreaterThan(4)
})

test.each([
  ['honours', (_store, pass) => pass()],
  ['ignores', async (store) => ({ status: 206, headers: { etag: '"other"' }, body: await store.get('big') })],
])('an object that is replaced during a read fails it, on a store that %s If-Match', async (_, answer) => {
  const store = await bucket({ big: BIG })
  store.fault = async ({ operation, headers }, pass) => {
    if (operation !== 'Get' || headers.range === 'bytes=0-4095') return undefined
    if (!headers.range.startsWith('bytes=0-')) return answer(store, pass)
    const reply = await pass()
    await store.put('big', BIG.toUpperCase())
    return { ...reply, cutAt: 100_000 }
  }
  expect(await store.failure(['cat', store.url('big')])).toContain(
    `${store.url('big')}: the file was replaced`,
  )
})

test('an object that is removed after it was listed is named', async () => {
  const store = await bucket({ 'in/a': 'a\n', 'in/b': 'b\n' })
  store.fault = first(1, is('List'), (pass) => pass().finally(() => store.remove('in/b')))
  expect(await store.failure([...COUNT, store.url('in/')])).toContain(
    `${store.url('in/b')}: the file was removed`,
  )
})

test('a server that ignores Range is not believed', async () => {
  const store = await bucket({ big: BIG })
  store.fault = first(Infinity, is('Get'), () => ({ status: 200, headers: {}, body: Buffer.from(BIG) }))
  await expect(textOf(store.url('big'))).rejects.toThrow('did not send the bytes that it was asked for')
})

test('an archived object is named, and neither skipped nor asked for again', async () => {
  const store = await bucket({ 'in/cold': 'a\n', 'in/warm': 'b\n' })
  store.fault = ({ key }) => (key === 'in/cold' ? refusal(403, 'InvalidObjectState') : undefined)
  const stderr = await store.failure([...COUNT, store.url('in'), '--skip-bad', 'all', '--salvage'])
  expect(stderr).toMatch(/in\/cold: cannot be read: .*archived\. Restore it/)
  expect(store.requests.filter(({ key }) => key === 'in/cold')).toHaveLength(1)
})

test('an error inside a 200 is tried again, or reported', async () => {
  const store = await bucket()
  const late = (code) => () => ({
    ...refusal(200, code),
    body: Buffer.from(`  \n${refusal(200, code).body}`),
  })
  store.fault = first(2, is('Complete'), late('InternalError'))
  await pipeline(['a'], write(store.url('one')))
  store.fault = first(1, is('Complete'), () => ({ status: 200, headers: {}, body: Buffer.from('   ') }))
  await pipeline(['b'], write(store.url('two')))
  store.fault = first(Infinity, is('Complete'), late('InvalidPart'))
  await expect(pipeline(['c'], write(store.url('three')))).rejects.toThrow('answered InvalidPart')
  expect(await store.texts()).toEqual({ one: 'a\n', two: 'b\n' })
  await vi.waitFor(async () => expect(await store.uploads()).toEqual([]))
})

test('a listing that is cut short is asked for again', async () => {
  const store = await bucket({ 'in/a': 'a\n', 'in/b': 'b\n' })
  store.fault = first(1, is('List'), async (pass) => {
    const reply = await pass()
    return { ...reply, body: reply.body.subarray(0, reply.body.lastIndexOf('<Contents>')) }
  })
  expect(await textOf(store.url('in/'))).toBe('a\nb\n')
})

test("a wrong region is corrected once, from the server's answer", async () => {
  const store = await bucket({ 'in/a': 'a\n', 'in/b': 'b\n' })
  const isWrong = ({ headers }) => !headers.authorization.includes('/eu-west-3/s3/')
  store.fault = first(Infinity, isWrong, () =>
    refusal(301, 'PermanentRedirect', { 'x-amz-bucket-region': 'eu-west-3' }),
  )
  expect(await textOf(store.url('in/'))).toBe('a\nb\n')
  expect(store.requests.filter(isWrong)).toHaveLength(1)
})

test("a wrong clock is corrected from the server's", async () => {
  const clock = 'const now = Date.now; Date.now = () => now() - 3_600_000'
  const store = await bucket({ in: 'a\n' }, { 'clock.cjs': clock })
  const env = { NODE_OPTIONS: `--require ${store.box.path('clock.cjs')}` }
  expect(await store.riffle(['cat', store.url('in')], { env })).toBe('a\n')
})

test('a wrong bucket, key or secret is explained', async () => {
  const store = await bucket({ in: 'a\n' })
  expect(await store.failure(['cat', `s3://${store.name}x/in`])).toContain("Check the bucket's name")
  expect(await store.failure(['sort', '-o', `s3://${store.name}x/out`])).toMatch(/x\/out\/: .*NoSuchBucket/)
  expect(await store.failure(['cat', store.url('i')])).toContain(`${store.url('i')} does not exist`)
  expect(await store.failure(['cat', store.url('*.gz')])).toContain('matches no file')
  for (const args of [
    ['cat', store.url('in')],
    ['sort', '-o', store.url('out')],
  ])
    expect(await store.failure(args, { env: { AWS_SECRET_ACCESS_KEY: 'wrong' } })).toMatch(
      /SignatureDoesNotMatch.*Check your AWS keys/,
    )
  const failure = (env) => store.failure(['cat', store.url('in')], { env })
  expect(await failure({ AWS_SESSION_TOKEN: 'two\nlines' })).toContain('Look for a line break')
  expect(await failure({ AWS_ENDPOINT_URL: store.endpoint.replace('http', 'https') })).toContain(
    'with http://',
  )
})

test('no key reaches a message, a report or a state folder, even if the server quotes it', async () => {
  const store = await bucket({ 'in/a': 'a\n' })
  const secrets = [process.env.AWS_ACCESS_KEY_ID, process.env.AWS_SECRET_ACCESS_KEY]
  const args = [...COUNT, store.url('in'), '--state', 'state', '--report']
  await store.riffle([...args, 'good.html'])
  await store.put('in/b', 'b\n')
  store.fault = first(Infinity, is('Get'), () => refusal(403, 'AccessDenied', {}, secrets.join(' ')))
  const stderr = await store.failure([...args, 'bad.json'])
  expect(stderr).toContain('AccessDenied ((hidden) (hidden))')
  const files = [
    'good.html',
    'bad.json',
    ...readdirSync(store.box.path('state')).map((name) => `state/${name}`),
  ]
  const written = files.map((name) => readFileSync(store.box.path(name), 'latin1')).join()
  for (const secret of secrets) expect(stderr + written).not.toContain(secret)
})
