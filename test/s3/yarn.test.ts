import { expect, test, vi } from 'vitest'
import { yarnSandbox } from '../runners/yarn/stand-ins.js'
import { example } from '../support/sandbox.js'
import { bucket } from './bucket.js'

test("on YARN, tasks read with the cluster's credentials, and are sent none", async () => {
  const objects = { 'in/a': 'b a\n', 'in/b': 'b\n' }
  const store = await bucket(objects)
  const box = await yarnSandbox({
    credentials: '[default]\naws_access_key_id=cluster\naws_secret_access_key=own\n',
  })
  vi.stubEnv('CLUSTER_AWS_SHARED_CREDENTIALS_FILE', box.path('credentials'))
  vi.stubEnv('CLUSTER_AWS_CONFIG_FILE', box.path('absent'))
  vi.stubEnv('CLUSTER_AWS_EC2_METADATA_DISABLED', 'true')
  // The job must name its store. If it did not, a task would come here, where nothing listens.
  vi.stubEnv('CLUSTER_AWS_ENDPOINT_URL', 'http://127.0.0.1:1')
  store.fault = ({ operation, key, headers }) => {
    if (operation !== 'Get' || !headers.authorization.includes('=cluster/')) return undefined
    return { status: 200, headers: {}, body: Buffer.from(objects[key]) }
  }
  await box.onYarn([
    'run',
    example('wordcount.ts'),
    store.url('in'),
    '-o',
    store.url('out'),
    '--reducers',
    '1',
  ])
  expect(await store.texts('out/')).toEqual({ _SUCCESS: '', 'part-r-00000': 'a\t1\nb\t2\n' })
  const fromCluster = store.requests.filter(({ headers }) => headers.authorization.includes('=cluster/'))
  expect(fromCluster.map(({ key }) => key).sort()).toEqual(['in/a', 'in/b'])
  for (const name of ['AWS_ACCESS_KEY_ID', 'AWS_SECRET_ACCESS_KEY'])
    expect(box.read('sent-to-hadoop')).not.toContain(process.env[name])
})
