import { execFile, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import http from 'node:http'
import { connect } from 'node:net'
import { join } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { createServer } from 'node:tls'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Connections } from '../../dist/lib/storage/s3/connections.js'
import { s3 } from '../../dist/lib/storage/s3/s3.js'
import { s3Settings } from '../../dist/lib/storage/s3/settings.js'
import { BIN, ROOT } from '../support/sandbox.js'
import { bucket } from './bucket.js'

const hasOpenssl = spawnSync('openssl', ['version']).status === 0
const SELF_SIGNED =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem'

test.runIf(hasOpenssl || process.env.CI)(
  "a private CA is trusted when it is named, by a query's workers too",
  async () => {
    const store = await bucket({ in: '{"k":"a"}\n' })
    const { box } = store
    spawnSync('openssl', SELF_SIGNED.split(' '), { cwd: box.folder })
    const server = createServer({ key: box.read('key.pem'), cert: box.read('cert.pem') }, (client) => {
      const upstream = connect(Number(new URL(store.endpoint).port), '127.0.0.1')
      client
        .on('error', () => {})
        .pipe(upstream)
        .on('error', () => {})
        .pipe(client)
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void server.close())
    const secure = { AWS_ENDPOINT_URL: `https://127.0.0.1:${server.address().port}` }
    const args = ['query', store.url('in'), '--by', 'k']
    expect(await store.failure(args, { env: secure })).toContain(
      "Name a private CA's certificate in AWS_CA_BUNDLE",
    )
    for (const name of ['AWS_CA_BUNDLE', 'NODE_EXTRA_CA_CERTS'])
      expect(await store.riffle(args, { env: { ...secure, [name]: box.path('cert.pem') } })).toBe('a\t1\n')
  },
)

test.each(['esm', 'cjs'])(
  'a program that is bundled as %s reads and writes with a profile',
  async (format) => {
    const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, ...env } = process.env
    const store = await bucket(
      { in: 'a\n' },
      {
        credentials: `[default]\naws_access_key_id=${id}\naws_secret_access_key=${secret}\n`,
        'app.js': `import { read, write } from 'riffle-mr'\nread(process.argv[2]).pipe(write(process.argv[3]))`,
      },
    )
    const { box } = store
    const outfile = box.path(format === 'esm' ? 'bundle.mjs' : 'bundle.cjs')
    const alias = { 'riffle-mr': join(ROOT, 'dist/lib/linked/for-bundlers.mjs') }
    await build({ entryPoints: [box.path('app.js')], outfile, format, alias, bundle: true, platform: 'node' })
    const { stderr } = await promisify(execFile)(
      process.execPath,
      [outfile, store.url('in'), store.url('out')],
      {
        env: {
          ...env,
          AWS_ENDPOINT_URL: store.endpoint,
          AWS_SHARED_CREDENTIALS_FILE: box.path('credentials'),
        },
      },
    )
    expect([stderr, String(await store.get('out'))]).toEqual(['', 'a\n'])
  },
)

async function listening() {
  const server = http.createServer((_, response) => response.end())
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const stop = () => server.close().closeAllConnections()
  onTestFinished(stop)
  return { url: `http://127.0.0.1:${server.address().port}`, stop }
}

test.runIf(process.platform === 'linux')('the workers of a large machine fit in 128 open files', async () => {
  const objects = Array.from({ length: 400 }, (_, n) => [`in/${n}`, `{"n":${n},"k":${n % 100}}\n`])
  const store = await bucket(Object.fromEntries(objects))
  store.fault = () => delay(20)
  const options = '--select n,k --partition-by k --workers 32 --memory 8g --split-size 400 --max-attempts 1'
  const command = [
    process.execPath,
    BIN,
    'query',
    store.url('in'),
    '-o',
    store.url('out'),
    ...options.split(' '),
  ]
  await promisify(execFile)('sh', ['-c', 'ulimit -n 128 && exec "$@"', 'sh', ...command])
  expect(Object.values(await store.texts('out/k=7/'))).toEqual(['n\n107\n207\n307\n7\n'])
  expect(await store.keys('out/')).toHaveLength(101)
})

test('idle connections to one host make way for those to another', async () => {
  const connections = new Connections(false)
  const { agent } = connections
  onTestFinished(() => agent.destroy())
  async function get(url) {
    const [response] = await once(http.get(url, { agent }), 'response')
    await once(response.resume(), 'close')
  }
  for (const { url } of [await listening(), await listening()])
    await Promise.all(Array.from({ length: 100 }, () => connections.inTurn(() => get(url))))
  const open = [agent.sockets, agent.freeSockets].flatMap(Object.values).flat()
  expect(open.filter(({ destroyed }) => !destroyed).length).toBeLessThanOrEqual(33)
})

test('a server that has gone gets every attempt, and one that was never there only a few', async () => {
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.stubEnv('AWS_MAX_ATTEMPTS', '6')
  const noPauses = vi.spyOn(Math, 'random').mockReturnValue(0)
  onTestFinished(() => noPauses.mockRestore())
  const servers = [await listening(), await listening()]
  async function attempts({ url, stop }, hasAnswered) {
    vi.stubEnv('AWS_ENDPOINT_URL', url)
    if (hasAnswered) await s3.hasObject('s3://bucket/key')
    stop()
    const requests = vi.spyOn((await s3Settings()).connections.agent, 'addRequest')
    await expect(s3.hasObject('s3://bucket/key')).rejects.toThrow('ECONNREFUSED')
    return requests.mock.calls.length
  }
  expect([await attempts(servers[0], true), await attempts(servers[1], false)]).toEqual([6, 5])
})
