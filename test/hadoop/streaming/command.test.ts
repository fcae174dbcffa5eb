// `riffle streaming` with real commands, including those that misbehave.

import { existsSync, readFileSync, statSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { adviceOn } from '../../../dist/lib/hadoop/streaming/advice.js'
import { sandbox } from '../../support/sandbox.ts'
import { FILES, words } from './jobs.ts'

const LARGE = { 'large.txt': 'a line of input\n'.repeat(60_000) }
const streaming = (text) => ['streaming', '-output', 'out', ...words(text)]

function isRunning(pid) {
  try {
    process.kill(pid, 0)
    return !existsSync('/proc/self') || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'))
  } catch {
    return false
  }
}

async function expectNothingLeft(box) {
  expect(box.list().filter((name) => name.includes('out'))).toEqual([])
  expect(box.litter()).toEqual([])
}

test('a job with a combiner, side files, counters and a flood on stderr', async () => {
  const box = sandbox({
    'in/a.txt': Buffer.from('\xef\xbb\xbfb a\r\n\xff a\rb', 'latin1'),
    'in/b.txt': 'a skip\n',
    'lib/sum.awk': FILES['sum.awk'],
    'lib/map.sh': `yes flood | head -n 100000 >/dev/stderr
      head -c 3000000 /dev/zero >&2
      printf '\\nreporter:counter:Shell,Tasks,2\\nreporter:status:busy\\n' >&2
      echo $mapreduce_task_partition >"$mapreduce_task_output_dir/from-\${mapreduce_map_input_file##*/}"
      cat /dev/stdin | tr ' ' '\\n' | grep -avx $STOP | sed "s/$/\t$my_weight/"`,
  })
  const { status, stderr } = await box.riffle(
    streaming(`-files lib/map.sh,lib/sum.awk#add -D my.weight=5 -cmdenv STOP=skip -cmdenv LC_ALL=C -input in
      -mapper map.sh -combiner [awk -f add] -reducer [awk -f add] -numReduceTasks 2 --report report.json`),
  )
  expect(status, stderr).toBe(0)
  expect(box.list('out').map((name) => [name, readFileSync(box.path('out', name), 'latin1')])).toEqual([
    ['_SUCCESS', ''],
    ['from-a.txt', '0\n'],
    ['from-b.txt', '1\n'],
    ['part-00000', 'a\t15\n\xff\t5\n'],
    ['part-00001', 'b\t10\n'],
  ])
  expect(box.json('report.json').counters).toMatchObject({
    'Shell.Tasks': 4,
    MAP_INPUT_RECORDS: 4,
    MAP_OUTPUT_RECORDS: 6,
    COMBINE_OUTPUT_RECORDS: 4,
    REDUCE_INPUT_GROUPS: 3,
  })
  expect(stderr).toContain('Shell.Tasks=4')
  expect(stderr).not.toContain('flood')
  expect(statSync(box.path('lib/map.sh')).mode & 0o111).toBe(0)
  expect(box.litter()).toEqual([])
})

test('a failed attempt is tried again, and commands may write before they read', async () => {
  const box = sandbox({
    ...LARGE,
    'map.sh': 'seq 100000; case $mapreduce_task_attempt_id in *_0) exit 9;; esac; cat',
    'reduce.sh': 'yes | head -n 100000; wc -l | tr -d " "',
  })
  const { status, stderr } = await box.riffle(
    streaming('-input large.txt -mapper [sh map.sh] -reducer [sh reduce.sh]'),
  )
  expect(status, stderr).toBe(0)
  expect(box.parts('out')[0] === `${'y\t\n'.repeat(100_000)}160000\t\n`).toBe(true)
})

test('a command that fails shows its own last lines, as text', async () => {
  const box = sandbox({ ...LARGE, 'fail.sh': `seq 1000 >&2; printf 'no \\033[2Jsuch column' >&2; exit 7` })
  const { status, stderr } = await box.riffle(
    streaming('-input large.txt -mapper cat -combiner [sh fail.sh]'),
  )
  expect(status).toBe(1)
  expect(stderr).toContain(
    'large.txt: the combiner `sh fail.sh` failed with code 7.\nIts last lines on stderr:\n  982\n',
  )
  expect(stderr).toContain('  1000\n  no \\x1b[2Jsuch column\n')
  await expectNothingLeft(box)
})

test.for([
  [
    'stops reading',
    '-mapper [head -n 1]',
    'the mapper `head -n 1` exited before it had read all of its input',
  ],
  [
    'does not exist',
    '-mapper cat -reducer no-such-program',
    'Part 1 of 1: the reducer `no-such-program` was not found',
  ],
  [
    'writes a line with no end',
    '-mapper [cat /dev/zero] --max-record 100k',
    'wrote a pair of more than 102400 bytes',
  ],
])('a command that %s fails the job', async ([, text, message]) => {
  const box = sandbox(LARGE)
  const { status, stderr } = await box.riffle(streaming(`-input large.txt ${text} --max-attempts 1`))
  expect(stderr).toContain(message)
  expect(status).toBe(1)
  await expectNothingLeft(box)
})

test('a script whose interpreter is missing says which', async () => {
  const box = sandbox({ 'in.txt': 'a\n', 'map.py': '#!/no/python2\nprint 1\n' })
  const { stderr } = await box.riffle(streaming('-input in.txt -mapper map.py --max-attempts 1'))
  expect(stderr).toContain('its interpreter was not found.\nIts #! line names /no/python2')
})

test.for([
  ['#!/usr/bin/env python3\r\n', 'map.py', /CRLF/],
  ['\ufeff#!/bin/sh\n', 'map.py', /first bytes are not #!/],
  ['import sys\n', 'map.py', /first bytes are not #!/],
  ['#!/bin/sh\n', 'map.py | sort', /without a shell/],
  ['#! /bin/sh -e\n', 'map.py', /^none/],
  ['exit 1\n', 'map.sh', /^none/],
  ['\x7fELF\0', 'map', /^none/],
])('advice on a failed script that starts %j, run as %s', async ([content, command, advice]) => {
  const given = command.split(' ')
  expect((await adviceOn(given, sandbox().write(given[0], content))) ?? 'none').toMatch(advice)
})

const HANGS = 'sleep 600 & echo $$ $! >"$PIDS"; echo stuck here >&2; wait'

async function expectCommandsGone(box) {
  const pids = box.read('pids').trim().split(' ').map(Number)
  expect(pids).toHaveLength(2)
  await vi.waitFor(() => expect(pids.filter(isRunning)).toEqual([]), 10_000)
  await expectNothingLeft(box)
}

test('a command that hangs is timed out, and nothing that it started outlives the job', async () => {
  const box = sandbox({ ...LARGE, 'hang.sh': HANGS })
  const args = streaming(
    '-D mapreduce.task.timeout=1500 -D mapreduce.map.maxattempts=1 -input large.txt -mapper [sh hang.sh]',
  )
  const { status, stderr } = await box.riffle(args, { env: { PIDS: box.path('pids') } })
  expect(stderr).toMatch(/timed out: it read and wrote nothing for 1.5 s.*\n.*\n {2}stuck here/)
  expect(status).toBe(1)
  await expectCommandsGone(box)
})

test('an interrupted job ends its commands', async () => {
  const box = sandbox({ ...LARGE, 'hang.sh': HANGS })
  const { child, done } = box.start(streaming('-input large.txt -mapper [sh hang.sh]'), {
    env: { PIDS: box.path('pids') },
  })
  await vi.waitFor(() => expect(box.read('pids')).toContain('\n'), 30_000)
  child.kill('SIGINT')
  expect((await done).status).toBe(130)
  await expectCommandsGone(box)
})

test("refusals have Hadoop's exit codes", async () => {
  const box = sandbox({ 'in.txt': '', 'full/kept': '' })
  const statusOf = async (text) => (await box.riffle(['streaming', '-mapper', 'cat', ...words(text)])).status
  expect(await statusOf('-input in.txt -output out -libjars a.jar')).toBe(3)
  expect(await statusOf('-input in.txt -output full')).toBe(5)
  expect(await statusOf('-input missing -output out')).toBe(5)
})

test('a folder or glob skips every name that starts with an underscore', async () => {
  const box = sandbox({ 'in/a': 'a\n', 'in/_b': 'b\n', 'more/_c': 'c\n', 'more/d': 'd\n' })
  await box.riffle(streaming('-input in -input more/* -mapper cat'))
  expect(box.parts('out')).toEqual(['a\t\nd\t\n'])
})

test('NLineInputFormat gives each mapper its few lines', async () => {
  const box = sandbox({ in: 'a\nb\nc\nd\ne\n' })
  const format = '-inputformat org.apache.hadoop.mapred.lib.NLineInputFormat'
  await box.riffle(
    streaming(
      `-D mapreduce.input.lineinputformat.linespermap=2 -input in ${format} -mapper cat -reducer NONE`,
    ),
  )
  expect(box.parts('out').sort()).toEqual(['0\ta\n2\tb\n', '4\tc\n6\td\n', '8\te\n'])
})
