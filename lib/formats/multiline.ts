// Records of several lines, such as a message and its stack trace.
//
// Ownership: a split owns the records whose first line it owns. So it skips the lines before its first
// start, and reads beyond its end up to the next. Lines before a file's first start are a record too.

import { isUtf8 } from 'node:buffer'
import type { ByteStream } from '../../codecs/codec.js'
import { checkOptions } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { describe } from '../base/text.js'
import type { ByteBatch } from '../bytes/byte-batch.js'
import { byteBatches } from '../input/byte-batches.js'
import {
  badRecord,
  type InputFormat,
  NOT_UTF8,
  type Place,
  rejectOversized,
  type SplitSource,
} from '../input/format.js'
import type { TextBatch } from '../input/read-lines.js'
import { describeFormat } from './descriptor.js'
import { parsePattern } from './log-text.js'
import { OPENS_WITH_TIMESTAMP } from './time/opening.js'

/** Of a line that is too long to hold, this much is tested for the start of a record. */
const LONG_LINE_HEAD_BYTES = 64 << 10
const STACK_FRAME = /^(?:\s+at \S+\(|\s+\.\.\. \d+ |\s*(?:Caused by|Suppressed): )/

/** Options of `multiline()`. */
export interface MultilineOptions {
  /** Matches a line that starts a record. By default, one that opens with a timestamp does. */
  start?: RegExp | ((line: string) => boolean)
}

interface OpenRecord extends Required<Place> {
  text: string
  /** Blank lines, which join the text only if more of the record follows them. */
  gap: string
  isUtf8: boolean
}

/** Joins one split's lines into records. */
class RecordAssembler {
  /** Whether the split's last record is whole. */
  done = false
  private line: number
  private open?: OpenRecord
  private whole: OpenRecord[] = []

  constructor(
    private readonly source: SplitSource,
    private readonly isStart: (line: string) => boolean,
  ) {
    this.line = source.atStart ? 1 : 2
  }

  add(lines: ByteBatch): void {
    const texts = lines.texts()
    const allValid = isUtf8(lines.content)
    for (let index = 0; index < texts.length; index++) {
      const isValid = allValid || isUtf8(lines.bytesOf(index))
      this.addLine(texts[index], lines.offsetOf(index), lines.lengthOf(index), isValid)
    }
  }

  close(): void {
    const { open } = this
    this.open = undefined
    // Blank lines at the top of a file belong to nothing.
    if (!open || (open.line === 1 && open.text.trim() === '' && !this.isStart(open.text))) return
    if (open.isUtf8) this.whole.push(open)
    else this.source.reject(badRecord(placeOf(open), open.text, NOT_UTF8))
  }

  takeBatch(): TextBatch<string> {
    const { whole } = this
    this.whole = []
    const records = whole.map((record) => record.text)
    return { records, place: (index) => placeOf(whole[index]), text: (index) => records[index] }
  }

  addLine(text: string, offset: number, lengthBytes: number, isUtf8: boolean): void {
    if (this.done) return
    const { source } = this
    const line = this.line++
    const starts = line === 1 || this.isStart(text)
    if (starts) this.close()
    if (this.open && text.trim() === '') {
      this.open.gap += `\n${text}`
    } else if (this.open) {
      this.open.text += `${this.open.gap}\n${text}`
      this.open.gap = ''
      this.open.isUtf8 &&= isUtf8
    } else if (offset > source.end && line > 1) {
      this.done = true
    } else if (starts) {
      this.open = { text, gap: '', offset, line, isUtf8 }
    }
    if (this.open && offset + lengthBytes - this.open.offset > source.maxRecordBytes) {
      const advice = message`If it is many records, give multiline() their start. If not, raise ${option('maxRecord')}`
      rejectOversized(source, placeOf(this.open), this.open.text, advice)
      // With no record open, the rest of its lines are skipped, as those before a split's first start are.
      this.open = undefined
    }
  }
}

const placeOf = ({ offset, line }: Place): Place => ({ offset, line })
const isLineBreak = (byte: number) => byte === 0x0a || byte === 0x0d

/** Stops once the split is done, or if no line starts in it, so that it does not read on through a long line. */
async function* neededBytes(source: SplitSource, assembler: RecordAssembler): ByteStream {
  let offset = source.start
  let ownsLine = source.atStart
  for await (const chunk of source.bytes) {
    offset += chunk.length
    ownsLine ||= chunk.some(isLineBreak)
    if (!ownsLine && offset >= source.end) return
    yield chunk
    if (assembler.done) return
  }
}

async function* readRecords(source: SplitSource, isStart: (line: string) => boolean) {
  const assembler = new RecordAssembler(source, isStart)
  const { atStart, start, maxRecordBytes, skipsLastLine } = source
  const toEndOfFile = {
    atStart,
    start,
    maxRecordBytes,
    skipsLastLine,
    end: Infinity,
    bytes: neededBytes(source, assembler),
  }
  const begin = (offset: number, head: Buffer) =>
    assembler.addLine(head.toString('utf8', 0, LONG_LINE_HEAD_BYTES), offset, Infinity, true)
  for await (const lines of byteBatches(toEndOfFile, undefined, { begin })) {
    assembler.add(lines)
    yield assembler.takeBatch()
    if (assembler.done) return
  }
  assembler.close()
  yield assembler.takeBatch()
}

/** The test of whether a line starts a record. */
export function recordStartTest({ start = OPENS_WITH_TIMESTAMP }: MultilineOptions = {}) {
  if (typeof start === 'function') return start
  if (!(start instanceof RegExp))
    throw new UsageError(`multiline's start must be a RegExp or a function, not ${describe(start)}.`)
  // A global or sticky pattern would carry its position from one line to the next.
  const pattern = new RegExp(start)
  return (line: string): boolean => {
    pattern.lastIndex = 0
    return pattern.test(line)
  }
}

/** A line that starts a record and the lines up to the next, as one string with LF between them. */
export function multiline(options: MultilineOptions = {}): InputFormat<string> {
  checkOptions('multiline', options, ['start'])
  const isStart = recordStartTest(options)
  return { name: 'multiline', text: true, splittable: true, read: (source) => readRecords(source, isStart) }
}

describeFormat(multiline, {
  name: 'multiline',
  summary: 'records of several lines, such as a message and its stack trace',
  example: '2024-01-31 09:00:00 ERROR failed\n\tat a.b(C.java:1)\n2024-01-31 09:00:01 INFO done\n',
  shape: 'line',
  flags: {
    '--record-start': {
      value: '<pattern>',
      help: "a record's first line (default: a timestamp)",
      selects: true,
    },
  },
  args: ({ flags: { '--record-start': start } }) => [
    { start: start === undefined ? undefined : parsePattern('--record-start', start) },
  ],
  refines: ['lines'],
  recognise({ lines, tryLines }) {
    // Rotation can cut a log in the middle of a stack trace.
    if (STACK_FRAME.test(lines[0])) return 'signature'
    const isTimed = recordStartTest()
    // Weak, because most other log formats open with a timestamp too.
    return isTimed(lines[0]) || tryLines(isTimed) === 'most lines' ? 'weak' : undefined
  },
})
