// Finds an entry that has been written onto the end of another, or into it, and that would be lost without a word.
// Its start cannot be told from the text before it, so it is known by its time or request, and all that follows that.

import { INSTANT_ITEM, REQUEST_ITEM, TIME_ITEM } from '../../kernel/constants.js'
import type { LogColumn } from './column.js'
import { escapeRegExp } from './template.js'

/** The kernel declines a line that has this in its loose end. */
const CLOCK_OR_PROTOCOL = /:\d\d:|HTTP\//
const REQUEST = String.raw`[A-Z]{3,16} [^ ]+ HTTP/\d`
/** With fewer values to check after it, a time in a message could pass for an entry. */
const MIN_CHECKED_VALUES = 2
/** Each try reads the rest of the line. */
const MAX_TRIES = 4

/** Reads a line from a place and a column on, or throws. */
type ReadColumns = (line: string, at: number, first: number) => void

/** Returns a test of whether a line has a second entry, from the place `loose` on. */
export function secondEntryFinder(
  columns: readonly LogColumn[],
  read: ReadColumns,
): (line: string, loose: number) => boolean {
  const isAnchor = (items: number[]) => (column: LogColumn, at: number) =>
    items.includes(column.kind.item) &&
    columns.slice(at + 1).filter(({ kind, isOptional }) => !isOptional && (kind.expected ?? kind.shape))
      .length >= MIN_CHECKED_VALUES
  const time = columns.findIndex(isAnchor([TIME_ITEM, INSTANT_ITEM]))
  const first = time >= 0 ? time : columns.findIndex(isAnchor([REQUEST_ITEM]))
  if (first < 0) return () => false
  const { before, kind } = columns[first]
  const anchor = new RegExp(`${escapeRegExp(before)}(?:${kind.opening ?? REQUEST})`, 'g')

  return (line, loose) => {
    if (!CLOCK_OR_PROTOCOL.test(line.slice(loose))) return false
    // The first that is found is the line's own.
    anchor.lastIndex = 0
    anchor.test(line)
    anchor.lastIndex = Math.max(anchor.lastIndex, loose)
    for (
      let tries = 0, found = anchor.exec(line);
      found && tries < MAX_TRIES;
      tries++, found = anchor.exec(line)
    ) {
      try {
        read(line, found.index, first)
        return true
      } catch {
        // It was a time in a value, or in a field that the format does not know.
      }
    }
    return false
  }
}
