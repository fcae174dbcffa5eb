import { checkOptions, TEXT, TEXTS } from '../../base/arguments.js'
import { UsageError } from '../../base/errors.js'
import { sampleOf } from '../../base/text.js'
import type { InputFormat } from '../../input/format.js'
import type { Reader } from '../columns/offers.js'
import { describeFormat, type FieldType, type FormatDescriptor, type FormatRequest } from '../descriptor.js'
import { TimeReader } from '../time/reader.js'
import { fieldsOf, logLayoutOf } from './layout.js'
import { type AccessParser, plainPath } from './plain-path.js'
import { layoutReader } from './scan.js'
import type { AccessValue } from './variables.js'

/** A request in an access log. Text that is missing, or logged as `-`, is empty. */
export interface AccessRecord {
  ip: string
  user: string
  time: Date
  /** Empty if the request was not HTTP. `path` then holds all of it. */
  method: string
  /** As it was sent, without the query. */
  path: string
  /** Without the `?`. */
  query: string
  protocol: string
  /** 0 for `-`. */
  status: number
  /** 0 for `-`. */
  bytes: number
  referrer: string
  agent: string
}

/** A record of a server's own format: the standard fields that it has, and its other variables by name. */
export type CustomAccessRecord = Partial<AccessRecord> & Record<string, AccessValue | undefined>

/** Options of `accessLog()`. */
export interface AccessLogOptions<Field extends string = string> {
  /** Builds only these fields. The same lines are accepted and refused. A job finds this out for itself. */
  fields?: readonly Field[]
  /** For times logged without an offset: an IANA name, or an offset such as `+02:00`. UTC by default. */
  timeZone?: string
}

type CommonField = Exclude<keyof AccessRecord, 'referrer' | 'agent'>

/** The fields of a format's records, in order. */
export function accessLogFields(format = 'combined'): string[] {
  return fieldsOf(logLayoutOf(format))
}

export function accessLogParser(format = 'combined', options: AccessLogOptions = {}): AccessParser {
  const known = accessLogFields(format)
  const { fields = known, timeZone } = options
  const unknown = fields.find((field) => !known.includes(field))
  if (unknown !== undefined)
    throw new UsageError(`The log format has no field "${sampleOf(unknown)}". It has ${known.join(', ')}.`)
  return plainPath(logLayoutOf(format), new Set(fields), new TimeReader({ timeZone }))
}

/** A web server's access log in the combined or the common format, or a mix of them. */
export function accessLog<Field extends keyof AccessRecord = keyof AccessRecord>(
  options?: AccessLogOptions<Field>,
): InputFormat<Pick<AccessRecord, Field>>
/** The same, with the format named. */
export function accessLog<Field extends keyof AccessRecord = keyof AccessRecord>(
  format: 'combined' | undefined,
  options?: AccessLogOptions<Field>,
): InputFormat<Pick<AccessRecord, Field>>
/** An access log in the common format. Whatever follows `bytes` is ignored. */
export function accessLog<Field extends CommonField = CommonField>(
  format: 'common',
  options?: AccessLogOptions<Field>,
): InputFormat<Pick<AccessRecord, Field>>
/** An access log in the format of an nginx `log_format` or an Apache `LogFormat`, with the named fields. */
export function accessLog<Field extends string>(
  format: string,
  options: AccessLogOptions<Field> & { fields: readonly Field[] },
): InputFormat<{ [Name in Field]: Name extends keyof AccessRecord ? AccessRecord[Name] : AccessValue }>
/** An access log in the format of an nginx `log_format` or an Apache `LogFormat`. `R` is not checked. */
export function accessLog<R extends object = CustomAccessRecord>(
  format: string,
  options?: AccessLogOptions,
): InputFormat<R>
export function accessLog(
  first?: string | AccessLogOptions,
  options?: AccessLogOptions,
): InputFormat<object> {
  const [format, given = {}] = typeof first === 'string' ? [first, options] : [undefined, first ?? options]
  checkOptions('accessLog', given, { fields: TEXTS, timeZone: TEXT })
  const read = layoutReader(logLayoutOf(format ?? 'combined'), accessLogParser(format, given), given.fields)
  return { name: 'accessLog', text: true, splittable: true, read: read as Reader<object> }
}

const EXAMPLE = '192.0.2.1 - - [17/May/2015:10:05:03 +0000] "GET /docs HTTP/1.1" 200 512'

/** The descriptor of a standard format, or of the one that `--log-format` gives. */
function variant(name: string, summary: string): FormatDescriptor<[string, AccessLogOptions]> {
  const isCustom = name === 'custom'
  function formatIn({ flags }: FormatRequest): string {
    const format = isCustom ? flags['--log-format'] : name
    if (format === undefined) throw new UsageError('--format custom needs --log-format.')
    return format
  }
  function fields(request: FormatRequest) {
    const standard = accessLogFields()
    const typeOf = (field: string): FieldType => {
      if (field === 'status' || field === 'bytes') return isCustom ? 'any' : 'number'
      return field === 'time' ? 'date' : standard.includes(field) ? 'string' : 'any'
    }
    return new Map(accessLogFields(formatIn(request)).map((field) => [field, typeOf(field)]))
  }
  return {
    name,
    summary,
    shape: 'object',
    fields,
    args: (request) => [formatIn(request), { timeZone: request.timeZone }],
  }
}

describeFormat(
  accessLog,
  {
    ...variant('combined', "a web server's access log, with or without the referrer and agent"),
    example: `${EXAMPLE} "-" "curl/8.5"\n`,
    recognise: (head) => head.tryLines(accessLogParser()),
  },
  { ...variant('common', 'an access log, up to its bytes'), example: `${EXAMPLE}\n` },
  {
    ...variant('custom', 'an access log in the format that --log-format gives'),
    flags: {
      '--log-format': {
        value: '<string>',
        help: 'an nginx log_format or an Apache LogFormat',
        selects: true,
      },
    },
  },
)
