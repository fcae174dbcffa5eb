// The entries of AWS's Application and Classic Load Balancers, as the layout of an access log.
// A Classic entry is the same, without the `type` in front. AWS adds fields only at the end.

import {
  INSTANT_ITEM,
  LABEL_ITEM,
  MEASURE_ITEM,
  SOCKET_ITEM,
  TLS_ITEM,
  URL_REQUEST_ITEM,
} from '../../kernel/constants.js'
import type { LogColumn } from '../access-log/column.js'
import type { LogLayout } from '../access-log/layout.js'
import {
  count,
  cutTarget,
  number,
  request,
  text,
  timestamp,
  unlessDash,
  type ValueKind,
} from '../access-log/variables.js'

const label: ValueKind = {
  shape: String.raw`[A-Za-z][\w.-]* `,
  read: (value) => [value.trimEnd()],
  item: LABEL_ITEM,
}

/** An IPv6 address has no brackets, so the port is what follows the last colon. */
const socket: ValueKind = {
  expected: 'an address and a port',
  read(value) {
    if (value === '-') return ['', null]
    const [, ip, port] = /^\[?([\da-f.:]+)\]?:(\d{1,5})$/i.exec(value) ?? []
    return ip ? [ip, Number(port)] : undefined
  },
  item: SOCKET_ITEM,
}

const measure: ValueKind = {
  ...number,
  read: (value, times) => (value === '-1' ? [null] : number.read(value, times)),
  item: MEASURE_ITEM,
}

/** It is one word, so a balancer's name is never taken for its zone. */
const instant: ValueKind = { ...timestamp, shape: undefined, reach: undefined, item: INSTANT_ITEM }

const optionalInstant: ValueKind = {
  ...instant,
  read: (value, times) => (unlessDash(value) === '' ? [null] : timestamp.read(value, times)),
}

const ORIGIN = /^([a-z\d.-]+):\/\/(?:([^/ ]*):(\d{1,5})|([^/ ]*))/i

/** A dash stands for each part that the client did not send, as in `- http://lb:80- -` and `- - - `. */
const urlRequest: ValueKind = {
  shape: request.shape,
  read(value) {
    const method = /^[^ ]+(?= )/.exec(value)?.[0] ?? ''
    const rest = method ? value.slice(method.length + 1) : value
    const protocol = / ([A-Za-z]{3,8}\/[\d.]{1,8}|-|) ?$/.exec(rest)
    const url = rest.slice(0, protocol?.index)
    const [origin = '', scheme = '', host, port, bareHost = ''] = ORIGIN.exec(url) ?? []
    return [
      unlessDash(method),
      ...cutTarget(unlessDash(url.slice(origin.length))),
      unlessDash(protocol?.[1] ?? ''),
      scheme,
      unlessDash(host ?? bareHost),
      port ? Number(port) : null,
    ]
  },
  item: URL_REQUEST_ITEM,
}

/** A Classic Load Balancer does not escape the quotes in it, so it lasts until the cipher and the TLS version. */
const agent: ValueKind = { ...text, shape: '.*?(?=" [^ ]* (?:-|(?:TLS|SSL)v[^ ]*)(?: |$))' }
const tlsVersion: ValueKind = { ...text, item: TLS_ITEM }

/** The fields that a value fills, in quotes if it has them. */
type Value = [fields: string, kind?: ValueKind]

const IN_EVERY_ENTRY: Value[] = [
  ['type', label],
  ['time', instant],
  ['elb'],
  ['ip client_port', socket],
  ['target_ip target_port', socket],
  ['request_processing_time', measure],
  ['target_processing_time', measure],
  ['response_processing_time', measure],
  ['status', count],
  ['target_status_code', measure],
  ['received_bytes', count],
  ['bytes', count],
  ['"method path query protocol scheme host server_port"', urlRequest],
]

const ADDED_SINCE: Value[] = [
  ['"agent"', agent],
  ['ssl_cipher'],
  ['ssl_protocol', tlsVersion],
  ['target_group_arn'],
  ['"trace_id"'],
  ['"domain_name"'],
  ['"chosen_cert_arn"'],
  ['matched_rule_priority', measure],
  ['request_creation_time', optionalInstant],
  ['"actions_executed"'],
  ['"redirect_url"'],
  ['"error_reason"'],
  ['"target_port_list"'],
  ['"target_status_code_list"'],
  ['"classification"'],
  ['"classification_reason"'],
  ['conn_trace_id'],
  ['"transformed_host"'],
  ['"transformed_uri"'],
  ['"request_transform_status"'],
]

function columnOf([written, kind = text]: Value, at: number, values: Value[]): LogColumn {
  const quoteOf = (names: string) => (names[0] === '"' ? '"' : '')
  const quote = quoteOf(written)
  const fields = written.replaceAll('"', '').split(' ')
  return {
    kind,
    fields,
    name: kind === urlRequest ? 'request' : fields[0],
    // The label takes the space after it, since it may be missing.
    before: at < 2 ? '' : `${quoteOf(values[at - 1][0])} ${quote}`,
    shape: kind.shape,
    stop: quote || ' ',
    end: kind === label ? '' : quote ? String.raw`"(?![^\0- ,;|])` : ' ',
    endsAtNext: kind === label,
    closer: quote,
    isInList: false,
    isOptional: at >= IN_EVERY_ENTRY.length,
  }
}

/** The layout of both kinds of entry, of any age. */
export function albLayout(): LogLayout {
  return {
    columns: [...IN_EVERY_ENTRY, ...ADDED_SINCE].map(columnOf),
    escaping: 'default',
    mismatch: "it is not an entry of an Application or Classic Load Balancer's access log",
  }
}
