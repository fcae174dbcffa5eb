// Where requests go, and what signs them. AWS's own addresses are only computed, and every server is a mock.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { sortBy } from '../../dist/lib/index.js'
import { addressOf } from '../../dist/lib/storage/s3/address.js'
import { example, sandbox } from '../support/sandbox.js'

test.each([
  ['logs', 'eu-west-1', {}, 'https://logs.s3.eu-west-1.amazonaws.com/k'],
  ['my.logs', 'us-east-1', {}, 'https://s3.us-east-1.amazonaws.com/my.logs/k'],
  ['Old_Name', 'us-east-1', {}, 'https://s3.us-east-1.amazonaws.com/Old_Name/k'],
  ['logs', 'cn-north-1', {}, 'https://logs.s3.cn-north-1.amazonaws.com.cn/k'],
  [
    'logs',
    'us-east-2',
    { usesFips: true, usesDualStack: true },
    'https://logs.s3-fips.dualstack.us-east-2.amazonaws.com/k',
  ],
  ['logs', 'us-east-2', { addressing: 'path' }, 'https://s3.us-east-2.amazonaws.com/logs/k'],
  ['logs', 'auto', { endpoint: new URL('http://store.test:9000/s3/') }, 'http://store.test:9000/s3/logs/k'],
  [
    'logs',
    'auto',
    { endpoint: new URL('https://store.test'), addressing: 'virtual' },
    'https://logs.store.test/k',
  ],
])('the bucket %s in %s with %o is at %s', (bucket, region, settings, expected) => {
  const { server, path } = addressOf({ bucket, key: 'k' }, {}, region, settings)
  expect(server.origin + path).toBe(expected)
})

test('a key is sent as it is', () => {
  const { path } = addressOf(
    { bucket: 'logs', key: 'a//../b +%*é' },
    { prefix: 'a b', none: undefined },
    'r',
    {},
  )
  expect(path).toBe('/a//../b%20%2B%25%2A%C3%A9?prefix=a%20b')
})

const EMPTY_FOLDER = '<ListBucketResult><Contents><Key>in/</Key><Size>0</Size></Contents></ListBucketResult>'
const roleKeys = (id) => ({
  AccessKeyId: id,
  SecretAccessKey: 'role-secret',
  Token: 'role-token',
  Expiration: new Date(Date.now() + 3_600_000).toISOString(),
})

