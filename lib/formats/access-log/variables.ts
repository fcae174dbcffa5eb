// What each variable means: the type of its value, and the fields that it gives a record.

import {
  COUNT_ITEM,
  DASHED_TARGET_ITEM,
  DECIMAL_ITEM,
  MICROSECONDS_ITEM,
  MILLISECONDS_ITEM,
  QUERY_ITEM,
  REQUEST_ITEM,
  SECONDS_ITEM,
  TARGET_ITEM,
  TEXT_ITEM,
  TIME_ITEM,
  WORD_ITEM,
} from '../../kernel/constants.js'
import { timeAt } from '../time/grammar.js'
import type { TimeReader } from '../time/reader.js'

/** What a field of an access log can hold. */
export type AccessValue = string | number | Date | null

/** A type of value. Most values fill one field, but a request fills four. */
export interface ValueKind {
  /** The plain path: the values in unescaped text. Returns undefined if it is not of this kind. */
  read(text: string, times: TimeReader): AccessValue[] | undefined
  /** What a value should be, for messages. A kind without it accepts any text. */
  readonly expected?: string
  /** A pattern for how every value begins, by which the end of free text before it is found. */
  readonly opening?: string
  /** A pattern for the start of a value, which does not end within it. */
  readonly shape?: string
  /** Where a value that does not match `shape` can end at the soonest. */
  reach?(line: string, from: number): number | undefined
  /** Whether it can be a list, with `, ` or ` : ` between the items. */
  readonly isList?: boolean
  /** What the kernel knows it as. It takes only ordinary values, all of which `read` accepts. */
  readonly item: number
}

export const unlessDash = (text: string) => (text === '-' ? '' : text)

export const text: ValueKind = { read: (value) => [unlessDash(value)], item: TEXT_ITEM }

const textList: ValueKind = { ...text, isList: true }

/** A dash among its words means that an extra field before the address has shifted the others. */
const user: ValueKind = {
  ...text,
  expected: 'a user name; if something stands before the address, give your log format',
  read: (value) => (/(?:^| )- /.test(value) ? undefined : [unlessDash(value)]),
  item: WORD_ITEM,
}

const bareQuery = (value: string) => (value[0] === '?' ? value.slice(1) : unlessDash(value))
const query: ValueKind = { read: (value) => [bareQuery(value)], item: QUERY_ITEM }

export function cutTarget(value: string): string[] {
  const mark = value.indexOf('?')
  return mark < 0 ? [value, ''] : [value.slice(0, mark), value.slice(mark + 1)]
}

export const target: ValueKind = { read: (value) => cutTarget(unlessDash(value)), item: TARGET_ITEM }

export const targetOrDash: ValueKind = {
  read: (value) => cutTarget(value.includes('?') ? value : unlessDash(value.replace(/-$/, ''))),
  item: DASHED_TARGET_ITEM,
}

export const request: ValueKind = {
  shape: String.raw`[A-Z]+ [^ ]+ HTTP/\d(?:\.\d)?`,
  read(value) {
    const method = /^[A-Za-z][\w-]*(?= )/.exec(value)?.[0]
    const protocol = / ([A-Za-z]{3,8}\/[\d.]{1,8}) ?$/.exec(value)
    const path = value.slice(method?.length, protocol?.index).replace(/^ +/, '')
    if (method && (protocol || path[0] === '/')) return [method, ...cutTarget(path), protocol?.[1] ?? '']
    return ['', unlessDash(value), '', '']
  },
  item: REQUEST_ITEM,
}

function numeric(item: number, pattern: string, absent: AccessValue): ValueKind {
  const whole = new RegExp(`^(?:${pattern}|-|)$`)
  const orAbsent = (value: string) => (value === '-' || value === '' ? absent : Number(value))
  return {
    expected: 'a number',
    opening: String.raw`[\d-]|$`,
    read: (value) => (whole.test(value) ? [orAbsent(value)] : undefined),
    item,
  }
}

const DECIMAL = String.raw`\d{1,15}(?:\.\d{1,9})?`
export const count = numeric(COUNT_ITEM, String.raw`\d{1,15}`, 0)
export const number = numeric(DECIMAL_ITEM, DECIMAL, null)

/** nginx writes a number for each upstream server that it tried. */
function upstream(fold: (earlier: number, later: number) => number): ValueKind {
  function read(value: string, times: TimeReader) {
    const items = value.split(/, | : /).map((item) => number.read(item, times)?.[0])
    if (items.includes(undefined)) return undefined
    const numbers = items.filter((item) => typeof item === 'number')
    return [numbers.length > 0 ? numbers.reduce(fold) : null]
  }
  return { ...number, isList: true, read }
}
const upstreamTotal = upstream((earlier, later) => Math.round(1e6 * (earlier + later)) / 1e6)
const upstreamLast = upstream((_, later) => later)

