import { checkNoOptions } from '../../base/arguments.js'
import type { InputFormat } from '../../input/format.js'
import type { AccessRecord } from '../access-log/access-log.js'
import { fieldsOf } from '../access-log/layout.js'
import { type AccessParser, plainPath } from '../access-log/plain-path.js'
import { layoutReader } from '../access-log/scan.js'
import type { Reader } from '../columns/offers.js'
import { describeFormat, type FieldType } from '../descriptor.js'
import { TimeReader } from '../time/reader.js'
import { albLayout } from './layout.js'

/** A request to a load balancer. What is missing, or logged as `-` or `-1`, is empty text or null. */
export interface AlbRecord extends Omit<AccessRecord, 'user' | 'referrer'> {
  /** `http`, `https`, `h2`, `grpcs`, `ws` or `wss`. Empty for a Classic Load Balancer. */
  type: string
  elb: string
  client_port: number | null
  target_ip: string
  target_port: number | null
  /** In seconds, as are the next two. */
  request_processing_time: number | null
  target_processing_time: number | null
  response_processing_time: number | null
  target_status_code: number | null
  received_bytes: number
  /** From the request's URL, as are the next two. */
  scheme: string
  host: string
  server_port: number | null
  ssl_cipher: string
  ssl_protocol: string
  target_group_arn: string
  trace_id: string
  domain_name: string
  chosen_cert_arn: string
  matched_rule_priority: number | null
  request_creation_time: Date | null
  actions_executed: string
  redirect_url: string
  error_reason: string
  target_port_list: string
  target_status_code_list: string
  classification: string
  classification_reason: string
  conn_trace_id: string
  transformed_host: string
  transformed_uri: string
  request_transform_status: string
}

/** The one line of ELBAccessLogTestFile, which AWS puts among the logs to check that it may write there. */
const TEST_FILE = /^Enable AccessLog for ELB: \S+ at \S+$/
/** Spares other logs the cost of building the parser. */
const OPENING = /^(?:\w+ )?[\d-]{10}T\S+ \S+ \S+:\d+ /

export function albParser(): AccessParser {
  const layout = albLayout()
  const parse = plainPath(layout, new Set(fieldsOf(layout)), new TimeReader())
  return (line) => (TEST_FILE.test(line) ? undefined : parse(line))
}

/** The access log of an AWS Application or Classic Load Balancer, of any age. */
export function alb(...none: []): InputFormat<AlbRecord> {
  checkNoOptions('alb', none)
  const read = layoutReader(albLayout(), albParser()) as Reader<AlbRecord>
  return { name: 'alb', text: true, splittable: true, read }
}

const EXAMPLE =
  'https 2024-05-17T10:05:03.250000Z app/shop/1f2e 192.0.2.1:50412 10.0.0.7:8080 0.001 0.020 0.000 200 200 90 512 ' +
  '"GET https://example.com:443/docs HTTP/1.1" "curl/8.5" TLS_AES_128_GCM_SHA256 TLSv1.3\n'

function typeOf(field: string): FieldType {
  if (field === 'time' || field === 'request_creation_time') return 'date'
  if (/^status$|bytes$/.test(field)) return 'number'
  return /_(?:port|time|code|priority)$/.test(field) ? 'any' : 'string'
}

describeFormat(alb, {
  name: 'alb',
  summary: 'the access log of an AWS Application or Classic Load Balancer',
  example: EXAMPLE,
  shape: 'object',
  fields: () => new Map(fieldsOf(albLayout()).map((field) => [field, typeOf(field)])),
  args: () => [],
  recognise(head) {
    let parse: AccessParser | undefined
    const evidence = head.tryLines((line) => {
      if (!OPENING.test(line)) return TEST_FILE.test(line)
      parse ??= albParser()
      return parse(line)
    })
    // Looser formats fit as many lines, since each has a time at its start.
    return evidence === 'most lines' ? 'signature' : evidence
  },
})
