// pattern() gives the row that a person would have written.

import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { pattern } from '../../dist/lib/query/runtime/pattern/pattern.js'
import { hasRealData, REAL, sandbox } from '../support/sandbox.js'
import { answer, ndjson } from './in-process.js'

const masks = (cases) => test.each(cases)('%j', (text, expected) => expect(pattern(text)).toBe(expected))
const SEEDED = { seed: 17, numRuns: 500 }

describe('values', () => {
  const SPELLINGS = {
    '<n>': '0|17|-5|+3|1.5|1e-5|0x1F|3rd|1,234,567|1.2.3|1.10.12|20240301|00000000000000912806',
    '<duration>': '900ms|1.5s|1m2s|250µs|2h30m|1h2m3.5s|5 ms|7d',
    '<size>': '12KB|1.5 GiB|512M|2Gi|5120 kB|80B',
    '<ip>': '192.0.2.1|2001:db8::1|::1|fe80::1%eth0|::ffff:192.0.2.1|2001:db8:0:0:0:0:2:1|abcd:ef::12',
    '<ip>:<n>': '192.0.2.1:80|[2001:db8::1]:8080|[::]:22',
    '<mac>': '00:1a:2b:3c:4d:5e|10:20:30:40:50:60|00-1A-2B-3C-4D-5E',
    '<email>': 'ann@example.com|bob7.r+1@mail.example.co.uk|josé@example.org',
    '<time>':
      '2024-03-01T10:00:00.123+01:00|2024-03-01|Fri, 01 Mar 2024 10:00:00 GMT|Mar  1 10:00:00|10:00|' +
      '01/Mar/2024:10:00:00 +0000|3/1/2024|1 March 2024|01-Mar-2024|20240301T101500Z|2024/03/01 9:05:00 PM',
    '<id>':
      '550e8400-e29b-41d4-a716-446655440000|9fceb02|12345d|d41d8cd98f00b204e9800998ecf8427e|8fK2mQ9x|' +
      '01HQX3NDEKTSV4RRFFQ69G5FAV|eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.abc-DEF_123|ab/Vx9LmT0aBzK+7hYwPe2Rd==',
    'web-<id>': 'web-7d9f8b6c5d-x2k4p|web-5c8d66c76d-24567|web-xkqzp|web-28471234-9zt7w',
    '"<text>"': String.raw`""|"a b"|"say \"hi\""|"it's 5"`,
    "'<text>'": "''|'a b'|'O''Brien'|'don't'",
  }
  test.each(Object.entries(SPELLINGS))('%s', (mask, spellings) => {
    for (const value of spellings.split('|')) {
      expect(pattern(`got ${value} from it`), value).toBe(`got ${mask} from it`)
      expect(pattern(`(x=${value}).`), value).toBe(`(x=${mask}).`)
    }
  })

  test.each([
    'utf8 UTF-8 s3 http2 HTTP/1.1 /v1/ v1beta1 sha256 x86_64 TLSv1.2 ec2 oauth2 base64 ssh2 IPv6 5xx',
    'log4j k8s i18n Http11NioProtocol AmazonS3Exception Log4j2Plugin force-https',
    'XMLHttpRequest HTTPSConnectionPool getSSLCtxByHost ERR_SSL_PROTOCOL_ERROR ECONNREFUSED acceded',
    "can't read the users' files, it's l'été",
    'std::vec::Vec is it so? May be. root@localhost an open " quote',
    'Größe überschritten, вход запрещён, 登录失败',
  ])('keeps %s', (words) => expect(pattern(words)).toBe(words))

  test.each([
    ['UUIDs', fc.uuid(), '<id>'],
    ['IPv4 addresses', fc.ipV4(), '<ip>'],
    [
      'times',
      fc.date({ min: new Date(0), max: new Date(4e12), noInvalidDate: true }).map((at) => at.toISOString()),
      '<time>',
    ],
    ['numbers', fc.double({ noNaN: true, noDefaultInfinity: true }).map(String), '<n>'],
  ])('masks any %s', (_, values, mask) => {
    fc.assert(
      fc.property(values, (value) => void expect(pattern(`at ${value} it`)).toBe(`at ${mask} it`)),
      SEEDED,
    )
  })
})

