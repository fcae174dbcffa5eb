import { describe, expect, test } from 'vitest'
import { accessLog, accessLogParser } from '../../dist/lib/formats/access-log/access-log.js'
import { valueOfCell } from '../../dist/lib/formats/columns/column-batch.js'
import { offerOf } from '../../dist/lib/formats/columns/offers.js'
import { csv } from '../../dist/lib/formats/csv/csv.js'
import { lines } from '../../dist/lib/formats/lines.js'
import { logfmt } from '../../dist/lib/formats/logfmt.js'
import { ndjson } from '../../dist/lib/formats/ndjson.js'
import { openingTimeText } from '../../dist/lib/formats/time/opening.js'
import { parseLines } from '../../dist/lib/input/read-lines.js'
import { attempt } from './in-memory.js'
import { choicesOf, expectScansAgree, slowLines, withDamaged } from './scan-support.js'

describe('the time that opens a line of text', () => {
  const ordinary = [
    '2024-02-29T23:59:59Z',
    '2024-01-31 09:30:00,123 INFO started',
    '[2024/01/31 09:30:00.123456789] ready',
    '2024-01-31T09:30:00+01:00\tGET /',
    '2024-01-31 09:30:00 GET / - zero users',
    '2024-01-31 09:30:00 - User logged in',
  ]
  const odd = ['2024-01-31 09:30:00 UTC up', '2024-01-31 09:30:00 -0700', 'at 2024-01-31 09:30:00', 'no time']

  test('is found by the kernel where it is ordinary', async () => {
    expect(await slowLines(lines(), ['time'], [...ordinary, ...odd].join('\n'))).toEqual(odd)
  })

  test('is the one that the pattern finds', () => {
    const pieces = [...'0369-+:.,/ \t[]TZzxé', ' Z', ' z', ' UTC', ' GMT', ' +01', '+01', ':00', '00']
    pieces.push(
      ' PM',
      ' a.m.',
      'am',
      ' CEST',
      ' IST',
      ' utc',
      ' Europe/Paris',
      ' (CET)',
      ' m=+0.1',
      ' z',
      '\u202fPM',
    )
    const cellOf = (line, name) => (name === 'time' ? openingTimeText(line) : undefined)
    const content = withDamaged([...ordinary, ...odd], pieces).join('\n')
    return expectScansAgree(lines(), content, choicesOf(['other', 'time']), { cellOf })
  })
})

const TEMPLATE = '$a "$b"'

describe.each([
  ['JSON', ndjson(), '', (a, b) => `{"a":"${a}","b":"${b}"}`, '\\"'],
  ['logfmt', logfmt(), '', (a, b) => `a=${a} b="${b}"`, '\\"'],
  ['a table', csv({ separator: ',' }), 'a,b\n', (a, b) => `${a},"${b}"`, '""'],
  ['a log', accessLog(TEMPLATE), '', (a, b) => `${a} "${b}"`, '\\"'],
])('%s', (_, format, header, lineOf, quote) => {
  const plain =
    format.name === 'accessLog' ? (source) => parseLines(source, accessLogParser(TEMPLATE)) : undefined
  const expectAgreement = (content, options) =>
    expectScansAgree(format, content, [['b', 'x', 'a']], { plain, options })
  const numbered = (count) => Array.from({ length: count }, (_, n) => lineOf(n, n % 7 ? 'é' : quote))

  test.each(['\n', '\r', '\r\n'])(
    'is scanned with %j after each line, or between them',
    async (terminator) => {
      const between = header + numbered(20).join(terminator)
      for (const content of [between, between + terminator]) {
        expect(await slowLines(format, ['a', 'b'], content)).toEqual([])
        for (const size of [5, 64, 1000])
          await expectAgreement(content, { chunkBytes: size, splitBytes: 3 * size })
      }
    },
  )

  test('may have lines that no cell can hold, or that the scanner cannot', async () => {
    const room = (bytes) => bytes - lineOf(1, '').length
    const long = [65_535, 65_536, 163_840, 163_841].flatMap((bytes) => [
      lineOf(1, 'x'.repeat(room(bytes))),
      lineOf(2, quote.repeat(room(bytes) >> 1)),
      lineOf(3, 'short'),
    ])
    for (const chunkBytes of [1 << 16, 1 << 22])
      await expectAgreement(header + long.join('\n'), { chunkBytes })
  })

  test('may have more lines in a batch than the scanner has rows', () =>
    expectAgreement(header + numbered(9000).join('\n'), { chunkBytes: 1 << 22 }))

  test('rejects lines that are too long, or not UTF-8', () => {
    const rows = [lineOf(1, 'x'), lineOf(2, '\xff'), '', lineOf(3, 'x'.repeat(300)), lineOf(4, 'y')]
    return expectAgreement(Buffer.from(header + rows.join('\n'), 'latin1'), { maxRecordBytes: 200 })
  })

  test('keeps the cells of a batch after later ones are scanned', async () => {
    const batches = []
    async function* read(source) {
      for await (const batch of offerOf(format).columns(['a'])(source)) yield batches[batches.push(batch) - 1]
    }
    await attempt({ ...format, read }, header + numbered(20_000).join('\n'))
    expect(batches.length).toBeGreaterThan(2)
    const values = batches.flatMap((batch) =>
      Array.from({ length: batch.count }, (_, row) => valueOfCell(batch.columns()[1], row)),
    )
    expect(values).toEqual(Array.from({ length: 20_000 }, (_, n) => String(n)))
  })
})

test('there may be more cells in a batch than the scanner can hold', async () => {
  const names = Array.from({ length: 500 }, (_, n) => `c${n}`)
  const rows = Array.from({ length: 70 }, (_, row) => names.map((_, n) => (row + n) % 10))
  await expectScansAgree(csv(), [names, ...rows].join('\n'), [names, names.slice(-1)], {
    options: { chunkBytes: 1 << 22 },
  })
  const objects = rows.map((row) => JSON.stringify({ c0: row[0], [names.at(-1)]: row[1] }))
  await expectScansAgree(ndjson(), objects.join('\n'), [names])
})
