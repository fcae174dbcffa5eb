// Which lines of an application's log start a record: those with a time or a level of their own.

import type { ByteBatch } from '../../bytes/byte-batch.js'
import type { Joining } from '../../input/joined-lines.js'
import { withoutColours } from '../log-text.js'
import { opensWithTime } from '../time/opening.js'
import { headerOf } from './header.js'
import { structuredEntry } from './structured.js'

const TAB = 0x09
const SPACE = 0x20
const OPEN_BRACKET = 0x5b
const ISO_BYTES = 20

/** java.util.logging writes the time and the source on one line, and `LEVEL: message` on the next. */
export const JAVA_FIRST_LINE = /^[A-Z][a-z]{2} \d\d?, \d{4} \d\d?:\d\d:\d\d\s[AP]M \S+(?: \S+)?$/
export const JAVA_SECOND_LINE = /^[A-Z]{4,7}: /

export function hasHeader(line: string): boolean {
  if (opensWithTime(line)) return true
  const text = withoutColours(line)
  return (headerOf(text) ?? structuredEntry(text)) !== undefined
}

/** Whether the bytes of a word that `mask` covers are all digits. */
const areDigits = (word: number, mask: number) =>
  ((((word & mask) ^ (0x30303030 & mask)) + (0x76767676 & mask)) & 0x80808080) === 0 &&
  (word & mask & 0x80808080) === 0

/** The fast path: whether the bytes at `at` are like `2024-01-31 09:30:00`, which nearly all logs open with. */
function isIsoTime(view: DataView, at: number): boolean {
  const month = view.getInt32(at + 4, true)
  const day = view.getInt32(at + 8, true)
  const minute = view.getInt32(at + 12, true)
  const second = view.getInt32(at + 16, true)
  return (
    (month & 0xfd0000fd) === 0x2d00002d &&
    ((day & 0xff0000) === 0x200000 || (day & 0xff0000) === 0x540000) &&
    (minute & 0xff00) === 0x3a00 &&
    (second & 0xff) === 0x3a &&
    !areDigits(second, 0xff000000) &&
    areDigits(view.getInt32(at, true), -1) &&
    areDigits(month, 0x00ffff00) &&
    areDigits(day, 0xff00ffff) &&
    areDigits(minute, 0xffff00ff) &&
    areDigits(second, 0x00ffff00)
  )
}

/** The tests for one split. In a file that has no headers, each line that is not indented is a record. */
export function recordStarts(fileHasHeaders: boolean): Joining['startsIn'] {
  let earlier: ByteBatch | undefined
  return (lines) => {
    const { bytes, view, bounds } = lines
    const before = earlier
    earlier = lines
    let texts: string[] | undefined
    let decoded = 0
    // Decoding a whole batch pays only where few of its lines take the fast path.
    function textOf(index: number): string {
      if (++decoded === 64 && index < 256) texts = lines.texts()
      return texts?.[index] ?? lines.bytesOf(index).toString()
    }
    return (index) => {
      const from = bounds[2 * index]
      const length = bounds[2 * index + 1] - from
      if (length > ISO_BYTES && isIsoTime(view, bytes[from] === OPEN_BRACKET ? from + 1 : from)) return true
      if (length === 0 || bytes[from] === TAB || (bytes[from] === SPACE && bytes[from + 1] === SPACE))
        return false
      const text = textOf(index)
      if (!JAVA_SECOND_LINE.test(text)) return hasHeader(text) || (!fileHasHeaders && text.trim() !== '')
      const previous = index > 0 ? textOf(index - 1) : before?.bytesOf(before.count - 1).toString()
      return !JAVA_FIRST_LINE.test(previous ?? '') && (hasHeader(text) || !fileHasHeaders)
    }
  }
}
