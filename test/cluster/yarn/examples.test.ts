// The example jobs, and queries, give on YARN what they give locally.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { example, hasRealData, REAL } from '../../support/sandbox.js'
import { accessLines, clusterSandbox, ON_YARN } from './support.js'

const rows = (count, row) => Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('')
const FILES = {
  'users.csv': `id,name\n${rows(50, (id) => `${id},user ${id}`)}`,
  'orders.ndjson': rows(900, (id) => JSON.stringify({ id, user: id % 60, total: id / 4 })),
  'logs/access.log': accessLines(4000),
  'logs/access.log.1.gz': gzipSync(accessLines(1500)),
}
const LOGS = ['logs', ...(hasRealData ? [join(REAL, 'access')] : [])]
const TEXT = ['logs', ...(hasRealData ? [join(REAL, 'moby-dick.txt.gz'), join(REAL, 'kafka')] : [])]

const EXAMPLES = {
  'bytes-per-path.ts': LOGS,
  'grep.ts': [...LOGS, '--param', 'pattern=" (404|50[0-9]) '],
  'inverted-index.ts': TEXT,
  'join.ts': ['--input', 'orders=orders.ndjson', '--input', 'users=users.csv', '--reducers', '2'],
  'sessions.ts': [...LOGS, '--reducers', '2'],
  'sort.ts': [...TEXT, '--reducers', '2'],
  'top-words.ts': TEXT,
  'wordcount.ts': [...TEXT, '--reducers', '2'],
}

async function expectSameOnYarn(args) {
  const box = await clusterSandbox(FILES)
  const local = await box.succeed(args)
  const yarn = await box.succeed([...args, ...ON_YARN])
  expect(local.stdout.split('\n').length).toBeGreaterThan(3)
  expect(yarn.stdout).toBe(local.stdout)
  expect(yarn.stderr).toMatch(/Tracking URL: http:.*application_/)
}

test('every example is listed here', () => {
  expect(Object.keys(EXAMPLES).sort()).toEqual(
    readdirSync(example(''))
      .filter((name) => name.endsWith('.ts'))
      .sort(),
  )
})

test.each(Object.entries(EXAMPLES))('%s', (name, args) => expectSameOnYarn(['run', example(name), ...args]))

test('a query of several steps', () =>
  expectSameOnYarn([
    'query',
    ...LOGS,
    '--where',
    'status < 500',
    '--by',
    'path',
    '--agg',
    'count(), sum(bytes), max(time)',
    '--top',
    '20',
  ]))
