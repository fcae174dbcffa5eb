// Syslog as it is sent and as it is stored:
//   RFC 5424    <PRI>1 TIME HOST APP PID MSGID [ID name="value"]… MESSAGE
//   RFC 3164    <PRI>Oct 11 22:14:15 HOST APP[PID]: MESSAGE
//   in a file   the same without <PRI>, and from rsyslog with an ISO time

import { checkOptions } from '../base/arguments.js'
import { InputError } from '../base/errors.js'
import { message } from '../base/message.js'
import { sampleOf } from '../base/text.js'
import type { InputFormat } from '../input/format.js'
import { type LineParser, parseLines } from '../input/read-lines.js'
import { describeFormat, type FieldType } from './descriptor.js'
import { closingQuote, setField } from './log-text.js'
import { Refusal } from './refusal.js'
import { yearHints } from './time/file-times.js'
import { timeOptionsOf } from './time/flags.js'
import { timeAt } from './time/grammar.js'
import { type TimeHints, type TimeOptions, TimeReader } from './time/reader.js'

/** A syslog line. Text that the line lacks is empty. */
export interface SyslogRecord {
  /** Null only where an RFC 5424 sender had no clock. */
  time: Date | null
  host: string
  app: string
  /** Not always a number. */
  pid: string
  message: string
  /** 0 to 23. Null, like `severity`, where the priority was not stored, as in most files. */
  facility: number | null
  /** From 0, an emergency, to 7, debugging. */
  severity: number | null
  msgid: string
  /** RFC 5424's structured data, by element and name. A name that is repeated has an array. */
  data: Record<string, Record<string, string | string[]>>
}

/** The fields of every syslog record, in order. */
export const SYSLOG_FIELDS: Record<keyof SyslogRecord, FieldType> = {
  time: 'any',
  host: 'string',
  app: 'string',
  pid: 'any',
  message: 'string',
  facility: 'any',
  severity: 'any',
  msgid: 'string',
  data: 'any',
}

/** Options of `syslog()`, for what an RFC 3164 time leaves out. */
export type SyslogOptions = TimeOptions

const MAX_PRIORITY = 191