describe('messages', () =>
  masks([
    [
      'Accepted publickey for deploy from 2001:db8::7 port 50022 ssh2: RSA SHA256:ahNMXo1eeDiPBaHZvqqCUFe1ijcnj1htkjQGr/jZaIo',
      'Accepted publickey for <name> from <ip> port <n> ssh2: RSA SHA256:<id>',
    ],
    [
      'Failed password for invalid user pi from 192.0.2.1',
      'Failed password for invalid user <name> from <ip>',
    ],
    ['Disconnected from user test7 192.0.2.1 port 22', 'Disconnected from user <name> <ip> port <n>'],
    ['user connected from 192.0.2.1', 'user connected from <ip>'],
    [
      '812#812: *4471 open() "/srv/a.png" failed (2: No such file), client: 198.51.100.4, request: "GET /a.png HTTP/1.1"',
      '<n>#<n>: *<n> open() "<text>" failed (<n>: No such file), client: <ip>, request: "<text>"',
    ],
    ['LOG:  wrote 312 buffers (1.9%); write=31.204 s', 'LOG: wrote <n> buffers (<n>%); write=<duration>'],
    [
      'worker3 on db-0 lost Session@1a2b3 at app.js:12:34',
      'worker<n> on db-<n> lost Session@<id> at app.js:<n>:<n>',
    ],
    ['用户123登录失败 “张三”, ‘a’ «b» `c`', '用户<n>登录失败 “<text>”, ‘<text>’ «<text>» `<text>`'],
    ['msg="retry 3 of \'job\' failed" user="bob"', 'msg="retry <n> of \'<text>\' failed" user="<text>"'],
    ['{"error":"took 5 tries","user":"bob","n":1}', '{"error":"took <n> tries","user":"<text>","n":<n>}'],
    ['"disk 2 is full"', '"disk <n> is full"'],
    ['\x1b[31mERROR\x1b[0m  in 3 ', 'ERROR in <n>'],
    [
      'Failed\njava.io.IOException: lost 4\n\tat a.B.c(B.java:1)\n\tat a.B.d(B.java:9)\nCaused by: a.Oops\n\t... 12 more',
      'Failed java.io.IOException: lost <n> Caused by: a.Oops',
    ],
    [
      'Traceback (most recent call last):\r\n  File "a.py", line 3, in f\r\n    g()\r\nKeyError: \'x\'',
      "Traceback (most recent call last): KeyError: '<text>'",
    ],
  ]))

describe('lists', () =>
  masks([
    ["id IN (1, 2, 3) AND name IN ('a', 'b')", "id IN (<n>) AND name IN ('<text>')"],
    ['removed a-1,a-2,b-1,a-3 now', 'removed a-<n>,b-<n> now'],
    ['shard 1, shard 2, shard 3 moved', 'shard <n> moved'],
    ['List([a-1, from 0] , [a-2, from 5] )', 'List([a-<n>, from <n>] )'],
    ['peers [1 2 3] at 192.0.2.1:80, 192.0.2.2:80.', 'peers [<n>] at <ip>:<n>.'],
    ['nodes 1, 2 are down', 'nodes <n> are down'],
    ['code 3, 4 bytes read', 'code <n>, <n> bytes read'],
    ['End(1,host2,9092) no, no', 'End(<n>,host<n>,<n>) no, no'],
  ]))

describe('routes', () =>
  masks([
    ['/users/17/orders?page=2&q=shoes', '/users/<n>/orders'],
    [
      '/api/v2/items/550e8400-e29b-41d4-a716-446655440000/my%20photo.jpg',
      '/api/v2/items/<id>/my%20photo.jpg',
    ],
    ['/2024/03/01/post', '/<n>/<n>/<n>/post'],
    ['/files/AbC9xYz12345Qq/download', '/files/<id>/download'],
    ['GET https://example.com/a/1?b=c, twice', 'GET https://example.com/a/<n>, twice'],
  ]))

test('any text gives one line', () => {
  const pieces = fc.constantFrom(
    ...'"\'`\\()[]{},.:-/@%?\n\t 1aF“',
    'aB3xZ9qK',
    'msg=',
    '::',
    '\n\tat ',
    'ms',
  )
  const texts = fc.array(pieces, { maxLength: 30 }).map((all) => all.join(''))
  fc.assert(
    fc.property(texts, (text) => void expect(pattern(text)).not.toMatch(/[\n\t]|undefined/)),
    { ...SEEDED, numRuns: 5000 },
  )
})

test('a query takes the pattern of any value, and of an absent one', async () => {
  const records = [{ m: 'took 5ms' }, { m: 'took 2s' }, { m: 404 }, {}]
  expect(await answer(ndjson(records), { by: 'pattern(m)' })).toBe('\t1\n<n>\t1\ntook <duration>\t2\n')
  await expect(answer(ndjson(records), { by: 'pattern(m, 1)' })).rejects.toThrow('pattern takes one value')
})

test.skipIf(!hasRealData)("a day of a Kafka broker's messages is a few dozen rows", async () => {
  const question = ['query', join(REAL, 'kafka'), '--by', 'pattern(message)', '--top', '999']
  const rows = (await sandbox().riffle(question)).stdout.trimEnd().split('\n')
  expect(rows[0]).toBe("Rolled new log segment for '<text>' in <duration>. (kafka.log.Log)\t372")
  expect(rows.length).toBeLessThan(70)
})
