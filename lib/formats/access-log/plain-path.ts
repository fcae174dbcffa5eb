// Reads any line of an access log, and so defines which lines are records.

import { isUtf8 } from 'node:buffer'
import { sampleOf } from '../../base/text.js'
import type { LineParser } from '../../input/read-lines.js'
import { TARGET_ITEM } from '../../kernel/constants.js'
import { closingQuote, isEscaped, setField, unescapeJson } from '../log-text.js'
import type { TimeReader } from '../time/reader.js'
import type { LogColumn } from './column.js'
import type { LogLayout } from './layout.js'
import { secondEntryFinder } from './second-entry.js'
import type { AccessValue } from './variables.js'

export type AccessParser = LineParser<Record<string, AccessValue>>

/** Undoes `\"`, `\\` and `\xHH`. Control characters, and bytes that are not UTF-8, stay as they were written. */
function unescapeBytes(text: string): string {
  if (!text.includes('\\')) return text
  return text.replace(/\\(["\\])|\\x[2-7][\da-f]|(?:\\x[89a-f][\da-f]){1,4096}/gi, (escapes, char) => {
    if (char) return char
    const bytes = Buffer.from(escapes.replace(/\\x/gi, ''), 'hex')
    return isUtf8(bytes) && bytes[0] !== 0x7f ? bytes.toString() : escapes
  })
}

const UNESCAPE = { default: unescapeBytes, json: unescapeJson, none: (text: string) => text }

/** Finds where a column's value ends. If nothing ends it, the line was cut short, and it takes what is left. */
function endFinder(column: LogColumn, { escaping }: LogLayout): (line: string, from: number) => number {
  const shape = column.shape ? new RegExp(column.shape, 'y') : undefined
  const end = new RegExp(column.end, 'g')
  const skipsEscaped = column.stop === '"' && escaping !== 'none'
  return (line, from) => {
    if (shape) shape.lastIndex = from
    end.lastIndex = shape?.test(line) ? shape.lastIndex : (column.kind.reach?.(line, from) ?? from)
    for (let found = end.exec(line); found; found = end.exec(line)) {
      if (!skipsEscaped || !isEscaped(line, found.index)) return found.index
      end.lastIndex = found.index + 1
    }
    return line.length
  }
}

const TWO_ENTRIES =
  'it holds two entries, as when two processes write at once or files are joined. Put a line break between them'

/** A parser that checks every column, and keeps the `wanted` fields. */
export function plainPath(layout: LogLayout, wanted: ReadonlySet<string>, times: TimeReader): AccessParser {
  const { columns, prefix, mismatch, escaping } = layout
  const endFinders = columns.map((column) => endFinder(column, layout))
  const unescaped = UNESCAPE[escaping]
  const firstQuote =
    escaping === 'none' ? (line: string, from: number) => line.indexOf('"', from) : closingQuote

  /**
   * Reads from the column `first`, or throws. Returns where the line stops being exactly as its format says: at a
   * value with a bare quote in it, at a last value that nothing closes, or at fields that the format does not know.
   */
  function readColumns(
    line: string,
    start: number,
    first: number,
    record: Record<string, AccessValue>,
  ): number {
    const texts: string[] = []
    let [at, loose, tail] = [start, line.length, start]
    for (let index = first; index < columns.length; index++) {
      const { name, before, kind, fields, stop, closer, isOptional, earlierPieces = [] } = columns[index]
      let text = ''
      if (line.startsWith(before, at)) {
        const from = at + before.length
        at = endFinders[index](line, from)
        text = unescaped(line.slice(from, at))
        if (stop === '"' && firstQuote(line, from) < at) loose = Math.min(loose, from)
        tail = kind.item <= TARGET_ITEM && !closer ? from : at
      } else if (isOptional) {
        // An entry that is shorter than most may have taken the start of the next for its own values.
        if (at < line.length - 1) loose = start
        at = line.length
      } else {
        throw new Error(`${mismatch}: found no ${name}${before.trim() && ` after '${before}'`}`)
      }
      texts[index] = text
      // A value that ran on to the end of the line is not at fault itself: the next column is missing.
      const next = columns[index + 1]
      if (at === line.length && next?.before && !next.isOptional) continue
      if (earlierPieces.length > 0) text = [...earlierPieces, index].map((piece) => texts[piece]).join('\n')
      const values = kind.read(text, times)
      if (!values) throw new Error(`its ${name}, "${sampleOf(text)}", is not ${kind.expected}`)
      for (const [part, field] of fields.entries()) {
        if (field !== undefined && wanted.has(field)) setField(record, field, values[part])
      }
    }
    return Math.min(loose, tail)
  }

  const hasSecondEntry = secondEntryFinder(columns, (line, at, first) => readColumns(line, at, first, {}))
  return (line) => {
    if (line.trim() === '') return undefined
    const record: Record<string, AccessValue> = {}
    const loose = readColumns(line, prefix?.exec(line)?.[0].length ?? 0, 0, record)
    if (loose < line.length && hasSecondEntry(line, loose)) throw new Error(TWO_ENTRIES)
    return record
  }
}
