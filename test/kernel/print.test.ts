import fc from 'fast-check'
import { expect, test } from 'vitest'
import { PRINT_ESCAPED, PRINT_RAW, PRINT_VERBATIM } from '../../dist/lib/kernel/constants.js'
import { printRecords } from '../../dist/lib/kernel/print.js'
import { blockOf, bytesFrom, floatValue, often, sortKey } from './records.js'

const ESCAPES = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\' }

/** A pair's line, or undefined if it is not the kernel's to print. */
function model([key, value], style) {
  if (typeof value === 'number' && !Number.isSafeInteger(value)) return undefined
  const fields = value === undefined ? [key] : [key, String(value)]
  if (style === PRINT_VERBATIM && /[\r\n]/.test(fields.join())) return undefined
  const printed = (text) =>
    style === PRINT_ESCAPED ? text.replace(/[\t\n\r\\]/g, (one) => ESCAPES[one]) : text
  return `${fields.map(printed).join('\t')}\n`
}

function encoded([key, value], style, prefix) {
  const escaped = [...Buffer.from(key, 'latin1')].flatMap((byte) => (byte < 2 ? [1, byte + 1] : byte))
  const text = Buffer.from(value === undefined ? '' : `\x06${value}`, 'latin1')
  return [
    sortKey(prefix, [style === PRINT_RAW ? 0x40 : 0x30], escaped),
    typeof value === 'number' ? floatValue(value) : text,
  ]
}

test('records are printed up to the first that the kernel cannot print', () => {
  const text = fc
    .oneof(bytesFrom([0x61, 0xe9]), bytesFrom([0, 1, 9, 0x5c, 0x61, 0x61]), bytesFrom([10, 13, 0x61, 0x61]))
    .map((bytes) => bytes.toString('latin1'))
  const number = fc.oneof(fc.maxSafeInteger(), fc.constantFrom(0, -0, 9, 10, 99, 100, 1e15, 2 ** 53, 0.5))
  const pairs = fc.array(fc.tuple(text, fc.oneof(text, number, fc.constant(undefined))), { minLength: 1 })
  const styles = fc.constantFrom(PRINT_ESCAPED, PRINT_VERBATIM, PRINT_RAW)
  const property = fc.property(pairs, styles, fc.constantFrom('', '\0\0\0\x07'), (pairs, style, prefix) => {
    const lines = pairs.map((pair) => model(pair, style))
    const printable = lines.includes(undefined) ? lines.indexOf(undefined) : lines.length
    const records = pairs.map((pair) => encoded(pair, style, prefix))
    const block = blockOf(records)
    let printed = ''
    const out = { append: (bytes) => (printed += bytes.toString('latin1')) }
    expect(printRecords(out, style, block, block.start, prefix.length)).toBe(
      blockOf(records.slice(0, printable)).end,
    )
    expect(printed).toBe(lines.slice(0, printable).join(''))
  })
  fc.assert(property, { ...often, numRuns: 300 })
})
