import { expect, test } from 'vitest'
import { diagnose } from '../../dist/lib/report/diagnosis.js'
import { formatDuration } from '../../dist/lib/report/figures.js'
import { account, packed, statusOf } from './statuses.js'

const even = packed(4, 5000)
const lone = (phase, input, facts = {}) => [...even, [phase, 0, 10_000, 20_000, 'succeeded', input, facts]]
const loneReducer = lone('reduce', 'Part 2 of 2')
const bot = { key: "'bot'", records: 900 }
const values = { REDUCE_INPUT_RECORDS: 1000, REDUCE_INPUT_GROUPS: 10 }

test.each([
  ['a small job', statusOf(packed(2, 100)), /^Nothing held/],
  ['a job that has just begun', statusOf([], { state: 'running' }), /^No task has finished/],
  [
    'a failure',
    statusOf([], { state: 'failed', error: 'a.log:3: bad\n  more' }),
    /stopped the job\. a\.log:3: bad$/,
  ],
  [
    'retries',
    statusOf([...packed(2, 5000), ['map', 0, 5000, 15_000, 'failed']]),
    /^1 failed attempt took 50%/,
  ],
  [
    'one large gzip file',
    statusOf(
      [
        ['map', 0, 0, 10_000, 'succeeded', 'big.gz'],
        ['map', 1, 0, 2000],
      ],
      { files: [account('big.gz', { codec: 'gzip' })] },
    ),
    /on big\.gz, ran alone for 80%.*gzip file.*bgzip/,
  ],
  [
    'a hot key',
    statusOf(lone('reduce', 'Part 2 of 2', { heaviestKey: bot, longestKeyMs: 9000 }), { counters: values }),
    /'bot' has 90% of the values.*alone for 50%.*combine/,
  ],
  [
    'a hot key in a quick part',
    statusOf(loneReducer, { counters: values, heaviestKeys: [{ ...bot, step: 1 }] }),
    /^One reduce task, on Part 2 of 2, ran alone/,
  ],
  [
    'a hot key that took little of its slow part',
    statusOf(lone('reduce', 'Part 2 of 2', { heaviestKey: bot, longestKeyMs: 50 }), { counters: values }),
    /^One reduce task, on Part 2 of 2, ran alone/,
  ],
  [
    'a job that sets its own reducers',
    statusOf(loneReducer, { steps: [{ hasOwnReducers: true }] }),
    /job\. The job sets its own number/,
  ],
  [
    'the first segment of a shared file',
    statusOf(lone('map', 'big.gz', { reads: 'segment' }), { files: [account('big.gz', { codec: 'gzip' })] }),
    /The workers shared this file/,
  ],
  [
    'many quick segments',
    statusOf(
      packed(2000, 3).map((one) => [...one, 'succeeded', 'a.gz', { reads: 'segment' }]),
      { timings: { reading: 1 } },
    ),
    /^Reading.*the one thread that reads/,
  ],
  [
    'a pipe that is slow to start',
    statusOf([['map', 0, 9900, 10_000, 'succeeded', '-', { reads: 'pipe' }]]),
    /^No task could start for 99%/,
  ],
  [
    'lost output',
    statusOf(lone('map', 'a.log', { isRerun: true })),
    /^1 task run again for lost output took 33%.*was lost/,
  ],
  [
    'runs kept in memory',
    statusOf(even, { timings: { spilling: 1 } }),
    /time\. Its runs stayed in memory\. Emit fewer/,
  ],
  [
    'runs on disk',
    statusOf(even, { timings: { spilling: 1 }, counters: { SPILLED_BYTES: 2048 } }),
    /It spilled 2 KiB; try --tmp/,
  ],
  ['too few reducers', statusOf(loneReducer, { counters: values }), /^One reduce task.*--reducers/],
  ['tiny splits', statusOf(packed(2000, 3)), /^2,000 tasks averaged 3 ms.*--split-size/],
  [
    'a slow mapper',
    statusOf(even, { timings: { mapping: 3, reading: 1 } }),
    /^Mapping is the bottleneck, with 75%/,
  ],
  ['repeated keys', statusOf(even, { timings: { sorting: 1 }, counters: values }), /^Sorting.*a combine/],
  [
    'slow codecs',
    statusOf(even, { timings: { reading: 1 }, files: [account('a', { codec: 'xz' })] }),
    /zstd/,
  ],
  [
    'one worker, which is always alone',
    statusOf(packed(1, 5000), { settings: { workers: 1 }, timings: { reducing: 1 } }),
    /^Reducing/,
  ],
])('%s', (_, status, expected) => {
  const { finding, advice } = diagnose(status)
  expect(`${finding} ${advice}`).toMatch(expected)
})

test('a time that rounds up takes the next unit', () => {
  expect([999.4, 999.6, 59_960, 3_599_700].map(formatDuration)).toEqual([
    '999 ms',
    '1.0 s',
    '1 min 0 s',
    '1 h 0 min',
  ])
})