/** S3, STS and a container's credentials in one. `list` runs the command with no AWS variables but these. */
async function mockAws(files = (_) => ({})) {
  const mock = { seen: [], expired: '', roles: 0 }
  const server = createServer(async (request, response) => {
    const action = new URLSearchParams(await text(request)).get('Action')
    if (request.url === '/role') return response.end(JSON.stringify(roleKeys(`container${++mock.roles}`)))
    if (action) {
      const { Token, ...keys } = roleKeys(action)
      const fields = Object.entries({ ...keys, SessionToken: Token }).map(
        ([name, value]) => `<${name}>${value}</${name}>`,
      )
      return response.end(
        `<${action}Response><${action}Result><Credentials>${fields.join('')}</Credentials></${action}Result></${action}Response>`,
      )
    }
    const [, key, region] = /Credential=(\w+)\/\d+\/([\w-]+)/.exec(request.headers.authorization) ?? []
    mock.seen.push({
      key,
      region,
      token: request.headers['x-amz-security-token'],
      path: request.url.split('?')[0],
    })
    if (key === mock.expired) return response.writeHead(400).end('<Error><Code>ExpiredToken</Code></Error>')
    return response.end(EMPTY_FOLDER)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  const url = `http://127.0.0.1:${server.address().port}`
  const box = sandbox(files(url))
  const inherited = Object.keys(process.env).filter((name) => name.startsWith('AWS_'))
  const base = {
    ...Object.fromEntries(inherited.map((name) => [name, undefined])),
    HOME: box.folder,
    USERPROFILE: box.folder,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_ENDPOINT_URL: url,
  }
  const riffle = (args, env = {}) => box.riffle(args, { env: { ...base, ...env } })
  async function list(env = {}) {
    const { status, stderr } = await riffle(['cat', 's3://bucket/in/'], env)
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' })
    return mock.seen.at(-1)
  }
  const refusal = async (env = {}) => (await riffle(['cat', 's3://bucket/in/'], env)).stderr
  return { mock, url, box, riffle, list, refusal }
}

const KEYS = { AWS_ACCESS_KEY_ID: 'variable', AWS_SECRET_ACCESS_KEY: 'secret' }
const profiles = (url) => ({
  '.aws/credentials': ['default', 'work', 'own']
    .map((name) => `[${name}]\naws_access_key_id=${name}\naws_secret_access_key=secret\n`)
    .join(''),
  '.aws/config': `[default]
region = eu-north-1
endpoint_url = ${url}/default
[profile work]
region = ap-south-1
endpoint_url = ${url}/work
[profile own]
services = mine
endpoint_url = ${url}/unused
[services mine]
s3 =
  endpoint_url = ${url}/service
[profile role]
role_arn = arn:aws:iam::123456789012:role/reader
source_profile = work
[profile tool]
credential_process = "${process.execPath}" tool.js --password=hunter2
`,
})

test('variables come first, and then the profile, for the keys, the region and the endpoint', async () => {
  const { list, url } = await mockAws(profiles)
  const unset = { AWS_ENDPOINT_URL: undefined }
  expect(await list(unset)).toEqual({ key: 'default', region: 'eu-north-1', path: '/default/bucket' })
  expect(await list({ ...unset, AWS_PROFILE: 'work' })).toEqual({
    key: 'work',
    region: 'ap-south-1',
    path: '/work/bucket',
  })
  expect(await list({ ...unset, AWS_PROFILE: 'own' })).toEqual({
    key: 'own',
    region: 'us-east-1',
    path: '/service/bucket',
  })
  expect(
    await list({ ...KEYS, AWS_SESSION_TOKEN: 'token', AWS_PROFILE: 'work', AWS_DEFAULT_REGION: 'sa-east-1' }),
  ).toEqual({
    key: 'variable',
    token: 'token',
    region: 'sa-east-1',
    path: '/bucket',
  })
  expect(await list({ AWS_NO_SIGN_REQUEST: 'true', AWS_ENDPOINT_URL_S3: `${url}/s3` })).toEqual({
    path: '/s3/bucket',
  })
})

test('roles are assumed, with no warning', async () => {
  const { list, box } = await mockAws(profiles)
  expect(await list({ AWS_PROFILE: 'role' })).toMatchObject({ key: 'AssumeRole', token: 'role-token' })
  const webIdentity = {
    HOME: box.tmp,
    AWS_ROLE_ARN: 'arn:aws:iam::123456789012:role/pod',
    AWS_WEB_IDENTITY_TOKEN_FILE: box.write('token', 'jwt'),
  }
  expect(await list(webIdentity)).toMatchObject({ key: 'AssumeRoleWithWebIdentity' })
})

test("a container's keys are renewed when the server says that they have expired", async () => {
  const { list, mock, url } = await mockAws()
  mock.expired = 'container1'
  expect(await list({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/role` })).toMatchObject({
    key: 'container2',
  })
})

test('a credential_process is run, and its failure does not show what it was given or printed', async () => {
  const { list, refusal, box } = await mockAws(profiles)
  box.write('tool.js', `console.log('{"Version":1,"AccessKeyId":"tool","SecretAccessKey":"secret"}')`)
  expect(await list({ AWS_PROFILE: 'tool' })).toMatchObject({ key: 'tool' })
  for (const code of ['console.error("hunter2"); process.exit(1)', 'console.log("hunter2")']) {
    box.write('tool.js', code)
    const stderr = await refusal({ AWS_PROFILE: 'tool' })
    expect(stderr).toMatch(/credential_process/)
    expect(stderr).not.toContain('hunter2')
  }
})

test('what is missing or wrong is named, and no request is sent', async () => {
  const { refusal, riffle, mock, url } = await mockAws()
  expect(await refusal()).toContain('Found no AWS credentials. Set AWS_ACCESS_KEY_ID')
  expect(await refusal({ AWS_PROFILE: 'typo' })).toContain("no AWS profile called 'typo'")
  expect(await refusal({ AWS_ACCESS_KEY_ID: 'alone' })).toContain('Set both')
  expect(await refusal({ ...KEYS, AWS_REGION: 'us east' })).toContain('is not a region')
  const withPassword = await refusal({ ...KEYS, AWS_ENDPOINT_URL: url.replace('//', '//me:hunter2@') })
  const inPath = (await riffle(['cat', 's3://me:hunter2@bucket/in'], KEYS)).stderr
  expect(withPassword + inPath).toMatch(/must be a URL.*not of the form s3:\/\/bucket\/key/s)
  expect(withPassword + inPath).not.toContain('hunter2')
  expect(mock.seen).toEqual([])
})

test('an option that takes only a local path refuses a URL, and no folder is called s3:', async () => {
  const { riffle, box } = await mockAws(() => ({ in: 'a\n' }))
  const run = async (...args) => (await riffle(['run', example('wordcount.ts'), 'in', ...args], KEYS)).stderr
  for (const flag of ['--state', '--rejects', '--report', '--tmp'])
    expect(await run(flag, 's3://bucket/a.json')).toContain(`${flag} must be on this machine`)
  expect((await riffle(['run', 's3://bucket/job.ts', 'in'], KEYS)).stderr).toContain(
    'The job file must be on this machine',
  )
  expect(await run('-o', 's3:/bucket/out')).toContain('has lost a slash')
  expect(() => sortBy(String, { tmp: 's3://bucket/tmp' })).toThrow('must be on this machine')
  expect(box.list()).toEqual(['in'])
})

test("S3's code is loaded only for an s3:// path, and AWS's only without keys", async () => {
  const { riffle } = await mockAws(() => ({ in: 'a\n' }))
  // Node names the modules that it loads, and this names the linked scripts.
  const naming = `import fs from 'node:fs'; import { syncBuiltinESMExports } from 'node:module'
    const { readFileSync } = fs
    fs.readFileSync = (path, ...rest) => (process._rawDebug('read', path), readFileSync(path, ...rest))
    syncBuiltinESMExports()`
  const NODE_OPTIONS = `--import data:text/javascript,${encodeURIComponent(naming)}`
  const loaded = async (...args) => (await riffle(args, { ...KEYS, NODE_DEBUG: 'esm', NODE_OPTIONS })).stderr
  expect(await loaded('sort', 'in', '-o', 'out')).not.toMatch(/storage\/s3|aws4|linked.s3\.js/)
  const forS3 = await loaded('cat', 's3://bucket/in/')
  expect(forS3).toMatch(/linked.s3\.js/)
  expect(forS3).not.toContain('aws-sdk.js')
})
