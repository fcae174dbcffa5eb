import { gzipSync } from 'node:zlib'
import aws4 from 'aws4'
import { expect, onTestFinished, test } from 'vitest'
import { startMinio } from '../../s3/server/minio.js'
import { example } from '../../support/sandbox.js'
import { clusterSandbox, ON_YARN } from './support.js'

test("a job reads S3 with the containers' own credentials, and commits its output there", async () => {
  const { env, stop } = await startMinio()
  onTestFinished(stop)
  const keys = { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY }
  const { host } = new URL(env.AWS_ENDPOINT_URL)
  for (const [path, body] of [['/lake'], ['/lake/in/a', 'b a\n'], ['/lake/in/b.gz', gzipSync('b\n')]]) {
    const { headers } = aws4.sign(
      { service: 's3', region: env.AWS_REGION, method: 'PUT', host, path, body },
      keys,
    )
    expect((await fetch(`http://${host}${path}`, { method: 'PUT', headers, body })).status).toBe(200)
  }
  const box = await clusterSandbox({
    credentials: `[default]\naws_access_key_id=${keys.accessKeyId}\naws_secret_access_key=${keys.secretAccessKey}\n`,
  })
  const onCluster = (file) => [
    ...[
      'run',
      example('wordcount.ts'),
      's3://lake/in',
      '-o',
      's3://lake/out',
      ...ON_YARN,
      '--max-attempts',
      '1',
    ],
    ...[
      '-D',
      `mapreduce.map.env=AWS_EC2_METADATA_DISABLED=true,AWS_SHARED_CREDENTIALS_FILE=${box.path(file)}`,
    ],
  ]
  expect((await box.riffle(onCluster('absent'), { env })).stderr).toContain('Found no AWS credentials')
  await box.succeed(onCluster('credentials'), { env })
  expect((await box.succeed(['cat', 's3://lake/out'], { env })).stdout).toBe('a\t1\nb\t2\n')
})
