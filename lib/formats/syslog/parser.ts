// Syslog as it is sent and as it is stored:
//   RFC 5424    <PRI>1 TIME HOST APP PID MSGID [ID name="value"]… MESSAGE
//   RFC 3164    <PRI>Oct 11 22:14:15 HOST APP[PID]: MESSAGE
//   in a file   the same without <PRI>, and from rsyslog with an ISO time

import { InputError } from '../../base/errors.js'
import { message } from '../../base/message.js'
import { sampleOf } from '../../base/text.js'
import type { LineParser } from '../../input/read-lines.js'
import type { FieldType } from '../descriptor.js'
import { matchAt } from '../log-text.js'
import { Refusal } from '../refusal.js'
import { type TimeParts, timeAt } from '../time/grammar.js'
import { type TimeHints, type TimeOptions, TimeReader } from '../time/reader.js'
import { isPlausible, type Sender, senderAt } from './sender.js'
import { opensData, readStructuredData, type StructuredData } from './structured-data.js'

/** A syslog message. Text that it lacks is empty. */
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
  data: StructuredData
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
const MAX_REMEMBERED_HOSTS = 1024

export const PRIORITY = /^(?:\d{1,9} )?<(\d{1,3})>/
const RFC_5424_HEADER = /1 (\S+) (\S+) (\S+) (\S+) (\S+)(?: |$)/y
/** Its notes between boots, and the explanations that `-x` adds. */
const JOURNAL_NOTE = /^-- (?:Logs begin|Journal begins|Boot|Reboot|No entries).*--$|^░░/
const USUAL_TIME = /^([A-Z][a-z]{2} [ \d]\d )\d\d:\d\d:\d\d$/
const USUAL_CLOCK = /([01]\d|2[0-3]):([0-5]\d):([0-5]\d)(?= )/y
const RSYSLOG_TIME = /T.*[+-]\d\d:?\d\d$/

const unlessNil = (text: string) => (text === '-' ? '' : text)

/** Heroku's HTTPS drains put these in place of names, and send no structured data. */
const isFromHeroku = ({ host, app }: SyslogRecord) => host === 'host' && (app === 'app' || app === 'heroku')

/** journalctl indents a message's later lines by the bytes of its header. Any more is the message's own. */
function unindented(lines: string, header: string): string {
  return lines.replaceAll(`\n${' '.repeat(Buffer.byteLength(header))}`, '\n')
}

function fill(record: SyslogRecord, time: Date, { host, app, pid, end }: Sender, line: string): true {
  record.time = time
  record.host = host
  record.app = app
  record.pid = pid
  record.message = line.slice(end)
  return true
}

class SyslogReader {
  private readonly times: TimeReader
  /** The last date of the usual form, its midnight read as UTC, and the hosts that have followed it. */
  private lastDay?: { readonly text: string; readonly midnightMs: number; readonly hosts: Set<string> }

  constructor(
    options: SyslogOptions,
    private readonly hints: TimeHints,
  ) {
    this.times = new TimeReader(options)
  }

  read(text: string): SyslogRecord | undefined {
    const end = text.indexOf('\n')
    if (end < 0) return this.readLine(text)
    const record = this.readLine(text.slice(0, end))
    if (!record) throw new Error('the indented lines after it belong to no message')
    record.message += unindented(text.slice(end), text.slice(0, end - record.message.length))
    return record
  }

  private readLine(line: string): SyslogRecord | undefined {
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
    else if (line[at] === '[' && !isFromHeroku(record) && opensData(line, at))
      at = readStructuredData(line, at, record.data)
    if (line[at] === ' ') at++
    record.message = line.slice(line[at] === '\ufeff' ? at + 1 : at)
    return true
  }

  private readRfc3164(line: string, from: number, record: SyslogRecord): boolean {
    if (this.readOnLastDay(line, from, record)) return true
    const found = timeAt(line, from)
    if (found?.clockMs === undefined || !(found.day ?? found.days)) return false
    const isBsd = /[A-Za-z]/.test(line[from])
    const end = found.end + Number(isBsd && line[found.end] === ':')
    if (/\S/.test(line[end] ?? '')) return false
    const time = line.slice(from, end)
    const sender = senderAt(line, end)
    // Most applications' logs also open with a date and a word, so syslog needs some other sign.
    if (!(isBsd || from > 0 || RSYSLOG_TIME.test(time) || isPlausible(sender, line))) return false
    const date = this.dateOf(this.times.instant(found, this.hints), time)
    if (isBsd && sender.host !== '') this.remember(time, found, sender.host)
    return fill(record, date, sender, line)
  }

  private remember(time: string, { day }: TimeParts, host: string): void {
    const text = USUAL_TIME.exec(time)?.[1]
    if (text === undefined) return
    if (this.lastDay?.text !== text) {
      const midnightMs = this.times.instant({ day, zone: 'Z' }, this.hints) as number
      this.lastDay = { text, midnightMs, hosts: new Set() }
    }
    if (this.lastDay.hosts.size < MAX_REMEMBERED_HOSTS) this.lastDay.hosts.add(host)
  }

  /** The fast path. The word after the time must be a known host, since it could be a zone or a year. */
  private readOnLastDay(line: string, from: number, record: SyslogRecord): boolean {
    const day = this.lastDay
    const clock = day && line.startsWith(day.text, from) && matchAt(USUAL_CLOCK, line, from + day.text.length)
    if (!clock) return false
    const sender = senderAt(line, USUAL_CLOCK.lastIndex)
    if (!day.hosts.has(sender.host)) return false
    const clockMs = 1000 * (3600 * +clock[1] + 60 * +clock[2] + +clock[3])
    return fill(record, new Date(this.times.instantOf(day.midnightMs + clockMs)), sender, line)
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
