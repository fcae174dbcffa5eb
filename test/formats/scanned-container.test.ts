import { describe, expect, test } from 'vitest'
import { offerColumns, offerOf } from '../../dist/lib/formats/columns/offers.js'
import { containerLog } from '../../dist/lib/index.js'
import { member } from '../../dist/lib/query/runtime/values.js'
import { choicesOf, expectScansAgree, slowLines, withDamaged } from './scan-support.js'

const TIME = '2024-03-01T10:00:00.123456789Z'
const NAMES = 'time stream log message level container pod namespace attrs attrs.tag a a.b log.level'.split(
  ' ',
)
const MESSAGES = [
  '{"level":"info","a":{"b":[1,"x"]},"time":"own","message":"a \\"quoted\\" é <b>\\n"}',
  ` ${JSON.stringify({ a: '"'.repeat(22), stream: 1 })}`,
  '{"a.b":2,"log.level":"warn","pod":"own","container":null}',
  'level=warn a="two \\"words\\"" time=1 message=own',
  'a="x y" namespace=own cached',
]
const PLAIN = [
  'ready',
  '\tat a.b(C.java:1)',
  'retrying with timeout=5',
  `a long line ${'of words '.repeat(9)}`,
  '2024-03-01 10:00:00,120 ERROR [main] a.B: failed',
  '[2024-03-01 10:00:00] [warn] slow',
]
const KLOG = ['I0301 10:00:00.123456       1 main.go:10] ok', 'F1231 23:59:59 7 a.go:1] bad']
const HEADERS = [
  'ERROR:app:timeout',
  '192.0.2.1 - - [01/Mar/2024:10:00:00 +0000] "GET /a HTTP/1.1" 200 5',
  '1:M 01 Mar 2024 10:00:00.123 * Ready',
  '03-01 10:00:00.123  1  2 W tag: a',
  '2024-03-01T10:00:00Z I/tag(1): a',
  '10:00:00 prod.ERROR: a',
  'warn x',
  'web 2024-03-01 10:00:00 INFO up',
  ' INFO a',
  '\x1b[31mERROR\x1b[0m b',
]
const ODD = ['{"a":', 'a=1', 'a=1 is small', '{"time":{"a":1}}']

const docker = (message, attrs) =>
  JSON.stringify({ log: `${message}\n`, stream: 'stderr', attrs, time: TIME }).replace('<', '\\u003c')
const WRAPPERS = {
  CRI: [(text) => `${TIME} stdout F ${text}`, (text) => `2024-03-01T10:00:00+05:30 stderr F ${text}`],
  Docker: [docker, (text) => docker(`${text}\r`, { tag: 'web', more: 'é' })],
  Compose: [
    (text) => `web-1  | ${TIME} ${text}`,
    (text) => `\x1b[36mweb-1  | \x1b[0m${text}`,
    (text) => `\x1b[33;1mweb_1 |\x1b[0m ${text}`,
  ],
  kubectl: [(text) => `[pod/api-7d.x/app] ${TIME} ${text}`, (text) => `${TIME} ${text}`, (text) => text],
}
const PIECES = [
  ...'a1"\\ \t{}=|:-.,/@PZé\0\r\x1b',
  '\\"',
  '\\n',
  '\\u0000',
  '\\ud83d',
  ' ->',
  '\x1b[0m',
  ' stdout ',
]

/** The format, as it reads a file at this path. */
function at(file, format) {
  const named = (read) => (source) => read({ ...source, file })
  const { columns, partial } = offerOf(format)
  const offer = { columns: (names) => named(columns(names)), partial: (paths) => named(partial(paths)) }
  return { ...format, read: offerColumns(named(format.read), offer) }
}

describe.each(Object.entries(WRAPPERS))('%s', (_, wrappers) => {
  const wrapped = (messages) => wrappers.flatMap((wrap) => messages.map((message) => wrap(message)))

  test('the kernel reads ordinary lines by itself, and leaves odd ones', async () => {
    const odd = wrapped(ODD.slice(0, -1))
    const lines = [...wrapped([...MESSAGES, ...PLAIN]), ...odd]
    expect(await slowLines(containerLog(), NAMES, lines.join('\n'))).toEqual(odd)
    expect(
      await slowLines(
        containerLog(),
        ['level'],
        wrapped([...KLOG, '192.0.2.1 [01/Mar/2024:10:00:00 +0000] GET /a']).join('\n'),
      ),
    ).toEqual([])
  })

  test.each([
    ['a.log', {}],
    [`api_shop_app-${'0'.repeat(64)}.log`, { dockerTimeAsText: true }],
  ])('it agrees with the parser on damaged lines of %s', (file, options) =>
    expectScansAgree(
      at(file, containerLog(options)),
      withDamaged(wrapped([...MESSAGES, ...PLAIN, ...KLOG, ...HEADERS, ...ODD]), PIECES).join('\n'),
      [...choicesOf(NAMES), ['message_time', 'a']],
      { cellOf: member, pathOf: (name) => name.split('.') },
    ),
  )
})
