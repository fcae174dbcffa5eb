import { utimesSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { appLog } from '../../dist/lib/formats/app-log/app-log.js'
import { formatsFitting } from '../../dist/lib/formats/registry.js'
import { openingTimeText } from '../../dist/lib/formats/time/opening.js'
import { answer, linesOf } from '../query/in-process.js'
import { sandbox } from '../support/sandbox.js'
import { attempt, recordsIn } from './in-memory.js'
import { choicesOf, expectSameReading, fuzz, readColumns, slowLines, withDamaged } from './scan-support.js'

const format = appLog({ year: 2024 })
const TEN = new Date('2024-03-01T10:00:00Z')
const T = '2024-03-01 10:00:00'

/** The kernel reads these. Each has its writer, its level and its message. */
const ORDINARY = [
  ['log4j', `${T},000 INFO [main] org.example.App: started`, 'INFO', '[main] org.example.App: started'],
  [
    'Kafka',
    `[${T},000] WARN no ERROR since noon (kafka.log.Log)`,
    'WARN',
    'no ERROR since noon (kafka.log.Log)',
  ],
  ['logback', `${T}.000 [pool-1-thread-2] DEBUG c.e.Db - up`, 'DEBUG', 'c.e.Db - up'],
  [
    'logback',
    `${T}.000 [main] ERROR c.e.Db - down\n\tat a.b(C.java:1)`,
    'ERROR',
    'c.e.Db - down\n\tat a.b(C.java:1)',
  ],
  ['Spring', '2024-03-01T11:00:00.000+01:00  INFO 12 --- [main] App : up', 'INFO', '12 --- [main] App : up'],
  ['Python', `${T},000 - shop.orders - WARNING - low stock`, 'WARN', 'low stock'],
  ['Python', `${T},000 [CRITICAL] no disk`, 'FATAL', 'no disk'],
  ['loguru', `${T}.000 | TRACE    | shop:run:4 - é`, 'TRACE', 'shop:run:4 - é'],
  ['ZooKeeper', `${T},000 - INFO  [main:Peer@7] - up`, 'INFO', '[main:Peer@7] - up'],
  ['OpenStack', `${T}.000 25746 ERROR nova.api down`, 'ERROR', 'nova.api down'],
  ['Elasticsearch', '[2024-03-01T10:00:00,000][WARN ][o.e.Node] slow', 'WARN', '[o.e.Node] slow'],
  ['MySQL', '2024-03-01T10:00:00.000000Z 0 [Warning] [MY-010068] old', 'WARN', '[MY-010068] old'],
  ['zap', '2024-03-01T10:00:00.000Z\tERROR\tdb.go:4\tdown', 'ERROR', 'db.go:4\tdown'],
  ['slog', '2024/03/01 10:00:00 INFO up port=80', 'INFO', 'up port=80'],
  ['zerolog', '2024-03-01T10:00:00Z WRN slow', 'WARN', 'slow'],
]

const OTHERS = [
  ['nginx', '2024/03/01 10:00:00 [emerg] 7#0: bind() failed', 'FATAL', 'bind() failed'],
  [
    'Apache',
    '[Fri Mar 01 10:00:00.000123 2024] [ssl:warn] [pid 1:tid 2] expired 2020-01-01 00:00:00',
    'WARN',
    'expired 2020-01-01 00:00:00',
  ],
  ['Apache 2.2', '[Fri Mar 01 10:00:00 2024] [notice] resuming', 'INFO', 'resuming'],
  ['PostgreSQL', `${T}.000 UTC [71] LOG:  ERROR is a word`, 'INFO', 'ERROR is a word'],
  [
    'PostgreSQL',
    '2024-03-01 11:00:00 CET [71] ann@shop FATAL:  too many clients',
    'FATAL',
    'too many clients',
  ],
  ['PostgreSQL', `${T} UTC [71] DEBUG2:  x`, 'DEBUG', 'x'],
  ['PostgreSQL', `${T} UTC [71] STATEMENT:  ERROR`, '', '[71] STATEMENT:  ERROR'],
  ['MariaDB', '240301 10:00:00 [Note] ready', 'INFO', 'ready'],
  ['gunicorn', `[${T} +0000] [1] [INFO] Starting`, 'INFO', 'Starting'],
  ['klog', 'E0301 10:00:00.000123       1 main.go:11] bad', 'ERROR', 'bad'],
  ['Android', '03-01 10:00:00.000  1702  2395 D Window: shown', 'DEBUG', 'Window: shown'],
  ['Android', '03-01 10:00:00.000 W/Window( 1702): late', 'WARN', 'Window( 1702): late'],
  ['HDFS', '240301 100000 148 INFO dfs.DataNode: ok', 'INFO', 'dfs.DataNode: ok'],
  ['Tomcat', '01-Mar-2024 10:00:00.000 SEVERE [main] a.B.c failed', 'ERROR', '[main] a.B.c failed'],
  [
    'java.util.logging',
    'Mar 01, 2024 10:00:00 AM org.example.App run\nWARNING: slow\nmore',
    'WARN',
    'slow\nmore',
  ],
  ['Cassandra', `WARN  [main] ${T},000 Db.java:4 - slow`, 'WARN', 'Db.java:4 - slow'],
  ['Ruby', 'E, [2024-03-01T10:00:00.000001 #7] ERROR -- : down', 'ERROR', 'down'],
  ['Redis', '7:M 01 Mar 2024 10:00:00.000 # low memory', 'WARN', 'low memory'],
  ['Celery', `[${T},000: INFO/MainProcess] ready`, 'INFO', 'ready'],
  ['Rust', '[2024-03-01T10:00:00Z DEBUG shop] up', 'DEBUG', 'up'],
  ['Laravel', `[${T}] production.ERROR: down`, 'ERROR', 'down'],
  ['PHP', '[01-Mar-2024 10:00:00 Europe/London] PHP Warning:  no such key', 'WARN', 'no such key'],
  ['winston', '2024-03-01T10:00:00.000Z info: up', 'INFO', 'up'],
  ['Istio', '2024-03-01T10:00:00.000Z\twarn\txds\tlost', 'WARN', 'xds\tlost'],
  ['NLog', `${T}.0000|FATAL|Shop|down`, 'FATAL', 'Shop|down'],
  ['Windows', `${T}, Info                  CBS    Loaded`, 'INFO', 'CBS    Loaded'],
  ['Python', `${T},000 shop INFO up`, 'INFO', 'up'],
  ['a terminal', `\x1b[90m${T}\x1b[0m \x1b[31mERROR\x1b[0m down`, 'ERROR', 'down'],
  ['a thread named as a level', `${T} [config] DEBUG read`, 'DEBUG', 'read'],
  ['a thread named as a level', `${T} [SYSTEM] ERROR down`, 'ERROR', 'down'],
  ['a logger named as a level', `${T},000 - error - INFO - up`, 'INFO', 'up'],
  ['Python', `${T},000:shop.db:ERROR:down`, 'ERROR', 'down'],
  ['Python', `${T},000-shop-WARNING-slow`, 'WARN', 'slow'],
  ['Python', `${T},000-1234-WARNING-slow`, 'WARN', 'slow'],
  ['Python', `${T},000 [MainThread  ] [CRITI]  down`, 'FATAL', 'down'],
  ['Python', `${T},000 orders save ERROR: down`, 'ERROR', 'down'],
  ['Python', `[INFO|orders|L12] ${T},000: up`, 'INFO', 'up'],
  ['NLog', `${T};INFO;shop;up`, 'INFO', 'shop;up'],
  ['loguru', `${T}.000 | SUCCESS  | shop:run:4 - paid`, 'INFO', 'shop:run:4 - paid'],
  ['log4j', `[${T}] [Server thread/WARN]: slow`, 'WARN', 'slow'],
  ['etcd', `${T}.000000 W | wal: slow`, 'WARN', 'wal: slow'],
  ['Telegraf', '2024-03-01T10:00:00Z E! [agent] down', 'ERROR', '[agent] down'],
  ['Tornado', '[W 240301 10:00:00 web:12] 404 GET /', 'WARN', '404 GET /'],
  ['zap', '1.7092872000004e+09\tINFO\tsetup\tup', 'INFO', 'setup\tup'],
  ['zap', '1.7092872e+09\tERROR\tsetup\tdown', 'ERROR', 'setup\tdown'],
  [
    'Blue Gene',
    '- 1709287200 2024.03.01 NULL 2024-03-01-02.00.00.000001 NULL RAS MASTER FAILURE gone',
    'ERROR',
    'gone',
  ],
  ['a cluster', '4021 node-7 unix.hw state_change 1709287200 1 disk is away', '', '1 disk is away'],
  ['a path', `${T} [api/error] served`, '', '[api/error] served'],
  ['Go', '2024/03/01 10:00:00 request failed: ERROR 500', '', 'request failed: ERROR 500'],
  ['Go', '2024/03/01 10:00:00 error count is 0', '', 'error count is 0'],
  ['Go', '2024/03/01 10:00:00 no ERROR since noon', '', 'no ERROR since noon'],
  ['Go', '2024/03/01 10:00:00 request failed ERROR 500', '', 'request failed ERROR 500'],
]

const TIMELESS = [
  ['Python', 'ERROR:app.db:timeout', 'ERROR', 'timeout'],
  ['Maven', '[WARNING] old plugin', 'WARN', 'old plugin'],
  ['slf4j', '[main] INFO com.example.App - up', 'INFO', 'com.example.App - up'],
  ['logback', '10:00:00.120 [main] ERROR c.e.App - down', 'ERROR', 'c.e.App - down'],
  ['log4j', '0    [main] INFO  com.example.App  - up', 'INFO', 'com.example.App  - up'],
  ['Python', 'shop.db - ERROR - down', 'ERROR', 'down'],
  ['Python', 'root        : WARNING  slow', 'WARN', 'slow'],
  ['Serilog', '[10:00:00 INF] up', 'INFO', 'up'],
  ['.NET', 'fail: Shop.Db[0]\n      down', 'ERROR', 'Shop.Db[0]\n      down'],
  ['Go', 'panic: index out of range', 'FATAL', 'index out of range'],
]

const textsOf = (samples) => samples.map(([, text]) => text)
const KLOG = ['I0301 10:00:00.000123       1 main.go:11] up', 'F1231 10:00:00.000123 1234567 a.go:1] é']
const ALL = textsOf([...ORDINARY, ...OTHERS, ...TIMELESS])

test.each([
  ...[...ORDINARY, ...OTHERS].map((sample) => [...sample, TEN]),
  ...TIMELESS.map((sample) => [...sample, null]),
])('reads and recognises %s: %j', async (_, text, level, message, time) => {
  const content = linesOf([text, text])
  expect(await recordsIn(format, content)).toEqual(Array(2).fill({ time, level, message }))
  expect(formatsFitting('a.log', content.split('\n')).map(({ name }) => name)).toEqual(['app'])
})

test.each([
  'java.sql.SQLException: timeout\n\tat a.b(C.java:1)\nCaused by: java.io.IOException: ERROR\n\t... 4 more',
  'Traceback (most recent call last):\n  File "x.py", line 1\n\nValueError: bad',
  '{"id":7,"level":3}\norg.postgresql.util.PSQLException: ERROR: no table\nstatus: ERROR',
  'Error: refused\n    at connect (net.js:1:1)',
  'Date: Fri, 01 Mar 2024 10:00:00 GMT\nCONFIG = 1\nerror count is 0\n  ERROR in a list',
])('keeps %j with its record', async (rest) => {
  const records = await recordsIn(format, `${T} ERROR failed\n${rest}\n\nINFO:app:up\n`)
  expect(records.map(({ message }) => message)).toEqual([`failed\n${rest}`, 'up'])
})

test.each([
  ['{"ts":1709287200.0,"logger":"db","msg":"down","level":"error"}', 'ERROR', 'down'],
  ['{"level":40,"time":1709287200000,"pid":7,"msg":"slow"}', 'WARN', 'slow'],
  [
    '{"message":"due 2020-01-01 00:00:00","level":"info","timestamp":"2024-03-01T10:00:00Z"}',
    'INFO',
    'due 2020-01-01 00:00:00',
  ],
  ['t=2024-03-01T11:00:00+0100 lvl=eror msg="no disk"\n\tat a.b', 'ERROR', 'no disk\n\tat a.b'],
  ['Mar  1 10:00:00 web sshd[42]: error: no key', 'ERROR', 'no key'],
  [`${T} api db: WARN slow query`, 'WARN', 'slow query'],
  ['<12>Mar  1 10:00:00 web cron[7]: late', 'WARN', 'web cron[7]: late'],
])('reads %j among lines of text', async (text, level, message) => {
  const records = await recordsIn(format, linesOf([`${T} DEBUG before`, text]))
  expect(records).toEqual([
    { time: TEN, level: 'DEBUG', message: 'before' },
    { time: TEN, level, message },
  ])
})

test.each([
  ['web api[7]: {"level":"error","msg":"down"}', 'ERROR'],
  ['web dockerd[7]: time="2024-03-01T10:00:00Z" level=warning msg=slow', 'WARN'],
  ['web kubelet[7]: E0301 10:00:00.000001 7 a.go:1] bad', 'ERROR'],
  [`web shop[7]: ${T},000 CRITICAL no disk`, 'FATAL'],
  ['router daemon.err dnsmasq[7]: down', 'ERROR'],
  ['{"level":"debug"}', 'DEBUG'],
  ['web systemd[1]: Error count is 0', ''],
])('finds the level of %j behind the time of syslog', async (rest, level) => {
  expect(await recordsIn(format, `Mar  1 10:00:00 ${rest}\n`)).toEqual([{ time: TEN, level, message: rest }])
})

test('a question about levels finds one line of a log in other text, and none in prose', async () => {
  const trace = 'Traceback (most recent call last):\n  File "a.py"\nValueError: bad\nexiting\n'
  expect(await answer(`${trace}${T} INFO up\n`, { by: 'level' })).toBe('\t1\nINFO\t1\n')
  await expect(answer(trace, { by: 'level' })).rejects.toThrow('No record has a field "level"')
})

test.each([
  ['level == "WARNING"', 'WARN'],
  ['level in ["error", "Critical"]', 'ERROR FATAL'],
  ['level != "info"', ' DEBUG ERROR FATAL WARN'],
  ['level >= "WARN"', 'ERROR FATAL WARN'],
  ['"info" > level', 'DEBUG'],
  ['"debug" < level <= "warn"', 'INFO WARN'],
  ['level > "FATAL" || level == ""', ''],
])('%s holds for the levels %j', async (where, levels) => {
  const content = linesOf(
    ['DEBUG', 'INFO', 'WARNING', 'ERROR', 'CRITICAL', 'up'].map((word) => `${T} ${word} x`),
  )
  expect(await answer(content, { where, by: 'level' })).toBe(
    linesOf(levels.split(' ').map((level) => `${level}\t1`)),
  )
})

test.each(['\n', '\r\n'])(
  'gives the same records and places at every split size, with %j',
  async (terminator) => {
    const content = linesOf(['banner', ...ALL]).replaceAll('\n', terminator)
    const whole = await attempt(format, content)
    expect(whole.texts).toEqual(['banner', ...ALL])
    for (const splitBytes of [1, 2, 7, 31, 64, 100, 333]) {
      const { records, texts, places } = await attempt(format, content, {
        splitBytes,
        chunkBytes: 1 + 2 * splitBytes,
      })
      expect([records, texts]).toEqual([whole.records, whole.texts])
      expect(places.map(({ offset }) => offset)).toEqual(whole.places.map(({ offset }) => offset))
    }
  },
)

describe("the kernel's scan", () => {
  test('takes the ordinary lines', async () => {
    expect(await slowLines(format, ['time', 'level', 'message'], linesOf(textsOf(ORDINARY)))).toEqual([])
    expect(await slowLines(format, ['level', 'message'], linesOf(KLOG))).toEqual([])
  })

  test('agrees with the plain parser on damaged lines', async () => {
    const words = [
      'INFO',
      'error',
      'LOG',
      'Note',
      'DEBUG2',
      'INFORMATION',
      'CRITICALLY',
      'the',
      'PM',
      'CET',
      'D',
      'shop',
    ]
    const marks = [...' \t\n-|:[]()<>./#07é', ' - ', '--', '\x1b[0m', '[pid 1] ', '1#0: ', ' +01', 'level=']
    const pieces = [...marks, ...words.flatMap((word) => [word, ` ${word} `, `[${word}]`])]
    const content = linesOf(withDamaged([...textsOf(ORDINARY), ...KLOG], pieces, 10 * fuzz.numRuns))
    const expected = await attempt(format, content)
    const withText = {
      ...expected,
      records: expected.records.map((record, at) => [record, expected.texts[at]]),
    }
    for (const names of choicesOf(['time', 'level', 'message'])) {
      expectSameReading(
        await readColumns(format, names, content),
        withText,
        ({ cells, whole }, [record, text]) =>
          cells
            ? [cells, names.map((name) => (name === 'time' ? openingTimeText(text) : record[name]))]
            : [whole.message, record.message],
      )
    }
  })
})

test('damaged lines lose no text, however they are split', async () => {
  const lines = withDamaged(ALL, [...' \t\n\r[]:é', '\n\n', 'ERROR ', T])
  const words = (texts) => texts.join(' ').split(/\s+/).filter(Boolean)
  const cuts = fc.tuple(fc.nat(lines.length - 20), fc.integer({ min: 1, max: 200 }))
  for (const [first, splitBytes] of fc.sample(cuts, { ...fuzz, numRuns: fuzz.numRuns / 10 })) {
    const content = lines.slice(first, first + 20).join('\n')
    const whole = await attempt(format, content)
    expect(words(whole.texts)).toEqual(words([content]))
    expect((await attempt(format, content, { splitBytes })).texts).toEqual(whole.texts)
  }
})

test('an ambiguous time is refused only where it is read', async () => {
  const spark = '24/03/01 10:00:00 INFO Executor: started\n'
  expect(await answer(spark, { by: 'level' })).toBe('INFO\t1\n')
  await expect(answer(spark, { select: 'time' })).rejects.toThrow(
    /in:1.*"24\/03\/01 10:00:00", could have.*ymd/s,
  )
  expect(await answer(spark, { select: 'time', flags: { '--date-order': 'ymd' } })).toBe(
    `${TEN.toISOString()}\n`,
  )
})

test('a time with no offset is in the zone of the query', async () => {
  const content = `${T} INFO up\n${T} shop INFO up\n`
  expect(await answer(content, { by: 'time', tz: 'Europe/Paris' })).toBe('2024-03-01T10:00:00.000+01:00\t2\n')
})

test.each([
  ['prose', 'Warning: this book is long.\nIt was the best of times.\nIt was the worst.\n', 'lines'],
  ['a table', `time,level\n${T},INFO\n${T},WARN\n`, 'csv'],
  ['logfmt', 'time=2024-03-01T10:00:00Z level=INFO msg=up\n', 'logfmt'],
  ['text with times in some lines', `GET /a ${T}\nGET /b ${T}\nPOST /c -\n`, 'lines'],
  ['a log with commas', 'INFO:app:one, two\nINFO:app:three, four\n', 'app'],
  ['a log after a banner', `${'Welcome\n'.repeat(9)}${T} INFO up\n${T} INFO on\n`, 'app'],
  ['a log cut within a stack trace', `\tat a.b(C.java:1)\n${T} INFO up\n`, 'app'],
])('%s is recognised', (_, text, name) => {
  expect(formatsFitting('a', text.split('\n')).map((one) => one.name)).toEqual([name])
})

test('a table with no header is not taken for a log by its column of times', () => {
  const names = formatsFitting('a', [`a\t${T}\t1`, `b\t${T}\t2`]).map((one) => one.name)
  expect(names).toEqual(['lines', 'tsv'])
})

test('a folder of logs gives its levels, and the summary its records and lines', async () => {
  const box = sandbox({
    'logs/app.log': `${T} ERROR failed\n\tat a.b(C.java:1)\n${T} INFO up\n`,
    'logs/kubelet.log.gz': gzipSync('W0301 10:00:00.000000       1 main.go:10] slow\n'),
    'logs/stdout.txt': 'starting\nlistening\n',
  })
  utimesSync(box.path('logs/kubelet.log.gz'), TEN, TEN)
  const { stdout, stderr } = await box.riffle([
    'query',
    'logs',
    '--by',
    'level',
    '--agg',
    'count(), max(time)',
  ])
  const ten = TEN.toISOString()
  expect(stdout).toBe(`\t2\t\nERROR\t1\t${ten}\nINFO\t1\t${ten}\nWARN\t1\t${ten}\n`)
  expect(stderr).toContain('Read 5 records on 6 lines from 3 files')
})

test('a question about levels is put to logs of several formats, and any other is refused', async () => {
  const box = sandbox({
    'logs/access.log': '192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] "GET /error HTTP/1.1" 200 5\n',
    'logs/api.log': '{"level":"error","msg":"down"}\n',
    'logs/app.log': `${T} ERROR failed\n\tat a.b(C.java:1)\n`,
    'logs/auth.log': 'Mar  1 10:00:00 web sshd[42]: fatal: no key\n',
    'logs/proxy.log': 'level=warning msg=slow\n',
  })
  const query = (path, by) => box.riffle(['query', path, '--by', by])
  expect((await query('logs', 'level')).stdout).toBe('\t1\nERROR\t2\nFATAL\t1\nWARN\t1\n')
  expect((await query('logs/auth.log', 'level')).stdout).toBe('FATAL\t1\n')
  expect((await query('logs/api.log', 'level')).stdout).toBe('error\t1\n')
  expect((await query('logs', 'level, status')).stderr).toContain('The format is ambiguous')
})
