// What each of the names in `#Fields:` means: the type of its value, and the fields that it gives a record.

import {
  AGENT_ITEM,
  ESCAPED_ITEM,
  MILLISECONDS_TAKEN_ITEM,
  SECONDS_TAKEN_ITEM,
  TEXT_ITEM,
} from '../../kernel/constants.js'
import { count, number, target, text, unlessDash, type ValueKind } from '../access-log/variables.js'
import type { Dialect, TextRole } from './dialects.js'

/** One of an entry's values. A part has no field if an earlier value gives that field. */
export interface W3cColumn {
  /** As in `#Fields:`, in lower case. */
  readonly name: string
  readonly kind: ValueKind
  readonly fields: readonly (string | undefined)[]
}

/** Those that `accessLog()` has too, and which take its names. */
const STANDARD_FIELDS = new Map([
  ['c-ip', ['ip']],
  ['cs-username', ['user']],
  ['cs-method', ['method']],
  ['cs-uri-stem', ['path']],
  ['cs-uri-query', ['query']],
  ['cs-uri', ['path', 'query']],
  ['cs-version', ['protocol']],
  ['cs-protocol-version', ['protocol']],
  ['sc-status', ['status']],
  ['sc-bytes', ['bytes']],
  ['bytes', ['bytes']],
  ['cs(referer)', ['referrer']],
  ['cs(referrer)', ['referrer']],
  ['cs(user-agent)', ['agent']],
])

/** In order of preference. In CloudFront's logs, `cs(Host)` is the distribution's own name. */
const HOSTS = ['x-host-header', 'cs-host', 'cs(host)']

const ROLES = new Map<string | undefined, TextRole>([
  ['path', 'url'],
  ['query', 'url'],
  ['referrer', 'url'],
  ['agent', 'agent'],
  ['user', 'user'],
])

const NUMBERS =
  /^(?:[cs]-port|cs-bytes|s-siteid|sc-(?:substatus|win32-status|content-len|range-start|range-end)|time-to-first-byte|fle-encrypted-fields)$/

/** Some of them echo a header, or have 64 bits, so what is no ordinary number stays text. */
const numberOrText: ValueKind = {
  read: (value, times) => number.read(value, times) ?? [value],
  item: number.item,
}

/** Its second part is the same text, for a value that has two names. */
function escapedText(dialect: Dialect, role: TextRole): ValueKind {
  function read(value: string) {
    const plain = dialect.unescape(unlessDash(value), role)
    return [plain, plain]
  }
  if (role === 'agent') return { read, item: AGENT_ITEM }
  return { read, item: role === 'url' && dialect.separator === ' ' ? TEXT_ITEM : ESCAPED_ITEM }
}

/** As it was written, and in seconds. */
function timeTaken({ countsMilliseconds }: Dialect): ValueKind {
  return {
    ...number,
    read(value, times) {
      const [taken] = number.read(value, times) ?? []
      if (typeof taken !== 'number') return taken === null ? [null, null] : undefined
      return [taken, value.includes('.') || taken === 0 ? taken : countsMilliseconds ? taken / 1000 : null]
    },
    item: countsMilliseconds ? MILLISECONDS_TAKEN_ITEM : SECONDS_TAKEN_ITEM,
  }
}

function kindOf(name: string, field: string | undefined, dialect: Dialect): ValueKind {
  if (field === 'status' || field === 'bytes') return count
  if (name === 'cs-uri') return target
  if (name === 'time-taken') return timeTaken(dialect)
  return NUMBERS.test(name) ? numberOrText : escapedText(dialect, ROLES.get(field) ?? 'other')
}

/** The columns of some names. `date` and `time` give no field: the entry's parser makes one of both. */
export function columnsOf(names: readonly string[], dialect: Dialect): W3cColumn[] {
  const taken = new Set<string>(['time'])
  const claim = (field: string) => (taken.has(field) ? undefined : taken.add(field) && field)
  const host = HOSTS.find((name) => names.includes(name))
  const hasStem = names.includes('cs-uri-stem')
  return names.map((name) => {
    if (name === 'date' || name === 'time') return { name, kind: text, fields: [] }
    const standard = name === 'cs-uri' && hasStem ? undefined : STANDARD_FIELDS.get(name)
    const own = name.replace(/[^\p{L}\p{N}_]+/gu, '_').replace(/_$/, '')
    if (standard?.some((field) => !taken.has(field)))
      return { name, kind: kindOf(name, standard[0], dialect), fields: standard.map(claim) }
    const fields = [own, ...(name === host ? ['host'] : name === 'time-taken' ? ['request_time'] : [])]
    return {
      name,
      kind: kindOf(name === 'cs-uri' ? own : name, undefined, dialect),
      fields: fields.map(claim),
    }
  })
}
