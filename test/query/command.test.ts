import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { hasRealData, REAL, sandbox } from '../support/sandbox.js'
import { tsv } from './in-process.js'

test('aggregates, --top and --sort agree with plain JavaScript, from the job that --explain prints', async () => {
  const events = Array.from({ length: 3000 }, (_, at) => ({
    user: { id: (at * 7) % 311, team: `t${(at * at) % 13}` },
    ms: at % 5 === 0 ? null : (at * 31) % 997,
  }))
  const text = (part) => part.map((event) => `${JSON.stringify(event)}\n`).join('')
  const box = sandbox({ 'in/a': text(events.slice(0, 2000)), 'in/b.gz': gzipSync(text(events.slice(2000))) })
  const agg = 'count(), distinct(user.id) as users, sum(ms) / count(ms), max(ms), p95(ms), approxDistinct(ms)'
  const question = ['--by', 'user.team', '--agg', agg, '--top', '4', '--sort', 'users, user.team desc']
  box.write('job.js', (await box.riffle(['query', 'in', ...question, '--explain'])).stdout)
  const { stdout } = await box.riffle(['run', 'job.js', 'in', '--split-size', '20k', '--reducers', '2'])

  const rows = [...new Set(events.map(({ user }) => user.team))].sort().map((team) => {
    const own = events.filter(({ user }) => user.team === team)
    const ms = own.flatMap((event) => event.ms ?? []).sort((a, b) => a - b)
    const users = new Set(own.map(({ user }) => user.id)).size
    const mean = ms.reduce((a, b) => a + b) / ms.length
    return [team, own.length, users, mean, ms.at(-1), ms[Math.ceil(0.95 * ms.length) - 1], new Set(ms).size]
  })
  const top = rows.sort((a, b) => b[1] - a[1]).slice(0, 4)
  expect(stdout).toBe(tsv(top.sort((a, b) => a[2] - b[2] || (a[0] < b[0] ? 1 : -1))))
})

test('each table has its own number and date notation, and text that is not a number is a bad record', async () => {
  const box = sandbox({
    'in/de.csv': 'Item;Unit Price;Day\n=a;1.234,5;31.01.2024\nb;2.000;01.02.2024\nf;;01.02.2024\n',
    'in/us.csv':
      'day,item,unit_price\n01/30/2024,c,2.000\n01/02/2024,d,99\n01/31/2024,e,ask\n01/31/2024,g,n/a\n',
  })
  const question = [
    '--since',
    '2024-01-15',
    '--time',
    'day',
    '--select',
    'item, (unit_price ?? 0) * 2 as twice',
  ]
  const shape = ['--sort', 'unit_price desc', '--to', 'csv', '--skip-bad', '1']
  const { stdout, stderr } = await box.riffle(['query', 'in', ...question, ...shape])
  expect(stdout).toBe("item,twice\nb,4000\n'=a,2469\nc,4\nf,0\ng,\n")
  expect(stderr).toContain('Format: csv')
  expect(stderr).toContain("in/us.csv:4: unit_price is 'ask', which is not a number")
})

test('--regex takes fields from multiline records, and groups sort by their numeric value', async () => {
  const entry = (seconds) => `2024-01-31 09:00:00,123 ERROR took ${seconds}\n\tat a.b(C.java:1)\n`
  const box = sandbox({ log: ['10', '1.50', '9', '1.50'].map(entry).join('') })
  const format = ['--format', 'multiline', '--regex', '^(?<time>\\S+ \\S+) ERROR took (?<s>.*)$']
  const question = ['--where', 'line.includes("C.java")', '--by', 'bucket(time, "1h"), s', '--sort', 's']
  const hour = '2024-01-31T09:00:00.000Z'
  expect((await box.riffle(['query', 'log', ...format, ...question])).stdout).toBe(
    `${hour}\t1.50\t2\n${hour}\t9\t1\n${hour}\t10\t1\n`,
  )
})

test('--limit ends a query on a pipe that stays open, and the previewed records are not lost', async () => {
  const { child, done } = sandbox().start(['query', '--where', 'n % 2 == 0', '--limit', '3'])
  child.stdin.write(Array.from({ length: 5000 }, (_, n) => `n=${n} level=info\n`).join(''))
  expect(await done).toMatchObject({ status: 0, stdout: 'n=0 level=info\nn=2 level=info\nn=4 level=info\n' })
})

test('--state maps only what is new, and no matching record is a count of 0', async () => {
  const box = sandbox({ 'log/1': 'GET 200\n' })
  const question = ['--regex', '(?<status>\\d+)', '--where', 'status >= 500', '--agg', 'count(), max(status)']
  const run = () => box.riffle(['query', 'log', ...question, '--to', 'ndjson', '--state', 'state'])
  expect((await run()).stdout).toBe('{"count()":0,"max(status)":null}\n')
  box.write('log/2', 'GET 503\n')
  const { stdout, stderr } = await run()
  expect(stdout).toBe('{"count()":1,"max(status)":503}\n')
  expect(stderr).toContain('1 mapped and 1 reused')
})

describe.skipIf(!hasRealData)('on real logs', () => {
  const answer = async (folder, ...question) =>
    (await sandbox().riffle(['query', join(REAL, folder), ...question])).stdout

  test('an Apache log, whose format is recognised', async () => {
    const statuses = [
      [200, 9126],
      [304, 445],
      [404, 213],
      [301, 164],
      [206, 45],
      [500, 3],
      [403, 2],
      [416, 2],
    ]
    expect(await answer('access', '--by', 'status', '--top', '8')).toBe(tsv(statuses))
    expect(await answer('access', '--agg', 'count(), sum(bytes), distinct(ip)')).toBe(
      '10000\t2747282740\t1753\n',
    )
    expect(await answer('access', '--by', 'path', '--top', '1')).toBe('/favicon.ico\t807\n')
  })

  test('a Kafka log with stack traces', async () => {
    const levels = ['INFO', 'ERROR', 'WARN'].map((level) => `count(line.split(" ")[2] == "${level}")`)
    const agg = `count(), sum(line.split("\\n").length), ${levels.join()}`
    expect(await answer('kafka', '--format', 'multiline', '--agg', agg)).toBe('2496\t2649\t2490\t5\t1\n')
  })
})
