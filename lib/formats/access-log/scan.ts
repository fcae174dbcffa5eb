// A log format as the kernel scans it.
// Invariant: a line that the kernel takes is one that the plain path accepts, with the same values.

import { parseLines } from '../../input/read-lines.js'
import {
  BYTE_ESCAPES,
  DASHED_TARGET_ITEM,
  ENDS_AT_CLOSER,
  ENDS_AT_NEXT,
  ENDS_AT_STOP,
  JSON_ESCAPES,
  NO_ESCAPES,
  REQUEST_ITEM,
  TARGET_ITEM,
} from '../../kernel/constants.js'
import { offerColumns, type Reader } from '../columns/offers.js'
import { columnReader, flatScans, partialReader, type Scans } from '../columns/scanned-lines.js'
import type { LogColumn } from './column.js'
import { fieldsOf, type LogLayout } from './layout.js'
import type { AccessParser } from './plain-path.js'

const ESCAPING = { default: BYTE_ESCAPES, json: JSON_ESCAPES, none: NO_ESCAPES }

/** Whether the kernel could run past the place where the plain path ends the value. */
function mayOverrun({ kind, before, stop, isPlainOnly }: LogColumn): boolean {
  const hasPath = [REQUEST_ITEM, TARGET_ITEM, DASHED_TARGET_ITEM].includes(kind.item)
  return (
    isPlainOnly || /[\w.?\\\x80-\uffff-]/.test(stop) || (stop === '/' && hasPath) || before.endsWith('\\')
  )
}

/** Undefined for a format that only the plain path can read. */
function logScans({ columns, escaping }: LogLayout): Scans | undefined {
  if (columns.some(mayOverrun)) return undefined
  return flatScans((names) => ({
    kind: 'template',
    escaping: ESCAPING[escaping],
    items: columns.map(({ before, kind, stop, closer, endsAtNext, isInList, isOptional, fields }) => ({
      before,
      kind: kind.item,
      stop: stop || '\n',
      ending: endsAtNext ? ENDS_AT_NEXT : closer ? ENDS_AT_CLOSER : ENDS_AT_STOP,
      closer,
      isList: isInList,
      isOptional,
      columns: fields.map((field) => (field === undefined ? 0 : names.indexOf(field) + 1)),
    })),
  }))
}

/** Records with the `wanted` fields, or all. They too come from the scan, since `parse` is several times slower. */
export function layoutReader(layout: LogLayout, parse: AccessParser, wanted?: readonly string[]): Reader {
  const scans = logScans(layout)
  if (!scans) return (source) => parseLines(source, parse)
  const fields = fieldsOf(layout).filter((field) => wanted?.includes(field) ?? true)
  const recordsWith = (some: string[]) =>
    partialReader(() => parse, scans.members(some.map((field) => [field])))
  return offerColumns(recordsWith(fields), {
    columns: (names) => columnReader(() => parse, scans.named(names)),
    partial: (paths) => recordsWith(fields.filter((field) => paths.some(([name]) => name === field))),
  })
}
