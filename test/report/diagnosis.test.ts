import { expect, test } from 'vitest'
import { diagnose } from '../../dist/lib/report/diagnosis.js'
import { formatDuration } from '../../dist/lib/report/figures.js'
import { account, packed, statusOf } from './statuses.js'

const even = packed(4, 5000)
const loneReducer = [...even, ['reduce', 0, 10_000, 20_000]]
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
    statusOf(loneReducer, { counters: values, heaviestKeys: [{ key: "'bot'", records: 900 }] }),
    /'bot' has 90% of the values.*alone for 50%.*combine/,
  ],
  ['too few reducers', statusOf(loneReducer, { counters: values }), /^One reduce task.*--reducers/],
  ['tiny splits', statusOf(packed(2000, 3)), /^2,000 tasks averaged 3 ms.*--split-size/],
  [
    'a slow mapper',
    statusOf(even, { timings: { mapping: 3, reading: 1 } }),
    /^Mapping set the pace, with 75%/,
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
