// Cells of values that were stored by column, against the values themselves.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { valueOfCell } from '../../dist/lib/formats/columns/column-batch.js'
import { CellWriter } from '../../dist/lib/kernel/cell-writer.js'
import { upTo } from '../support/read.js'

const SEEDED = { seed: 19, numRuns: 300 }

function textsOf(texts: string[], slots?: number[]) {
  let at = 0
  const bounds = texts.flatMap((text) => {
    const start = at
    at += Buffer.byteLength(text)
    return [start, at]
  })
  const count = (slots ?? texts).length
  return {
    bytes: Buffer.from(texts.join('')),
    count,
    width: 0,
    bounds: Int32Array.from(bounds),
    slots: slots && Int32Array.from(slots),
  }
}

/** Each value goes to every other row, so that the rows between show any stray write. */
function cellsOf(values, write) {
  const writer = new CellWriter(2 * values.count, 1)
  const column = writer.nextColumn(values.width > 0 || values.slots !== undefined)
  const rows = Int32Array.from(upTo(values.count), (at) => 2 * at - 1)
  write(writer, rows)
  column.readForms()
  for (const row of rows) expect(valueOfCell(column, row - 1)).toBeUndefined()
  return Array.from(rows, (row) => ({
    value: valueOfCell(column, row),
    form: column.form(row),
    number: column.number(row),
  }))
}

const textCells = (values) => cellsOf(values, (writer, rows) => writer.texts(rows, values))

test('an integer has a cell if a float holds it', () => {
  const integers = fc.array(
    fc.oneof(
      fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
      fc.bigInt(2n ** 53n - 2n, 2n ** 53n + 2n),
      fc.bigInt(-5n, 5n),
    ),
  )
  const property = fc.property(integers, fc.constantFrom(4, 8), fc.boolean(), (given, width, isUnsigned) => {
    const stored =
      width === 8
        ? BigInt64Array.from(given)
        : Int32Array.from(given, (one) => Number(BigInt.asIntN(32, one)))
    const values = { bytes: Buffer.from(stored.buffer), count: given.length, width }
    const expected = given.map((one) => Number((isUnsigned ? BigInt.asUintN : BigInt.asIntN)(8 * width, one)))
    const cells = cellsOf(values, (writer, rows) => writer.integers(rows, values, isUnsigned))
    expect(cells.map(({ value }) => value)).toEqual(
      expected.map((one) => (Number.isSafeInteger(one) ? one : undefined)),
    )
  })
  fc.assert(property, SEEDED)
})

test("a dictionary's texts get the cells that the same texts get without it", () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.stringMatching(/^[\d.]{0,6}$/),
    fc.constant('2024-01-31'),
  )
  const property = fc.property(fc.array(text, { minLength: 1 }), fc.array(fc.nat()), (texts, picks) => {
    const slots = picks.map((pick) => pick % texts.length)
    const picked = slots.map((slot) => texts[slot])
    const cells = textCells(textsOf(texts, slots))
    expect(cells.map(({ value }) => value)).toEqual(picked)
    expect(cells).toEqual(textCells(textsOf(picked)))
  })
  fc.assert(property, SEEDED)
})

test('dictionaries that crowd each other out are given again', () => {
  const dictionaries = upTo(5).map((id) => textsOf([`first of ${id}`, 'x'.repeat(1_500_000)], [0]))
  for (const [at, dictionary] of [...dictionaries, ...dictionaries].entries())
    expect(textCells(dictionary)[0].value).toBe(`first of ${(at % 5) + 1}`)
})

test('a text that is too long, or finds no room, gets no cell', () => {
  const texts = ['a', 'b'.repeat(70_000), 'c'.repeat(60_000)]
  const lengths = textCells(textsOf(texts, [1, 2, 2, 2, 2, 2, 0])).map(({ value }) => value?.length)
  expect(lengths).toEqual([undefined, 60_000, 60_000, 60_000, 60_000, undefined, 1])
})
