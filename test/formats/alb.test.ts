import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { alb, albParser } from '../../dist/lib/formats/alb/alb.js'
import { FORMATS, formatsFitting } from '../../dist/lib/formats/registry.js'
import { parseLines } from '../../dist/lib/input/read-lines.js'
import { sandbox } from '../support/sandbox.js'
import { attempt, recordsIn } from './in-memory.js'
import { outcome } from './log-support.js'
import { choicesOf, expectSameReading, expectScansAgree, slowLines, withDamaged } from './scan-support.js'

const REQUEST = 'GET https://shop.example:443/cart?id=7 HTTP/2.0'
const CLASSIC = `2024-03-01T10:00:00.186641Z shop 192.0.2.1:2817 10.0.0.7:80 0.001 0.020 0.000 502 200 34 366 "${REQUEST}" "curl/8 (x)" AES128-SHA TLSv1.2`
const OLD = `h2 ${CLASSIC} arn:group "Root=1-a"`
const NEW =
  `${OLD} "shop.example" "session-reused" 3 2024-03-01T10:00:00.100000Z "waf,forward" "-" "-" ` +
  '"10.0.0.7:80 10.0.0.8:80" "502 200" "Ambiguous" "EmptyHeader" TID_1 "in.example" "/v2/cart" "TransformSuccess"'

const record = {
  ...{ type: 'h2', time: new Date('2024-03-01T10:00:00.186Z'), elb: 'shop' },
  ...{ ip: '192.0.2.1', client_port: 2817, target_ip: '10.0.0.7', target_port: 80 },
  ...{ request_processing_time: 0.001, target_processing_time: 0.02, response_processing_time: 0 },
  ...{ status: 502, target_status_code: 200, received_bytes: 34, bytes: 366 },
  ...{ method: 'GET', path: '/cart', query: 'id=7', protocol: 'HTTP/2.0' },
  ...{ scheme: 'https', host: 'shop.example', server_port: 443, agent: 'curl/8 (x)' },
  ...{
    ssl_cipher: 'AES128-SHA',
    ssl_protocol: 'TLSv1.2',
    target_group_arn: 'arn:group',
    trace_id: 'Root=1-a',
  },
  ...{ domain_name: 'shop.example', chosen_cert_arn: 'session-reused', matched_rule_priority: 3 },
  ...{ request_creation_time: new Date('2024-03-01T10:00:00.100Z'), actions_executed: 'waf,forward' },
  ...{ redirect_url: '', error_reason: '', target_port_list: '10.0.0.7:80 10.0.0.8:80' },
  ...{
    target_status_code_list: '502 200',
    classification: 'Ambiguous',
    classification_reason: 'EmptyHeader',
  },
  ...{ conn_trace_id: 'TID_1', transformed_host: 'in.example', transformed_uri: '/v2/cart' },
  request_transform_status: 'TransformSuccess',
}
const FIELDS = Object.keys(record)
const emptyFrom = (first) =>
  Object.fromEntries(
    FIELDS.slice(FIELDS.indexOf(first)).map((name) => [name, typeof record[name] === 'string' ? '' : null]),
  )
const noRequest = { method: '', path: '', query: '', protocol: '' }
const noTimes = {
  request_processing_time: null,
  target_processing_time: null,
  response_processing_time: null,
}

