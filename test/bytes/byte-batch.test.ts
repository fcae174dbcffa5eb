import fc from 'fast-check'
import { expect, test } from 'vitest'
import { ByteBatch } from '../../dist/lib/bytes/byte-batch.js'
import { ByteWriter } from '../../dist/lib/bytes/byte-writer.js'
import { scanLines } from '../../dist/lib/kernel/scan.js'
import { SEEDED } from '../support/arbitraries.js'

function textsOf(bytes, delimiter) {
  const memory = new ByteWriter()
  memory.append(bytes)
  return new ByteBatch(memory, scanLines(bytes, { delimiter }), 0).texts()
}

const wide = fc
  .tuple(fc.string({ unit: fc.constantFrom(...'a\0é\ufeffя世😀|') }), fc.constantFrom(1, 1, 1, 900))
  .map(([text, times]) => `\ufeff${text.repeat(times)}é`)
const lines = fc.array(
  fc.oneof({ arbitrary: wide, weight: 12 }, { arbitrary: fc.constant('plain'), weight: 1 }),
  {
    maxLength: 60,
    size: 'max',
  },
)

test('lines that are not ASCII are decoded together as they would be one by one', () => {
  const property = fc.property(lines, fc.constantFrom(undefined, '\n', '§', '|||😀!'), (lines, delimiter) => {
    const ended = lines.map((line, index) => line + (delimiter ?? ['\n', '\r\n', '\r'][index % 3]))
    expect(textsOf(Buffer.from(ended.join('')), delimiter && Buffer.from(delimiter))).toEqual(lines)
  })
  fc.assert(property, { ...SEEDED, numRuns: 60 })
})

test('a line that is not UTF-8 does not affect the others', () => {
  const good = Buffer.from('é\n'.repeat(20))
  const texts = textsOf(Buffer.concat([good, Buffer.of(0xe4, 0x0a), good]))
  expect(texts).toEqual([...Array(20).fill('é'), '\ufffd', ...Array(20).fill('é')])
})