const NAMES_FIRST = String.raw`(?:(?:[SMTWF][a-z]{2,8},? )?[JFMASOND][a-z]{2,8} {1,2}\d\d?(?:,? \d{4})?)`
const NUMBER_FIRST = String.raw`(?:[SMTWF][a-z]{2,8}, )?\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}`

/** Its patterns only find its place in a line, and are small because every query of a log compiles them. */
export const timestamp: ValueKind = {
  expected: 'a time',
  opening: String.raw`(?:${NUMBER_FIRST}|${NAMES_FIRST})[Tt :_]\d\d?:\d\d`,
  // The servers' own spellings end with their offset, whatever word comes next.
  shape: String.raw`[\w/-]{10,11}[T :]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)`,
  reach: (line, from) => timeAt(line, from)?.end,
  read(value, times) {
    const ms = times.read(value)
    return typeof ms === 'number' && value.includes(':') ? [new Date(ms)] : undefined
  },
  item: TIME_ITEM,
}

function sinceEpoch(item: number, pattern: string, toMs: (count: number) => number): ValueKind {
  const whole = new RegExp(`^${pattern}$`)
  return {
    expected: 'a time since 1970',
    opening: String.raw`\d`,
    read: (value) => (whole.test(value) ? [new Date(toMs(Number(value)))] : undefined),
    item,
  }
}

/** A variable that gives standard fields. If others give them all, it keeps its name, and `otherwise` reads it. */
type Standard = [variable: string, fields: string[], kind: ValueKind, otherwise?: ValueKind]

/** In order of preference. */
const STANDARD: Standard[] = [
  ['remote_addr', ['ip'], textList],
  ['remote_host', ['ip'], textList],
  ['remote_user', ['user'], user],
  ['time_local', ['time'], timestamp],
  ['time_iso8601', ['time'], timestamp],
  [
    'msec',
    ['time'],
    sinceEpoch(SECONDS_ITEM, String.raw`\d{1,11}(?:\.\d{1,6})?`, (s) => Math.round(1000 * s)),
    number,
  ],
  ['time_ms', ['time'], sinceEpoch(MILLISECONDS_ITEM, String.raw`\d{1,14}`, (ms) => ms), number],
  [
    'time_us',
    ['time'],
    sinceEpoch(MICROSECONDS_ITEM, String.raw`\d{1,16}`, (us) => Math.floor(us / 1000)),
    text,
  ],
  ['request', ['method', 'path', 'query', 'protocol'], request],
  ['request_method', ['method'], text],
  ['request_uri', ['path', 'query'], target, text],
  ['uri', ['path'], text],
  ['document_uri', ['path'], text],
  ['args', ['query'], query],
  ['query_string', ['query'], query],
  ['server_protocol', ['protocol'], text],
  ['status', ['status'], count],
  ['body_bytes_sent', ['bytes'], count],
  ['bytes_sent', ['bytes'], count],
  ['http_referer', ['referrer'], text],
  ['http_referrer', ['referrer'], text],
  ['http_user_agent', ['agent'], text],
]

const OTHER_KINDS: [RegExp, ValueKind][] = [
  [/^request_(?:length|time(?:_[mu]s)?)$|^(?:server|remote|local|proxy_protocol)_port$/, number],
  [/^(?:connection(?:_requests|_time)?|keepalive_requests|pid|gzip_ratio)$/, number],
  [/^(?:original_status|bytes_(?:received|transferred)|session_time|first_byte_time_us)$/, number],
  [
    /^upstream_(?:(?:response|connect|header|queue)_time|response_length|bytes_(?:sent|received))$/,
    upstreamTotal,
  ],
  [/^upstream_status$/, upstreamLast],
  [/^(?:upstream_addr|(?:http|proxy_add)_x_forwarded_for)$/, textList],
]

/** How one variable is read, and the field for each of its values: undefined where another gives that field. */
export interface Binding {
  readonly kind: ValueKind
  readonly fields: readonly (string | undefined)[]
}

/** The meaning of each of a format's variables. No two give the same field. */
export function bindingsOf(variables: readonly string[]): Binding[] {
  const taken = new Set<string>()
  const claim = (field: string) => (taken.has(field) ? undefined : taken.add(field) && field)
  const bindings = new Map<number, Binding>()
  for (const [variable, standardFields, kind] of STANDARD) {
    const at = variables.indexOf(variable)
    const fields = at < 0 ? [] : standardFields.map(claim)
    if (fields.some(Boolean)) bindings.set(at, { kind, fields })
  }
  return variables.map((variable, at) => {
    const standard = STANDARD.find(([name]) => name === variable)
    const other = OTHER_KINDS.find(([names]) => names.test(variable))
    const kind = standard?.[3] ?? standard?.[2] ?? other?.[1] ?? text
    const isRepeat = variables.indexOf(variable) < at
    return bindings.get(at) ?? { kind, fields: isRepeat ? [] : [claim(variable) ?? claim(`$${variable}`)] }
  })
}
