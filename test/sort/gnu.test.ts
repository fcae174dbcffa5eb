import { execFileSync, spawnSync } from 'node:child_process'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ByteSpan } from '../../dist/lib/bytes/byte-span.js'
import { ByteWriter } from '../../dist/lib/bytes/byte-writer.js'
import { writeKey } from '../../dist/lib/bytes/keys.js'
import { writeValue } from '../../dist/lib/bytes/values.js'
import { OutputBuffer } from '../../dist/lib/output/format.js'
import { lineMapper } from '../../dist/lib/sort/job.js'
import { parseLineOrder } from '../../dist/lib/sort/line-order.js'
import { LinePairs } from '../../dist/lib/sort/line-pairs.js'
import { rawLines, toRawLines } from '../../dist/lib/sort/raw-lines.js'
import { sandbox } from '../support/sandbox.js'

const hasGnuSort = /GNU/.test(spawnSync('sort', ['--version']).stdout?.toString())
const RUNS = Number(process.env.SORT_RUNS ?? 250)

// Text here is latin1, so that a character is a byte.
const bytesOf = (text) => Buffer.from(text, 'latin1')
const gnu = (args, input = undefined, cwd = undefined) =>
  execFileSync('sort', args, { input, cwd, env: { ...process.env, LC_ALL: 'C' } }).toString('latin1')

const PIECES = [
  ...[
    ' ',
    ' ',
    ' ',
    '  ',
    '\t',
    ',',
    ',',
    ':',
    '\r',
    '\0',
    '\x01',
    '\x02',
    '\x0b',
    '\xfe',
    '\xff',
    '\xc3\xa9',
  ],
  ...[
    'a',
    'b',
    'B',
    'ab',
    '\\',
    '\xef\xbb\xbf',
    '-',
    '+',
    '.',
    '0',
    '00',
    '1',
    '2',
    '9',
    '10',
    '-1',
    '-0',
    '1e3',
  ],
  ...['.5', '.50', '-.5', '-.55', '9007199254740992', '9007199254740993', '7'.repeat(123), '1'.repeat(256)],
]
const line = fc.array(fc.constantFrom(...PIECES), { maxLength: 7 }).map((pieces) => pieces.join(''))
const lines = fc.array(line, { minLength: 60, maxLength: 120 })
const text = fc.tuple(lines, fc.constantFrom('', '\n')).map(([all, ending]) => all.join('\n') + ending)
const position = (bytes) =>
  fc
    .tuple(
      fc.constantFrom(1, 1, 2, 3),
      fc.constantFrom('', '', '', ...bytes),
      fc.constantFrom('', '', '', '', ...'bnr', 'nr'),
    )
    .map((parts) => parts.join(''))
const key = fc
  .tuple(position(['.1', '.2', '.4']), fc.option(position(['.0', '.1', '.3']), { freq: 3 }))
  .map((ends) => ends.filter(Boolean).join(','))
const FLAGS = { numericSort: '-n', reverse: '-r', ignoreLeadingBlanks: '-b', unique: '-u', stable: '-s' }
const options = fc.record({
  key: fc.array(key, { maxLength: 3 }),
  fieldSeparator: fc.constantFrom([], [], [','], [' '], ['\t'], ['.'], ['\\0'], ['0']),
  ...Object.fromEntries(Object.keys(FLAGS).map((name) => [name, fc.constantFrom(false, false, true)])),
})

const argsOf = (given) => [
  ...given.key.flatMap((one) => ['-k', one]),
  ...given.fieldSeparator.flatMap((one) => ['-t', one]),
  ...Object.keys(FLAGS).flatMap((name) => (given[name] ? [FLAGS[name]] : [])),
]

/** The job's own reader, pairs and writer, around a plain sort of the key bytes. */
async function sortHere(given, input) {
  const ordering = parseLineOrder(given)
  const records = []
  function emit(key, value) {
    const record = new ByteWriter(16)
    writeKey(record, key)
    const valueAt = record.at
    writeValue(record, value)
    records.push({ ...record, keyAt: 0, valueAt, end: record.at, key: record.bytes.subarray(0, valueAt) })
  }
  function emitKeys(lines) {
    for (let line = 0; line < lines.count; line++) emit(lines.record(line, new ByteSpan()), undefined)
  }
  const mapper = lineMapper(ordering, { emit, emitKeys })
  const source = { atStart: true, start: 0, end: Infinity, maxRecordBytes: Infinity, bytes: [input] }
  for await (const batch of rawLines.read(source)) await mapper.map(batch)
  records.sort((a, b) => a.key.compare(b.key))

  const out = new OutputBuffer()
  const writer = toRawLines.open(out)
  const pairs = new LinePairs(ordering)
  for (const [index, record] of records.entries()) {
    if (!ordering.unique || !records[index - 1]?.key.equals(record.key)) writer.write(pairs.lineIn(record))
  }
  return out.written().toString('latin1')
}

describe.skipIf(!hasGnuSort && !process.env.CI)('beside LC_ALL=C sort', () => {
  test('any options give the same bytes for awkward lines', async () => {
    const property = fc.asyncProperty(options, text, async (given, input) => {
      expect(await sortHere(given, bytesOf(input))).toBe(gnu(argsOf(given), bytesOf(input)))
    })
    await fc.assert(property, { seed: 1971, numRuns: RUNS })
  })

  test.each([
    ['-r', '--split-size 9k'],
    ['-t, -k2,2nr -k1.2b', '--workers 2 --reducers 3'],
    ['-nu -k2', '--split-size 3k --merge-width 2 --reducers 4'],
  ])('riffle sort %s %s reads plain, compressed and piped lines', async (ordering, common) => {
    const [plain, zipped, piped] = fc.sample(text, { seed: 5, numRuns: 3 }).map((one) => one.repeat(8))
    const files = { a: bytesOf(`\0\0${plain}no newline`), b: bytesOf(zipped), empty: '' }
    const box = sandbox({ ...files, 'b.gz': gzipSync(files.b) })
    const args = ['sort', ...`${ordering} ${common} a b.gz empty -`.split(' ')]
    const { status, bytes, stderr } = await box.riffle(args, { input: bytesOf(piped) })
    expect(status, stderr).toBe(0)
    expect(bytes.toString('latin1')).toBe(
      gnu([...ordering.split(' '), 'a', 'b', '-'], bytesOf(piped), box.folder),
    )
    expect(box.litter()).toEqual([])
  })
})

test.each([
  [{ key: ['0'] }, /counted from 1/],
  [{ key: ['1.0'] }, /counted from 1/],
  [{ key: ['1,0'] }, /counted from 1/],
  [{ key: ['2,'] }, /such as 2,2/],
  [{ key: ['2,2V'] }, /lacks the ordering "V"/],
  [{ fieldSeparator: ['\\t'] }, /For a tab/],
  [{ fieldSeparator: [''] }, /one ASCII character/],
  [{ fieldSeparator: [',', ';'] }, /different separators/],
])('%j is refused', (given, message) => {
  expect(() => parseLineOrder(given)).toThrow(message)
})
