import { CHOICE, checkOptions } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { describe } from '../base/text.js'
import type { InputFormat } from '../input/format.js'
import { joinedTexts } from '../input/joined-lines.js'
import { describeFormat } from './descriptor.js'
import { parsePattern } from './log-text.js'
import { opensWithTime } from './time/opening.js'

const IF_TOO_LONG = message`If it is many records, give multiline() their start. If not, raise ${option('maxRecord')}`

/** Options of `multiline()`. */
export interface MultilineOptions {
  /** Matches a line that starts a record. By default, one that opens with a timestamp does. */
  start?: RegExp | ((line: string) => boolean)
}

/** The test of whether a line starts a record. */
export function recordStartTest({ start = opensWithTime }: MultilineOptions = {}) {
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
  checkOptions('multiline', options, { start: CHOICE })
  const isStart = recordStartTest(options)
  return {
    name: 'multiline',
    text: true,
    splittable: true,
    read: (source) => joinedTexts(source, isStart, IF_TOO_LONG),
  }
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
})
