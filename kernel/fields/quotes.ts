// Follows the quotes of a table through its bytes, to find where rows end. lib/formats/csv/rows.ts has the grammar.

import { AFTER_QUOTE, AT_FIELD_START, IN_FIELD, IN_QUOTES } from '../../lib/kernel/constants'
import { positionsOf, VECTOR_BYTES } from '../bytes'
import { alsoReturn } from '../results'
import { CR, LF, QUOTE, SPACE } from './ascii'

/**
 * Goes on through `[from, to)` from a state, and returns the state at `to`. Then returns where the last line
 * break outside quotes ends, or 0, and then whether there was one inside quotes.
 */
export function trackQuotes(from: usize, to: usize, separator: u8, isPadded: bool, state: i32): i32 {
  let isOpen = state === IN_QUOTES
  // A quote that follows a closing one opens again, which is all that "" means here.
  let closedEnd: usize = state === AFTER_QUOTE ? from : 0
  let afterQuotedBreak = from
  let rowsEnd: usize = 0
  for (let at = from; at < to; at++) {
    at = isOpen ? nextQuoteOrBreak(at, to) : nextQuote(at, to)
    if (at >= to) break
    if (!isOpen) {
      isOpen = at === closedEnd || startsField(at, from, separator, isPadded, state)
    } else if (load<u8>(at) === QUOTE) {
      isOpen = false
      closedEnd = at + 1
    } else {
      rowsEnd = max(rowsEnd, lastBreakEnd(afterQuotedBreak, at))
      afterQuotedBreak = at + 1
    }
  }
  alsoReturn(max(rowsEnd, lastBreakEnd(afterQuotedBreak, to)), u32(afterQuotedBreak > from))
  if (isOpen) return IN_QUOTES
  if (closedEnd === to) return AFTER_QUOTE
  return startsField(to, from, separator, isPadded, state) ? AT_FIELD_START : IN_FIELD
}

function lastBreakEnd(from: usize, to: usize): usize {
  for (let at = to; at > from; at--) if (load<u8>(at - 1) === LF || load<u8>(at - 1) === CR) return at
  return 0
}

function startsField(at: usize, from: usize, separator: u8, isPadded: bool, stateAtFrom: i32): bool {
  if (isPadded && separator !== SPACE) while (at > from && load<u8>(at - 1) === SPACE) at--
  if (at === from) return stateAtFrom === AT_FIELD_START
  const before = load<u8>(at - 1)
  return before === separator || before === LF || before === CR
}

function nextQuote(at: usize, to: usize): usize {
  for (; at < to; at += 2 * VECTOR_BYTES) {
    const found = positionsOf(v128.load(at), QUOTE) | (positionsOf(v128.load(at, 16), QUOTE) << 16)
    if (found !== 0) return at + ctz(found)
  }
  return to
}

function nextQuoteOrBreak(at: usize, to: usize): usize {
  for (; at < to; at += VECTOR_BYTES) {
    const bytes = v128.load(at)
    const found = positionsOf(bytes, QUOTE) | positionsOf(bytes, LF) | positionsOf(bytes, CR)
    if (found !== 0) return at + ctz(found)
  }
  return to
}
