import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { spell } from '../../../dist/lib/base/message.js'
import { ClientLog } from '../../../dist/lib/runners/yarn/client-log.js'
import { attemptProblem, jobProblem } from '../../../dist/lib/runners/yarn/diagnosis.js'
import { runStreaming } from '../../../dist/lib/runners/yarn/hadoop-client.js'
import { ROOT, sandbox } from '../../support/sandbox.js'

const FAILED = readFileSync(`${ROOT}test/fixtures/yarn/failed-job.log`, 'utf8')
const JOB = 'job_1798694333095_0024'

function logOf(text) {
  const log = new ClientLog()
  for (const line of text.split('\n')) log.read(line)
  return log
}

test.each([
  ['Hadoop 3', FAILED],
  ['Hadoop 2', FAILED.replace(/^20(\d\d)-(\d\d)-(\d\d) (\S+),\d+/gm, '$1/$2/$3 $4')],
])("a failed job's log is understood with the timestamps of %s", (_, text) => {
  const log = logOf(text)
  expect(log).toMatchObject({
    jobId: JOB,
    applicationId: JOB.replace('job', 'application'),
    outcome: 'failed',
    map: 1,
  })
  expect(log.trackingUrl).toMatch(/^http:.*_0024\/$/)
  expect(log.problem).toEqual([
    expect.stringMatching(/^Task failed task_/),
    expect.stringMatching(/^Job failed/),
  ])
  expect(log.counters.get('Failed map tasks')).toBe(2)
  expect(log.failedAttempts.map((attempt) => spell(attemptProblem(attempt), 'command'))).toEqual([
    expect.stringMatching(/_m_000000_0 failed: there is no node.*--node-archive/),
  ])
})

test('a client that fails before it logs anything is quoted, as text', () => {
  const log = logOf('ERROR: JAVA_HOME is not set \x1b[2J\n')
  expect(jobProblem(log, {}).message).toBe('Hadoop refused the job: ERROR: JAVA_HOME is not set \\x1b[2J')
})

test("YARN's check of virtual memory is explained", () => {
  const details = ["Container [pid=1] is running 5B beyond the 'VIRTUAL' memory limit."]
  expect(attemptProblem({ id: 'a', details })).toContain('vmem-check-enabled=false')
})

// A real client cannot be made to stop at a chosen line, so a script replays its log up to there.
test.each([
  ['Connecting to', 'is stopped', false],
  ['Submitting tokens', 'is stopped', true],
  ['Running job', 'is stopped', true],
  ['Running job', 'dies', true],
  ['Streaming Command Failed', 'dies', false],
])('a client that reaches "%s" and %s: whether its job is killed is %s', async (line, ending, isKilled) => {
  const box = sandbox({ log: FAILED.slice(0, FAILED.indexOf('\n', FAILED.indexOf(line)) + 1) })
  const script = `#!/bin/sh
    [ "$1" = fs ] && { echo "$@" > ${box.path('removed')}; exit; }
    [ "$1" = jar ] || { echo "$@" > ${box.path('killed')}; exit; }
    trap 'touch ${box.path('cleaned')}; exit 143' TERM
    cat ${box.path('log')} >&2
    ${ending === 'dies' ? 'exit 5' : '(echo waiting; exec sleep 60) & wait'}`
  const command = box.write('hadoop', script)
  chmodSync(command, 0o755)
  const stopping = new AbortController()
  const { exitCode } = await runStreaming(
    { command, streamingJar: 'jar' },
    ['-conf', 'c.xml', '-input', 'in'],
    {
      signal: stopping.signal,
      onLine: (text) => text === 'waiting' && stopping.abort(),
    },
  )
  expect(exitCode).toBe(ending === 'dies' ? 5 : undefined)
  expect(existsSync(box.path('cleaned'))).toBe(ending === 'is stopped')
  expect(existsSync(box.path('removed')) && box.read('removed')).toBe(
    line !== 'Connecting to' &&
      `fs -conf c.xml -rm -r -f -skipTrash /tmp/hadoop-yarn/staging/user/.staging/${JOB}\n`,
  )
  expect(existsSync(box.path('killed')) && box.read('killed')).toBe(
    isKilled && `org.apache.hadoop.mapred.JobClient -conf c.xml -kill ${JOB}\n`,
  )
})