const PRIORITY = /^(?:\d{1,9} )?<(\d{1,3})>/
const RFC_5424_HEADER = /1 (\S+) (\S+) (\S+) (\S+) (\S+)(?: |$)/y
const ELEMENT = /\[([^\s\]="]+)/y
const PARAMETER = / ([^\s\]="]+)="/y
/** A host is left out by local senders, and a tag by the daemon's own notes. */
const HOST_AND_TAG = /\s*(?:(\S*(?:[^\s:]|::))(?:\s+|$))?(?:([^\s[:]+)(?:\[([^\s\]]*)\]:?|:)(?: |$))?/y
const JOURNAL_NOTE = /^-- (?:Logs begin|Journal begins|Boot|Reboot|No entries).*--$/
const LEVEL = /^\[?(?:trace|debug|info|notice|warn|warning|error|fatal|severe|critical)\b/i

function matchAt(pattern: RegExp, line: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at
  return pattern.exec(line)
}

const unlessNil = (text: string) => (text === '-' ? '' : text)

/** Reads the elements that start at `from` into `data`, and returns where they end. */
function readStructuredData(line: string, from: number, data: SyslogRecord['data']): number {
  let at = from
  for (let element = matchAt(ELEMENT, line, at); element; element = matchAt(ELEMENT, line, at)) {
    const [, id] = element
    if (!Object.hasOwn(data, id)) setField(data, id, {})
    const values = data[id]
    at = ELEMENT.lastIndex
    for (let found = matchAt(PARAMETER, line, at); found; found = matchAt(PARAMETER, line, at)) {
      const [, name] = found
      const end = closingQuote(line, PARAMETER.lastIndex)
      if (end < 0) break
      const value = line.slice(PARAMETER.lastIndex, end).replace(/\\(["\\\]])/g, '$1')
      const earlier = Object.hasOwn(values, name) ? values[name] : undefined
      if (Array.isArray(earlier)) earlier.push(value)
      else setField(values, name, earlier === undefined ? value : [earlier, value])
      at = end + 1
    }
    if (line[at] !== ']') throw new Error(`its structured data is broken at column ${at + 1}`)
    at++
  }
  return at
}

class SyslogReader {
  private readonly times: TimeReader

  constructor(
    options: SyslogOptions,
    private readonly hints: TimeHints,
  ) {
    this.times = new TimeReader(options)
  }

  read(line: string): SyslogRecord | undefined {
    const record: SyslogRecord = {
      time: null,
      host: '',
      app: '',
      pid: '',
      message: '',
      facility: null,
      severity: null,
      msgid: '',
      data: {},
    }
    const priority = PRIORITY.exec(line)
    const at = priority ? priority[0].length : 0
    if (priority) {
      const value = Number(priority[1])
      if (value > MAX_PRIORITY) throw new Error(`its priority, ${value}, is above ${MAX_PRIORITY}`)
      record.facility = value >> 3
      record.severity = value & 7
    }
    if ((priority && this.readRfc5424(line, at, record)) || this.readRfc3164(line, at, record)) return record
    if (line.trim() === '' || JOURNAL_NOTE.test(line)) return undefined
    throw new Error('it is not syslog, which has a time, a host and "program: message"')
  }

  private readRfc5424(line: string, from: number, record: SyslogRecord): boolean {
    const header = matchAt(RFC_5424_HEADER, line, from)
    if (!header) return false
    if (header[1] !== '-') record.time = this.dateOf(this.times.read(header[1]), header[1])
    record.host = unlessNil(header[2])
    record.app = unlessNil(header[3])
    record.pid = unlessNil(header[4])
    record.msgid = unlessNil(header[5])
    // Some senders, such as Heroku, leave out the dash that stands for no structured data.
    let at = RFC_5424_HEADER.lastIndex
    if (line[at] === '-' && (line[at + 1] ?? ' ') === ' ') at++
    else at = readStructuredData(line, at, record.data)
    if (line[at] === ' ') at++
    record.message = line.slice(line[at] === '\ufeff' ? at + 1 : at)
    return true
  }

  private readRfc3164(line: string, from: number, record: SyslogRecord): boolean {
    const found = timeAt(line, from)
    if (found?.clockMs === undefined || !(found.day ?? found.days)) return false
    const isBsd = /[A-Za-z]/.test(line[from])
    const end = found.end + Number(isBsd && line[found.end] === ':')
    if (/\S/.test(line[end] ?? '')) return false
    const time = line.slice(from, end)
    record.time = this.dateOf(this.times.instant(found, this.hints), time)
    const [header, host = '', app = '', pid = ''] = matchAt(HOST_AND_TAG, line, from + time.length) ?? ['']
    record.host = host
    record.app = app
    record.pid = pid
    record.message = line.slice(from + time.length + header.length)
    // Most applications' logs also open with a date and a word, so syslog needs some other sign.
    return isBsd || from > 0 || app !== '' || /T.*[+-]\d\d:?\d\d$/.test(time)
  }

  private dateOf(ms: number | Refusal, text: string): Date {
    if (ms instanceof Refusal) throw new InputError(message`its time, "${sampleOf(text)}", ${ms.reason}`)
    return new Date(ms)
  }
}

/** `hints` give a missing year. */
export function syslogParser(
  options: SyslogOptions = {},
  hints: TimeHints = { writtenMs: Date.now },
): LineParser<SyslogRecord> {
  const reader = new SyslogReader(options, hints)
  return (line) => reader.read(line)
}

/** Syslog lines in the forms of RFC 5424, RFC 3164 and rsyslog's files, in any mix. */
export function syslog(options: SyslogOptions = {}): InputFormat<SyslogRecord> {
  checkOptions('syslog', options, ['year', 'timeZone', 'dateOrder'])
  // Wrong options are refused when the job is defined, not in its first task.
  syslogParser(options)
  return {
    name: 'syslog',
    text: true,
    splittable: true,
    read: (source) => parseLines(source, syslogParser(options, yearHints(source))),
  }
}

describeFormat(syslog, {
  name: 'syslog',
  summary: 'RFC 5424, RFC 3164 and the files of rsyslog',
  example: 'Oct 11 22:14:15 web sshd[42]: Accepted key\nOct 11 22:15:01 web cron[7]: Started\n',
  shape: 'object',
  fields: SYSLOG_FIELDS,
  args: (request) => [timeOptionsOf(request)],
  recognise(head) {
    const parse = syslogParser()
    return head.tryLines((line) => {
      const record = parse(line)
      if (!record) return false
      // An application's `TIME INFO Started: …` would parse as a message from the host INFO.
      return record.facility !== null || (record.app !== '' && record.host !== '' && !LEVEL.test(record.host))
    })
  },
})