const ORDINARY = [
  ['every field', NEW, {}],
  ['fields that are newer still', `${NEW} 203.0.113.9 "-" "a b"`, {}],
  ['an entry of 2016', OLD, emptyFrom('domain_name')],
  ['a Classic entry', CLASSIC, { type: '', ...emptyFrom('target_group_arn') }],
  ['a Classic entry with no agent', CLASSIC.replace(/ "curl.*/, ''), { type: '', ...emptyFrom('agent') }],
  ['an IPv6 client', NEW.replace('192.0.2.1', '2001:db8::1'), { ip: '2001:db8::1' }],
  [
    'a request that reached no target',
    NEW.replace(/10\.0\.0\.7:80 .*? 502 200/, '- -1 -1 -1 502 -').replace(' 3 ', ' -1 '),
    { target_ip: '', target_port: null, ...noTimes, target_status_code: null, matched_rule_priority: null },
  ],
  ['escaped quotes', NEW.replace('(x)', String.raw`\x22x\x22 \"y\"`), { agent: 'curl/8 "x" "y"' }],
  ['a name like a time zone', NEW.replace(' shop ', ' EST '), { elb: 'EST' }],
]
const ODD = [
  ['bare quotes', NEW.replace('(x)', '"x" y z "w"'), { agent: 'curl/8 "x" y z "w"' }],
  ['an agent in quotes', NEW.replace('"curl/8 (x)"', '""curl""'), { agent: '"curl"' }],
  [
    'a TCP listener',
    NEW.replace(REQUEST, '- - - '),
    { ...noRequest, scheme: '', host: '', server_port: null },
  ],
  ['a malformed request', NEW.replace(REQUEST, '- https://shop.example:443- -'), noRequest],
  ['a host in IPv6', NEW.replace('//shop.example', '//[::1]'), { host: '[::1]' }],
  ['a URL with a space and a quote', NEW.replace('/cart?', String.raw`/a b\x22?`), { path: '/a b"' }],
  ['a request to a proxy', NEW.replace('443/cart', '443http://b:1/c'), { path: 'http://b:1/c' }],
  ['no time of creation', NEW.replace(/\S+100000Z/, '-'), { request_creation_time: null }],
]
const LINES = [...ORDINARY, ...ODD].map(([, line]) => line)

test.each([...ORDINARY, ...ODD])('reads %s', async (_, line, changes) => {
  expect(albParser()(line)).toStrictEqual({ ...record, ...changes })
  expect(await recordsIn(alb(), line)).toStrictEqual([{ ...record, ...changes }])
  expect(formatsFitting('a.log', [line]).map(({ name }) => name)).toEqual(['alb'])
})

test('declares the type of each field', () => {
  const types = FORMATS.find(({ name }) => name === 'alb').fields()
  expect([...types.keys()]).toEqual(FIELDS)
  for (const [, , changes] of [...ORDINARY, ...ODD]) {
    for (const [name, value] of Object.entries({ ...record, ...changes }))
      if (['string', 'number'].includes(types.get(name))) expect(value).toBeTypeOf(types.get(name))
  }
})

test.each([
  [NEW.slice(0, 90), /found no/],
  ...[NEW, OLD, CLASSIC].map((line) => [line + line, /two entries|is not a/]),
  [NEW.replace('2817', 'x'), /its ip, "192.0.2.1:x", is not an address and a port/],
  [NEW.replace('0.020', '-2'), /its target_processing_time, "-2", is not a number/],
  ['tls 2.0 2024-03-01T10:00:00 net/lb/1 a 192.0.2.1:1 10.0.0.1:2 5 2', /its time, "2.0"/],
])('refuses %s', (line, reason) => expect(() => albParser()(line)).toThrow(reason))

test('the kernel reads ordinary entries by itself', async () => {
  expect(await slowLines(alb(), FIELDS, LINES.join('\n'))).toEqual(ODD.map(([, line]) => line))
})

test('the kernel agrees with the plain path on damaged entries', async () => {
  const pieces = [...' "\\-:/?.[]019aTZé\t', '-1', '" ', ' "', '" - - ', '://', 'TLSv', ' HTTP/1.1', CLASSIC]
  const content = withDamaged(LINES, pieces).join('\n')
  const plain = (source) => parseLines(source, albParser())
  expectSameReading(await attempt(alb(), content), await attempt({ ...alb(), read: plain }, content))
  await expectScansAgree(alb(), content, choicesOf(FIELDS).slice(0, 12), { plain })
})

test.each(['" ', ' ', '" a ', ':', '\\'])('ends on a long run of %j', (piece) => {
  const flood = piece.repeat(200_000 / piece.length)
  for (const part of ['(x)', 'cart', '//shop', '2817'])
    expect(Object.keys(outcome(albParser(), NEW.replace(part, `${flood}x`)))).toHaveLength(1)
})

test("a bucket's folder can be queried as it is", async () => {
  const box = sandbox({
    'logs/ELBAccessLogTestFile': 'Enable AccessLog for ELB: app/shop/1f at 2024-03-01T09:00:00.000Z',
    'logs/2024/a.log.gz': gzipSync(`${LINES.join('\n')}\n`),
    'logs/2024/b.log': `${CLASSIC}\n`,
  })
  for (const size of ['1m', '100']) {
    const agg = 'count(), count(target_processing_time), sum(bytes)'
    const { stdout, stderr } = await box.riffle(['query', 'logs', '--agg', agg, '--split-size', size])
    expect(stdout, stderr).toBe('18\t17\t6588\n')
  }
})
