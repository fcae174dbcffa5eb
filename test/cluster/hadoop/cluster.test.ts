// The test cluster itself, and the behaviour of Hadoop Streaming on which the YARN runner rests.

import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest'
import { members } from './cluster.js'
import { run, streaming } from './run.js'

const cluster = inject('hadoop')
const folder = await mkdtemp(join(tmpdir(), 'riffle-cluster-'))
afterAll(() => rm(folder, { recursive: true }))

const define = (settings) => Object.entries(settings).flatMap(([name, value]) => ['-D', `${name}=${value}`])

async function listeningAddresses() {
  const pids = members(cluster.HADOOP_HOME)
  const { stdout } = await run({}, 'ss', ['--no-header', '-ltunp'])
  return stdout
    .split('\n')
    .filter((line) => pids.some((pid) => line.includes(`pid=${pid},`)))
    .map((line) => line.split(/\s+/)[4])
}

describe('a Streaming job with a binary shuffle', () => {
  // Each line of the manifest names a partition and the keys, in hex, to send to it.
  const manifest = '0 ff 0100 0a0d09\n2 80 7f\n0 01 00ffff\n'
  const mapper = `
    const fs = require('node:fs')
    const sized = (bytes) => Buffer.concat([Buffer.of(0, 0, 0, bytes.length), bytes])
    const input = fs.readFileSync(0, 'utf8')
    const [partition, ...keys] = input.trim().split('\\t')[1].split(' ')
    const digit = (((partition - 923521) % 3) + 3) % 3
    for (const key of keys) {
      fs.writeSync(1, sized(Buffer.concat([Buffer.of(0, 0, 0, digit), Buffer.from(key, 'hex')])))
      fs.writeSync(1, sized(Buffer.from(input.split('\\t')[0])))
    }`
  const reducer = `
    const fs = require('node:fs')
    const { env } = process
    const input = fs.readFileSync(0)
    let at = 0
    const next = () => input.subarray(at + 4, (at += 4 + input.readInt32BE(at)))
    console.log('start')
    while (at < input.length) console.log(next().subarray(4).toString('hex') + ' from ' + next())
    console.error('reporter:counter:Test,Reducers,1')
    const side = env.mapreduce_task_output_dir + '/side-' + env.mapreduce_task_partition
    require('node:child_process').execFileSync(env.HADOOP_HOME + '/bin/hadoop', ['fs', '-touchz', side])`
  const output = join(folder, 'out')
  const addresses = new Set()
  let daemonPorts = 0
  let log = ''

  beforeAll(async () => {
    for (const [name, text] of Object.entries({ manifest, 'map.cjs': mapper, 'reduce.cjs': reducer })) {
      await writeFile(join(folder, name), text)
    }
    daemonPorts = (await listeningAddresses()).length
    const job = streaming(cluster, [
      ...define({
        'stream.map.output': 'rawbytes',
        'stream.reduce.input': 'rawbytes',
        'stream.reduce.output': 'keyonlytext',
        'mapreduce.partition.binarypartitioner.left.offset': 0,
        'mapreduce.partition.binarypartitioner.right.offset': 3,
      }),
      ...['-files', `${folder}/map.cjs,${folder}/reduce.cjs`],
      ...['-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat'],
      ...['-partitioner', 'org.apache.hadoop.mapred.lib.BinaryPartitioner', '-numReduceTasks', '3'],
      ...['-input', `file://${folder}/manifest`, '-output', output],
      ...['-mapper', 'node map.cjs', '-reducer', 'node reduce.cjs'],
    ])
    while (!(await Promise.race([job, sleep(1000)]))) {
      for (const address of await listeningAddresses()) addresses.add(address)
    }
    const { status, stderr } = await job
    expect(status, stderr).toBe(0)
    log = stderr
    expect(await run(cluster, 'hadoop', ['fs', '-get', output, folder])).toMatchObject({ status: 0 })
  })

  const part = (name) => readFile(join(output, name), 'utf8')

  test('runs on YARN, with a map for each line of the manifest', () => {
    expect(log).toMatch(/Submitted application application_\d+_\d+/)
    expect(log).toContain('number of splits:3')
  })

  test('sends keys to the partition of their prefix, in unsigned byte order', async () => {
    expect(await part('part-00000')).toBe(
      'start\n00ffff from 25\n01 from 25\n0100 from 0\n0a0d09 from 0\nff from 0\n',
    )
    expect(await part('part-00002')).toBe('start\n7f from 17\n80 from 17\n')
  })

  test('drops the output and counters of a reducer with no input', async () => {
    expect(await part('part-00001')).toBe('')
    expect(log).toContain('Reducers=2\n')
  })

  test("commits the files that tasks write in their attempt's folder", async () => {
    expect(await Promise.all(['side-0', 'side-1', 'side-2'].map(part))).toEqual(['', '', ''])
  })

  test("is reported by the ResourceManager's web service", async () => {
    const [, origin, id] = log.match(/url to track the job: (http:\/\/[^/]+)\/proxy\/(\w+)/)
    const response = await fetch(`${origin}/ws/v1/cluster/apps/${id}`)
    expect(await response.json()).toMatchObject({ app: { finalStatus: 'SUCCEEDED' } })
  })

  test('listens on 127.0.0.1 alone, in the application master too', () => {
    expect(addresses.size).toBeGreaterThan(daemonPorts)
    expect([...addresses].filter((address) => !address.startsWith('127.0.0.1:'))).toEqual([])
  })
})

test('the restricted queue refuses a job', async () => {
  const { status, stderr } = await streaming(cluster, [
    ...define({ 'mapreduce.job.queuename': 'restricted' }),
    ...['-input', `file://${import.meta.filename}`, '-output', join(folder, 'refused'), '-mapper', 'cat'],
  ])
  expect(stderr).toMatch(/does not have permission to submit \S+ to queue (root\.)?restricted/)
  expect(status).toBe(5)
})

test('the local job runner needs no daemon', async () => {
  await writeFile(join(folder, 'words'), 'b\na\nb\n')
  const args = ['-input', 'words', '-output', 'counts', '-mapper', 'cat', '-reducer', 'uniq -c']
  const { status, stderr } = await streaming(inject('localHadoop'), args, { cwd: folder })
  expect(status, stderr).toBe(0)
  expect(stderr).toContain('Running job: job_local')
  expect(await readFile(join(folder, 'counts/part-00000'), 'utf8')).toMatch(/^ +1 a\t\n +2 b\t\n$/)
})
