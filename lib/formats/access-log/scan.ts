// A log format as the kernel scans it.
// Invariant: a line that the kernel takes is one that the plain path accepts, with the same values.

import {
  BYTE_ESCAPES,
  ENDS_AT_CLOSER,
  ENDS_AT_NEXT,
  ENDS_AT_STOP,
  JSON_ESCAPES,
  NO_ESCAPES,
  REQUEST_ITEM,
  TARGET_ITEM,
} from '../../kernel/constants.js'
import { flatScans, type Scans } from '../columns/scanned-lines.js'
import type { LogColumn, LogLayout } from './layout.js'

const ESCAPING = { default: BYTE_ESCAPES, json: JSON_ESCAPES, none: NO_ESCAPES }

/** Whether the kernel could run past the place where the plain path ends the value. */
function mayOverrun({ kind, before, stop, shape }: LogColumn): boolean {
  const hasPath = kind.item === REQUEST_ITEM || kind.item === TARGET_ITEM
  return (
    shape !== kind.shape ||
    /[\w.?\\\x80-\uffff-]/.test(stop) ||
    (stop === '/' && hasPath) ||
    before.endsWith('\\')
  )
}

/** Undefined for a format that only the plain path can read. */
export function logScans({ columns, escaping }: LogLayout): Scans | undefined {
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
