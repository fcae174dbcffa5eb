import fc from 'fast-check'
import { expect, test } from 'vitest'
import { scanLines } from '../../dist/lib/kernel/scan.js'
import { INPUT_BYTES } from '../../dist/lib/kernel/shared-instance.js'
import { below, bytesFrom, often } from './records.js'

function model(text, delimiter, isOpen) {
  const terminator = new RegExp(delimiter ?? (isOpen ? '\r\n|\n|\r(?!$)' : '\r\n|\n|\r'), 'g')
  return [
    0,
    ...[...text.matchAll(terminator)].flatMap(({ index, 0: found }) => [index, index + found.length]),
  ]
}

function expectScanned(text, delimiter = undefined, isOpen = false) {
  const options = { delimiter: delimiter && Buffer.from(delimiter, 'latin1'), isOpen }
  const { count, bounds, nonAscii } = scanLines(Buffer.from(text, 'latin1'), options)
  const expected = model(text, delimiter, isOpen)
  expect([count, bounds.join()]).toEqual([(expected.length - 1) / 2, expected.join()])
  const wide = below(count).filter((line) => text.slice(bounds[2 * line], bounds[2 * line + 1]).includes('é'))
  expect([...nonAscii]).toEqual(expect.arrayContaining(wide))
  return { wide, nonAscii: [...nonAscii] }
}

const texts = fc
  .array(
    fc.tuple(
      bytesFrom([...Buffer.from('aaaaaaaaaaaaaaaaaaaaaaab'), 0xe9]),
      fc.constantFrom('\n', '\r', '\r\n', '\n\n', 'ab', ''),
    ),
  )
  .map((lines) => lines.map(([line, end]) => line.toString('latin1') + end).join(''))

test('lines end where a regular expression says, and exactly those with high bytes are listed', () => {
  const delimiters = fc.constantFrom(undefined, undefined, '\n', '\r\n', '\n\n', 'ab', 'a'.repeat(17))
  const property = fc.property(texts, delimiters, fc.boolean(), (text, delimiter, isOpen) => {
    const { wide, nonAscii } = expectScanned(text, delimiter, isOpen)
    expect(nonAscii).toEqual(wide)
  })
  fc.assert(property, { ...often, numRuns: 300 })
})

test('what an earlier scan left behind is not found again', () => {
  for (const length of below(40)) {
    scanLines(Buffer.alloc(100, '\n'))
    expectScanned(`${'a'.repeat(length)}\r`)
    expectScanned(`${'a'.repeat(length)}\n`, '\n\n')
  }
})

test('a terminator is found wherever a window cuts it, even if every byte is one', () => {
  const windowBytes = INPUT_BYTES - 4096
  for (const length of below(8).map((shift) => windowBytes - 5 + shift)) {
    expectScanned(`é${'a'.repeat(length)}\r\nb\r`)
    expectScanned(`${'a'.repeat(length)}xyz${'é'.repeat(5)}xyz`, 'xyz')
  }
  expectScanned('\n'.repeat(2 * INPUT_BYTES))
})
