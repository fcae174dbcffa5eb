import fc from 'fast-check'
import { expect, test } from 'vitest'
import { RowCursor } from '../../dist/lib/formats/csv/rows.js'
import { QuoteTracker } from '../../dist/lib/kernel/quotes.js'
import { fuzz } from '../formats/scan-support.js'

/** What the parser makes of a text that ends with a line break. */
function parsed(text, dialect) {
  const found = { rowsEnd: 0, isOpen: false, sawQuotedBreak: false }
  for (const row = new RowCursor(text, dialect); row.step(); ) {
    found.isOpen = row.end === text.length
    if (!found.isOpen) found.rowsEnd = row.next
    found.sawQuotedBreak ||= /[\r\n]/.test(text.slice(row.start, row.end))
  }
  return found
}

const dialectOf = (separator, padded) => ({ separator, padded, quotes: true, multiline: true })
const unit = fc.constantFrom(...'""",,; a\n\r', '\r\n', 'a'.repeat(15))
const texts = fc.string({ unit, maxLength: 40, size: 'max' }).map((text) => `${text}\n`)
const dialects = fc.tuple(fc.constantFrom(',', ';', ' '), fc.boolean()).map((two) => dialectOf(...two))

test('quotes are followed as the parser follows them, in any pieces', () => {
  const cases = fc.tuple(texts, dialects, fc.array(fc.nat(20)))
  for (const [text, dialect, lengths] of fc.sample(cases, { ...fuzz, numRuns: 5 * fuzz.numRuns })) {
    const { rowsEnd, ...state } = parsed(text, dialect)
    const bytes = Buffer.from(text)
    expect(new QuoteTracker(dialect).wholeRowsEnd(bytes), text).toBe(rowsEnd)
    const tracker = new QuoteTracker(dialect)
    let at = 0
    for (const length of [...lengths, bytes.length]) {
      tracker.wholeRowsEnd(bytes.subarray(at, at + length))
      at += length
    }
    expect({ isOpen: tracker.isOpen, sawQuotedBreak: tracker.sawQuotedBreak }, text).toEqual(state)
  }
})

test("a row's end is found in bytes that the kernel cannot hold at once", () => {
  const rows = 'a,"b\n""c"\r\n'.repeat(50_000)
  const tracker = new QuoteTracker(dialectOf(',', false))
  expect(tracker.wholeRowsEnd(Buffer.from(`${rows}d,"${'e\n'.repeat(200_000)}`))).toBe(rows.length)
  expect(tracker.isOpen).toBe(true)
})
