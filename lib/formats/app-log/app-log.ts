// The text logs of applications, whatever library wrote them. header.ts says what a record's first line is like.

import { checkOptions } from '../../base/arguments.js'
import { InputError } from '../../base/errors.js'
import { message, option } from '../../base/message.js'
import { sampleOf } from '../../base/text.js'
import { BULK_BATCH_BYTES } from '../../input/byte-batches.js'
import type { InputFormat, SplitSource } from '../../input/format.js'
import { joinedLines } from '../../input/joined-lines.js'
import { LineBatch, parseBatch } from '../../input/read-lines.js'
import { columnBatches } from '../columns/column-batch.js'
import { offerColumns } from '../columns/offers.js'
import { flatScans } from '../columns/scanned-lines.js'
import { describeFormat, type Evidence, type FileHead } from '../descriptor.js'
import type { Level } from '../levels.js'
import { withoutColours } from '../log-text.js'
import { Refusal } from '../refusal.js'
import { FileTimes } from '../time/file-times.js'
import { timeOptionsOf } from '../time/flags.js'
import { opensWithTime } from '../time/opening.js'
import { NO_DATE, TIME_OPTIONS, type TimeHints, type TimeOptions, TimeReader } from '../time/reader.js'
import { forwardedLevel } from './forwarded.js'
import { type Header, headerOf } from './header.js'
import { hasHeader, JAVA_FIRST_LINE, JAVA_SECOND_LINE, recordStarts } from './starts.js'
import { structuredEntry } from './structured.js'
import { appSyntax } from './syntax.js'

/** A record of an application's log. */
export interface AppRecord {
  /** Null if it has none, or only a time of day. Reading it throws if it is ambiguous or does not exist. */
  readonly time: Date | null
  /** Empty if it has none. */
  readonly level: Level | ''
  /** What follows the time and the level, with any further lines, and without terminal colours. */
  readonly message: string
}

/** Options of `appLog()`, for what its times leave out. */
export type AppLogOptions = TimeOptions

const STACK_FRAME = /^(?:\s+at \S+\(|\s+\.\.\. \d+ |\s*(?:Caused by|Suppressed): )/
const COLUMN_END = /[\t,;]"?$/
const IF_TOO_LONG = message`If it is many records with no time or level, read them as lines. If not, raise ${option('maxRecord')}`

/** The header of a record's first line, or of its first two. */
function headerOfLines(first: string, second: string): Header | undefined {
  const header = headerOf(first)
  const rest = JAVA_SECOND_LINE.test(second) && JAVA_FIRST_LINE.test(first) && headerOf(second)
  return rest
    ? { time: header?.time, level: rest.level, messageAt: first.length + 1 + rest.messageAt }
    : header
}

function recordOf(coloured: string, times: TimeReader, hints: TimeHints): AppRecord {
  const text = withoutColours(coloured)
  const [first, second = ''] = text.includes('\n') ? text.split('\n', 2) : [text]
  const entry = structuredEntry(first)
  if (entry) {
    const ms = entry.time ? times.readOrCount(entry.time, hints) : NO_DATE
    return recordAt(ms, entry.time ?? '', entry.level, entry.message + text.slice(first.length))
  }
  const { time, level, messageAt = 0 } = headerOfLines(first, second) ?? {}
  if (!time) return recordAt(NO_DATE, '', level ?? '', text.slice(messageAt))
  const anyLevel = level ?? forwardedLevel(first, time) ?? ''
  return recordAt(
    times.instant(time, hints),
    text.slice(time.start, time.end),
    anyLevel,
    text.slice(messageAt),
  )
}

function recordAt(ms: number | Refusal, writtenTime: string, level: Level | '', text: string): AppRecord {
  if (!(ms instanceof Refusal)) return { time: new Date(ms), level, message: text }
  if (ms === NO_DATE) return { time: null, level, message: text }
  return {
    // A question about levels needs no answer about the order of day and month.
    get time(): never {
      throw new InputError(message`its time, "${sampleOf(writtenTime)}", ${ms.reason}.`)
    },
    level,
    message: text,
  }
}

const { named } = flatScans((names) => {
  const [timeColumn, levelColumn, messageColumn] = ['time', 'level', 'message'].map(
    (name) => names.indexOf(name) + 1,
  )
  return appSyntax(timeColumn, levelColumn, messageColumn)
})

/** Text logs with a time, a level or both. A stack trace stays with its record. */
export function appLog(options: AppLogOptions = {}): InputFormat<AppRecord> {
  checkOptions('appLog', options, TIME_OPTIONS)
  const times = new TimeReader(options)
  async function open(source: SplitSource, batchBytes?: number) {
    const file = await FileTimes.of(source)
    const hints = file.hintsFor()
    const startsIn = recordStarts(file.someLine(hasHeader))
    return {
      batches: joinedLines(file.source, { startsIn, advice: IF_TOO_LONG, batchBytes, givesAtPause: true }),
      parse: (text: string) => recordOf(text, times, hints),
    }
  }
  async function* records(source: SplitSource) {
    const { batches, parse } = await open(source)
    for await (const [bytes, line] of batches) yield parseBatch(source, new LineBatch(bytes, line), parse)
  }
  function columns(names: readonly string[]) {
    const scan = named(names)
    return async function* (source: SplitSource) {
      const { batches, parse } = await open(source, BULK_BATCH_BYTES)
      for await (const [bytes, line] of batches) yield* columnBatches(source, bytes, line, scan, parse)
    }
  }
  return { name: 'appLog', text: true, splittable: true, read: offerColumns(records, { columns }) }
}

/** It is less than `most lines`, because most other formats of logs open with a time too. */
function evidenceIn({ lines }: FileHead): Evidence | undefined {
  // Rotation can cut a log in the middle of a stack trace.
  if (STACK_FRAME.test(lines[0])) return 'structure'
  const unindented = lines.filter((line) => !/^\s\s|^\t/.test(line)).map(withoutColours)
  const first = headerOf(unindented[0] ?? '')
  if (first?.level && first.time) return 'structure'
  const headers = unindented.map(headerOf)
  const isMost = headers.length > 0 && 2 * headers.filter(Boolean).length >= headers.length
  if (first?.level && isMost) return 'structure'
  const isAfterBanner = headers.filter((header) => header?.level && header.time).length >= 2
  if (isAfterBanner || opensWithTime(lines[0])) return 'weak'
  const sure = headers.filter((header, at) => header?.level || opensWithTime(unindented[at]))
  if (isMost && 2 * sure.length >= headers.length) return 'weak'
  // A time further on may be a table's column, or a value that some lines lack. Those would be joined to others.
  const hasTime = (header: Header | undefined, at: number) =>
    header?.time && !COLUMN_END.test(unindented[at].slice(0, header.time.start))
  return isMost && headers.every(hasTime) ? 'weak' : undefined
}

describeFormat(appLog, {
  name: 'app',
  summary: "an application's text log, with its levels and stack traces",
  example: '2024-01-31 09:00:00 ERROR failed\n\tat a.b(C.java:1)\n2024-01-31 09:00:01 INFO done\n',
  shape: 'object',
  fields: { time: 'date', level: 'level', message: 'string' },
  args: (request) => [timeOptionsOf(request)],
  strongest: 'structure',
  recognise: evidenceIn,
  refines: ['lines', 'csv', 'tsv'],
  alsoReads: (_, name) => name === 'lines',
})
