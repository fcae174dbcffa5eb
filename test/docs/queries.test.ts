// The cookbook's commands are run as they are written, and the samples of the formats are recognised.

import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { FORMATS, formatsFitting } from '../../dist/lib/formats/registry.js'
import { linesOf, ndjson, tsv } from '../query/in-process.js'
import { BIN, ROOT, sandbox } from '../support/sandbox.js'

const page = (name) => readFileSync(join(ROOT, 'docs', name), 'utf8')
const [cookbook] = /## Cookbook.*?\n```\n/s.exec(page('queries.md'))
const recipes = Array.from(cookbook.matchAll(/^# (.*?\?).*\n(.*)/gm), ([, question, command]) => [
  question,
  command,
])

const requests = (count, ip, path, status) =>
  `${ip} - - [01/Mar/2024:10:00:00 +0000] "GET ${path} HTTP/1.1" ${status} 512\n`.repeat(count)
const FILES = {
  'logs/web1.log': linesOf([
    '2024-03-01 13:00:00 INFO user 17 signed in',
    '2024-03-01 15:30:00 ERROR disk 2 is full',
  ]),
  'logs/web2.log': linesOf([
    '2024-03-01 15:00:00 ERROR disk 1 is full',
    '2024-03-01 15:10:00 INFO user 4021 signed in',
  ]),
  'access.log': [
    requests(301, '192.0.2.1', '/', 200),
    ...['/a', '/b', '/c', '/d'].map((path, at) => requests(at + 1, '192.0.2.2', path, 500)),
  ].join(''),
  'teams.csv': 'address,name\n192.0.2.1,red\n192.0.2.2,blue\n',
  'events/a.ndjson': ndjson([
    { time: '2024-03-01T10:02:00Z', user: 'ann', path: '/pay', took: '1.5s' },
    { time: '2024-03-01T10:00:00Z', user: 'ann', path: '/', took: '90ms' },
  ]),
  'book.txt': 'the cat  the\n',
  'timed.log': '192.0.2.1 "GET /a HTTP/1.1" 0.2\n192.0.2.1 "GET /b HTTP/1.1" 1.5\n',
}

const at = (clock) => `2024-03-01T${clock}:00.000Z`
const failures = [
  ['/d', 4],
  ['/c', 3],
  ['/b', 2],
]
const ANSWERS = {
  'What is in these files?': expect.stringMatching(/Format: app.*time\s+time.*level\s+text.*message\s+text/s),
  'Which URLs fail most?': tsv([...failures, ['/a', 1]]),
  'How many errors in each hour?': tsv([
    [at('13:00'), 0],
    [at('15:00'), 2],
  ]),
  'Which host logged it, in time order across hosts?': tsv([
    ['logs/web2.log', at('15:00'), 'disk 1 is full'],
    ['logs/web1.log', at('15:30'), 'disk 2 is full'],
  ]),
  'What kinds of message are there, and which are new since the deploy?': `disk <n> is full\t2\t${at('15:00')}\n`,
  'Which clients made over 300 requests?': '192.0.2.1\t301\n',
  'The top three paths for each status?': tsv([[200, '/', 301], ...failures.map((row) => [500, ...row])]),
  'Which team owns that address?': 'blue\t10\nred\t301\n',
  "Each user's first and last page?": 'ann\t/\t/pay\n',
  'What took over half a second, where times read 900ms and 1.5s?': '/pay\t1.5s\n',
  'Only the lines that match my pattern?': '17\t1\n4021\t1\n',
  'The commonest words?': 'the\t2\ncat\t1\n',
  'The slowest requests, under my own nginx log_format?': '/b\t1.5\n/a\t0.2\n',
  'From cron, reading only what is new each time?': 'ERROR\t2\nINFO\t2\n',
  'Errors as they happen?': '2024-03-01 15:30:00 ERROR disk 2 is full\n',
}

test('every answer has its question in the cookbook', () => {
  expect(recipes.map(([question]) => question)).toEqual(Object.keys(ANSWERS))
})

test.each(recipes)('%s', (question, command) => {
  // The real `tail -F` would never end.
  const script = `riffle() { "$NODE" "$BIN" "$@"; }; tail() { cat "$2"; }; ${command}`
  const env = { ...process.env, NODE: process.execPath, BIN }
  const { stdout, stderr } = spawnSync('sh', ['-c', script], {
    cwd: sandbox(FILES).folder,
    env,
    encoding: 'utf8',
  })
  expect(stdout, stderr).toEqual(ANSWERS[question])
})

test('the table of formats has each that is recognised, with a sample that is', () => {
  const [table] = /\| `--format`.*?\n\n/s.exec(page('log-formats.md'))
  const rows = Array.from(
    table.matchAll(/^\| (`\w+`(?:, `\w+`)*) .*\| `(.*)` +\|$/gm),
    ([, names, sample]) => ({
      names: names.match(/\w+/g),
      sample,
    }),
  )
  const recognised = FORMATS.filter(({ recognise }) => recognise).map(({ name }) => name)
  expect(rows.flatMap(({ names }) => names).sort()).toEqual(recognised)
  const below = {
    csv: '2024-01-31,ann,12',
    spaces: '2 011122223333 eni-0a 192.0.2.1 10.0.0.1 1706691600 1706691660 ACCEPT',
  }
  for (const {
    names: [name],
    sample,
  } of rows)
    expect(
      formatsFitting('file', [sample, below[name] ?? '']).map((format) => format.name),
      sample,
    ).toEqual([name])
})
