// Apache's `%{…}t`. One time may be written by several of them, side by side or in separate columns.

import { TEXT_ITEM } from '../../kernel/constants.js'
import { expanded, TimeFormat, type TimePart } from '../time/strftime.js'
import type { LogColumn } from './column.js'
import { unlessDash, type ValueKind } from './variables.js'

/** A time, or a piece of one, by strftime's conversions. */
export interface TimePiece {
  readonly timeFormat: string
}

/** The usual spellings, which need no format to be read. */
const ORDINARY =
  /^(?:%Y[-/.]%m[-/.]%d|%d[-/ ]%[bBh][-/ ]%Y)[T :_]%H:%M:%S(?:[.,]%\dN)?(?: ?(?:%z|Z|UTC|GMT))?$/
const SINCE_EPOCH = new Map([
  ['%s', 'msec'],
  ['%s.%3N', 'msec'],
  ['%s%3N', 'time_ms'],
  ['%s%6N', 'time_us'],
])
const APACHE_NAMES = new Map([
  ['sec', '%s'],
  ['msec_frac', '%3N'],
  ['usec_frac', '%6N'],
])
const OWN_ZONE = /^(?:Z|\s?(?:UTC|GMT))(?![A-Za-z])/

/** The piece for what is in the braces, after any `begin:` or `end:`. */
export function timePiece(argument: string): TimePiece {
  return { timeFormat: APACHE_NAMES.get(argument) ?? expanded(argument) }
}

export const isPiece = (token: unknown): token is TimePiece =>
  typeof token === 'object' && token !== null && 'timeFormat' in token

/** Whether `later` is more of the same time, and not another. */
function continues(earlier: string, later: string): boolean {
  const partsOf = (format: string) =>
    new TimeFormat(format).parts.map((part) => (part === 'hourOfHalf' ? 'hour' : part))
  const [had, added]: TimePart[][] = [partsOf(earlier), partsOf(later)]
  if (had.includes('epoch') || added.includes('epoch'))
    return had.join() === 'epoch' && added.join() === 'fraction'
  return !added.some((part) => had.includes(part))
}

/** Makes one piece of those that have only a mark between them, and a `Z` after them. */
export function joinPieces<Token>(
  tokens: readonly (Token | string | TimePiece)[],
): (Token | string | TimePiece)[] {
  const joined: (Token | string | TimePiece)[] = []
  for (const token of tokens) {
    const [piece, gap] = joined.slice(-2)
    const last = joined.at(-1)
    if (
      isPiece(token) &&
      isPiece(piece) &&
      typeof gap === 'string' &&
      /^[ .,:/_T-]?$/.test(gap) &&
      continues(piece.timeFormat, token.timeFormat)
    ) {
      joined.splice(-2, 2, { timeFormat: piece.timeFormat + gap + token.timeFormat })
    } else if (
      typeof token === 'string' &&
      isPiece(last) &&
      /%(?:[SM]|\dN)$/.test(last.timeFormat) &&
      !last.timeFormat.includes('%s')
    ) {
      const zone = OWN_ZONE.exec(token)?.[0] ?? ''
      joined.splice(-1, 1, { timeFormat: last.timeFormat + zone }, token.slice(zone.length))
    } else joined.push(token)
  }
  return joined
}

/** The fixed text before and after a piece, and its variable. Only a `time_text` needs its format. */
export function tokensOf({ timeFormat }: TimePiece) {
  const [, open, time, close] = /^([["]?)(.*?)([\]"]?)$/s.exec(timeFormat) as RegExpExecArray
  const variable = SINCE_EPOCH.get(time) ?? (ORDINARY.test(time) ? 'time_local' : undefined)
  return [
    open,
    variable
      ? { variable }
      : { variable: 'time_text', timeFormat: time, shape: new TimeFormat(time).pattern },
    close,
  ]
}

/** Its text is that of all the pieces, with line breaks between them. Its values are the last piece, and the time. */
function timeIn(format: TimeFormat): ValueKind {
  return {
    expected: 'a time in the form that the log format gives',
    read(value, times) {
      const own = unlessDash(value.slice(value.lastIndexOf('\n') + 1))
      const parts = format.read(value)
      const ms = parts && times.instant(parts)
      if (typeof ms === 'number') return [own, new Date(ms)]
      // The text is still of use where it names its zone in a way that is not known, or not settled.
      return ms?.isAmbiguous || (!parts && format.has('zone')) ? [own, null] : undefined
    },
    item: TEXT_ITEM,
  }
}

/** Gives the field `time` to a format that has none, if its pieces make one. `formats` has one for each piece. */
export function withTime(
  columns: readonly LogColumn[],
  formats: readonly (string | undefined)[],
): readonly LogColumn[] {
  if (columns.some(({ fields }) => fields.includes('time'))) return columns
  const pieces: number[] = []
  const joined = () => pieces.map((at) => formats[at]).join('\n')
  for (const [at, format] of formats.entries())
    if (format && (pieces.length === 0 || continues(joined(), format))) pieces.push(at)
  const format = new TimeFormat(joined())
  const last = pieces.pop()
  if (last === undefined || !format.isComplete) return columns
  const column = columns[last]
  return columns.with(last, {
    ...column,
    name: 'time',
    kind: timeIn(format),
    fields: [column.fields[0], 'time'],
    earlierPieces: pieces,
  })
}
