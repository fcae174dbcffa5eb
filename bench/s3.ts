// What a slow network costs a job on many small objects.
//
// Each round times a job and a query over 2,000 small .gz files, from the disk and then from a MinIO that is reached
// through a delay. The server shares the machine, so its work counts against S3.
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { type AddressInfo, connect, createServer } from 'node:net'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import aws4 from 'aws4'
import { mapConcurrent } from '../dist/lib/base/concurrency.js'
import { count, npmScript, positive } from './arguments.js'
import { ensureDataset } from './data/datasets.js'
import { jobFile, RIFFLE } from './entrants.js'
import { type Argv, measureSuccess, type ResourceUse, summarize } from './measure.js'
import { makeWorkFolder, projectFile } from './paths.js'
import { formatSpread, markdownTable } from './report/text.js'

const BUCKET = 'logs'
const COMMANDS: Record<string, Argv> = {
  job: ['run', jobFile('logs')],
  query: ['query', '--by', 'path', '--agg', 'sum(bytes)'],
}

interface TestServer {
  startMinio(): Promise<{ env: Record<string, string>; stop(): Promise<void> }>
  useOnly(env: Record<string, string>): void
}

const { objects, mb, delay, runs, workers } = npmScript('bench:s3', 'Times small objects behind a delay.')
  .option('--objects <count>', 'objects to read', count, 2000)
  .option('--mb <size>', 'megabytes in all of them, before compression', positive, 100)
  .option('--delay <ms>', 'added to each round trip', positive, 30)
  .option('--runs <count>', 'runs of each case', count, 3)
  .option('--workers <count>', 'workers', count, 2)
  .parse()
  .opts<Record<'objects' | 'mb' | 'delay' | 'runs' | 'workers', number>>()

async function put(server: URL, path: string, body?: Buffer): Promise<void> {
  const request = { service: 's3', region: 'us-east-1', method: 'PUT', host: server.host, path, body }
  const headers = aws4.sign(request).headers as Record<string, string>
  const response = await fetch(new URL(path, server), { method: 'PUT', headers, body })
  if (!response.ok) throw new Error(`MinIO refused ${path}: ${await response.text()}`)
}

/** Passes connections on to a server, and holds back all that a client sends. */
async function delayed(server: URL): Promise<string> {
  const proxy = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: server.hostname, port: Number(server.port), noDelay: true })
    client.on('data', (chunk) => setTimeout(() => upstream.write(chunk), delay))
    upstream.pipe(client)
    for (const socket of [client, upstream]) socket.on('error', () => {})
    client.on('close', () => upstream.destroy())
  })
  await once(proxy.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`
}

const data = await ensureDataset({ kind: 'accessLog', megabytes: mb, files: objects, gzip: true })
const scratch = makeWorkFolder()
const stdout = join(scratch, 'stdout')

async function run(command: Argv, input: string): Promise<ResourceUse & { output: Buffer }> {
  const options = ['--workers', workers, '--memory', '512m', '--tmp', scratch, '--quiet']
  const used = await measureSuccess([...RIFFLE, ...command, input, ...options], { stdout })
  return { ...used, output: readFileSync(stdout) }
}

const statistic = (samples: ResourceUse[], name: 'wallSeconds' | 'cpuSeconds') =>
  summarize(samples.map((sample) => sample[name]))

async function race(name: string, command: Argv): Promise<string[]> {
  const [local, remote]: ResourceUse[][] = [[], []]
  // The first round only fills the caches.
  for (let round = 0; round <= runs; round++) {
    const [fromDisk, fromS3] = [await run(command, data.path), await run(command, `s3://${BUCKET}/day/`)]
    if (fromDisk.output.length === 0 || !fromS3.output.equals(fromDisk.output))
      throw new Error(`The ${name}'s output from S3 differs from its output from the disk.`)
    if (round === 0) continue
    local.push(fromDisk)
    remote.push(fromS3)
  }
  const limit = 2 * statistic(local, 'wallSeconds').median + 1
  return [
    name,
    ...[local, remote].map((samples) => formatSpread(statistic(samples, 'wallSeconds'), 2)),
    ...[local, remote].map((samples) => statistic(samples, 'cpuSeconds').median.toFixed(2)),
    `${limit.toFixed(2)}: ${statistic(remote, 'wallSeconds').median <= limit ? 'met' : 'missed'}`,
  ]
}

const testServer: TestServer = await import(pathToFileURL(projectFile('test/s3/server/minio.js')).href)
const minio = await testServer.startMinio()
try {
  const server = new URL(minio.env.AWS_ENDPOINT_URL)
  testServer.useOnly({ ...minio.env, AWS_ENDPOINT_URL: await delayed(server) })
  await put(server, `/${BUCKET}`)
  await mapConcurrent(readdirSync(data.path), 8, (name) =>
    put(server, `/${BUCKET}/day/${name}`, readFileSync(join(data.path, name))),
  )
  const rows: string[][] = []
  for (const [name, command] of Object.entries(COMMANDS)) rows.push(await race(name, command))
  console.log(markdownTable(['', 'Disk, s', 'S3, s', 'Disk, CPU s', 'S3, CPU s', 'Target, s'], rows))
  console.log(
    `\n${objects} objects, ${mb} MB before compression, ${delay} ms of delay. The target is twice the disk's time plus a second.`,
  )
} finally {
  await minio.stop()
}
