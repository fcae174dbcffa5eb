// What happens on YARN when a container is lost, the job's code throws, the user kills the job, or the cluster refuses the job.

import { chmodSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { create as createTar } from 'tar'
import { expect, test, vi } from 'vitest'
import { Job } from '../../../dist/lib/index.js'
import { example, jobText } from '../../support/sandbox.js'
import { accessLines, application, clusterSandbox, ON_YARN, stagingLitter } from './support.js'

/** In a first attempt's container: writes its leader's process id to a file in `params.folder`, and waits. */
const STALL = `import { writeFileSync } from 'node:fs'
  let calls = 0
  function stall(task, after = 0) {
    if (!process.env.JVM_PID || task.index > 0 || !task.id.endsWith('_0') || calls++ < after) return
    writeFileSync(task.params.folder + '/' + task.phase, process.env.JVM_PID)
    return new Promise((done) => setTimeout(done, 600_000))
  }`

/** Hadoop ends containers, and tidies up after a job, in its own time. */
const PATIENTLY = { timeout: 30_000 }

async function expectNothingLeft(box) {
  await sleep(2000) // a container that outlived its job would now have made its folder again
  const litter = async () => [...(await box.remoteNames()), ...(await stagingLitter()), ...box.litter()]
  await expect.poll(litter, PATIENTLY).toEqual([])
}

test('a map and a reducer whose containers are killed mid-task run again, and count once', async () => {
  const box = await clusterSandbox({
    log: accessLines(20_000),
    'job.ts': `import sessions from ${JSON.stringify(example('sessions.ts'))}
      ${STALL}
      export default {
        ...sessions,
        map: (record, emit, task) => (sessions.map(record, emit, task), task.output('seen')(record.ip), stall(task, 5000)),
        reduce: (ip, times, emit, task) => (sessions.reduce(ip, times, emit, task), stall(task, 300)),
      }`,
  })
  const args = [
    'run',
    'job.ts',
    'log',
    '--split-size',
    '1m',
    '--reducers',
    '1',
    '--param',
    `folder=${box.folder}`,
  ]
  // On a slow machine, a second attempt could otherwise finish before the first had been killed.
  const onYarn = [
    ...ON_YARN,
    '-D',
    'mapreduce.map.speculative=false',
    '-D',
    'mapreduce.reduce.speculative=false',
  ]
  const { done } = box.start([...args, '-o', `${box.remote}/out`, '--report', 'r.json', ...onYarn])
  for (const phase of ['map', 'reduce']) process.kill(-Number(await box.awaitFile(phase)), 'SIGKILL')
  const { status, stderr } = await done
  expect(status, stderr).toBe(0)

  await box.succeed([...args, '-o', 'out'])
  expect(await box.remoteFiles('out')).toEqual(box.localFiles('out'))
  const { counters, attempts } = box.json('r.json')
  expect(counters).toMatchObject({
    MAP_INPUT_RECORDS: 20_000,
    REDUCE_INPUT_RECORDS: 20_000,
    NUM_FAILED_MAPS: 1,
    NUM_FAILED_REDUCES: 1,
  })
  expect(attempts[0].error).toContain('137')
})

test("the job's error reaches the terminal with its record and line, after two attempts", async () => {
  const box = await clusterSandbox({
    'in.txt': 'fine\nfine\nbad\n',
    'job.ts': jobText(`map(line, emit) {\nif (line === 'bad') throw new RangeError('no good')\nemit(line) }`),
  })
  const { status, stderr } = await box.riffle([
    'run',
    'job.ts',
    'in.txt',
    '-o',
    `${box.remote}/out`,
    '--report',
    'r.json',
    ...ON_YARN,
  ])
  expect(stderr).toContain(`riffle: in.txt:3: RangeError: no good\n  at ${box.path('job.ts')}:5:`)
  expect(stderr).toMatch(/yarn logs -applicationId application_/)
  expect(status).toBe(1)
  const { id, counters } = box.json('r.json')
  expect(counters.NUM_FAILED_MAPS).toBe(2)
  expect(await application(id)).toMatchObject({ finalStatus: 'KILLED' })
  await expectNothingLeft(box)
})

test('exceeding --memory is reported as that, even on its last attempt', async () => {
  const box = await clusterSandbox({
    'in.txt': 'a\n',
    'job.ts': jobText(`map() { for (const kept = []; ; ) kept.push(Buffer.alloc(1 << 20, 1)) }`),
  })
  const { status, stderr } = await box.riffle([
    'run',
    'job.ts',
    'in.txt',
    '--memory',
    '300m',
    '--max-attempts',
    '1',
    ...ON_YARN,
  ])
  expect(stderr).toMatch(
    /riffle: in\.txt, record 1: the map task attempt_\w+ ran out of memory.* --memory is 300 MiB/,
  )
  expect(status).toBe(1)
})

test('bad records that each task may skip, but not the job, leave no output', async () => {
  const job = jobText('input: r.ndjson(), map: (record, emit) => emit(record), reducers: 0')
  const box = await clusterSandbox({ 'job.ts': job, a: '1\n{\n', b: '2\n3\n}\n' })
  const args = ['run', 'job.ts', 'a', 'b', '--split-size', '1m', '--skip-bad', '1', '-o', `${box.remote}/out`]
  const { status, stderr } = await box.riffle([...args, ...ON_YARN])
  expect(stderr).toContain('riffle: b:3: bad record')
  expect(status).toBe(1)
  await expectNothingLeft(box)
})

test('Ctrl-C kills the application and its containers', async () => {
  const box = await clusterSandbox({
    'in.txt': 'a\n',
    'job.ts': jobText('map: (line, emit, task) => stall(task)', STALL),
  })
  const args = ['run', 'job.ts', 'in.txt', '-o', `${box.remote}/out`, '--param', `folder=${box.folder}`]
  const { child, done } = box.start([...args, '--report', 'r.json', ...ON_YARN])
  const container = Number(await box.awaitFile('map'))
  child.kill('SIGINT')
  expect((await done).status).toBe(130)
  expect(await application(box.json('r.json').id)).toMatchObject({ finalStatus: 'KILLED' })
  await vi.waitFor(() => expect(() => process.kill(container, 0)).toThrow('ESRCH'), PATIENTLY)
  await expectNothingLeft(box)
})

test('Ctrl-C leaves nothing of a Streaming job that has only just been submitted', async () => {
  const box = await clusterSandbox({ 'in.txt': 'a\n' })
  const paths = ['-input', `file://${box.path('in.txt')}`, '-output', `${box.remote}/out`]
  const { child, done } = box.start(['streaming', ...paths, '-mapper', 'sleep 600', ...ON_YARN])
  child.stderr.on('data', (text) => text.includes('Submitted application') && child.kill('SIGINT'))
  const { status, stderr } = await done
  expect(status).toBe(130)
  expect(await application(/application_\w+/.exec(stderr)[0])).toMatchObject({ finalStatus: 'KILLED' })
  await expect.poll(stagingLitter, PATIENTLY).toEqual([])
})

test('kill() ends an application that has only just been accepted', async () => {
  const box = await clusterSandbox({ 'in.txt': 'a\n' })
  const job = new Job(example('sort.ts'), {
    input: box.path('in.txt'),
    output: `${box.remote}/out`,
    runner: 'yarn',
    tmp: box.tmp,
  })
  await job.submit()
  await job.kill()
  expect(job.state).toBe('killed')
  expect(await application(job.id)).toMatchObject({ finalStatus: 'KILLED' })
  await expectNothingLeft(box)
})

test.each([
  [['--queue', 'restricted'], /The queue restricted refused the job: its ACL does not let you submit/],
  [['--queue', 'absent'], /Hadoop refused the job: .*unknown queue: absent/],
  [['--reservation', 'nonsense'], /Hadoop refused the job: .*nonsense/],
  [['--memory', '64g'], /required MAP capability is more than the supported max/],
])('the cluster refuses %j', async (options, message) => {
  const box = await clusterSandbox({ 'in.txt': 'a\n' })
  const { status, stderr } = await box.riffle([
    'run',
    example('sort.ts'),
    'in.txt',
    '-o',
    `${box.remote}/out`,
    ...ON_YARN,
    ...options,
  ])
  expect(stderr).toMatch(message)
  expect(stderr).not.toMatch(/^\s+at org\./m)
  expect(status).toBe(1)
  await expectNothingLeft(box)
})

test('a Node that is too old is named as the cause', async () => {
  const box = await clusterSandbox({ 'in.txt': 'a\n', 'bin/node': '#!/bin/sh\necho v20.9.0\n' })
  chmodSync(box.path('bin/node'), 0o755)
  await createTar({ file: box.path('node.tgz'), cwd: box.folder, gzip: true }, ['bin'])
  const args = ['run', example('sort.ts'), 'in.txt', '--node-archive', 'node.tgz', '--max-attempts', '2']
  const { status, stderr } = await box.riffle([...args, ...ON_YARN])
  expect(stderr).toContain("its machine's node is older than 20.19")
  expect(status).toBe(1)
})
