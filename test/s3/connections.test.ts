import { execFile, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { connect } from 'node:net'
import { join } from 'node:path'
import { createServer } from 'node:tls'
import { promisify } from 'node:util'
import { build } from 'esbuild'
import { expect, onTestFinished, test } from 'vitest'
import { ROOT } from '../support/sandbox.js'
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
