import { PassThrough } from 'node:stream'
import { WriteStream } from 'node:tty'
import { expect, onTestFinished, test, vi } from 'vitest'
import { TableView } from '../../dist/lib/query/view/table.js'
import { ndjson } from './in-process.js'

const text = (value) => ['text', value]
const number = (value) => ['number', String(value)]

function shown(rows, options, terminal = {}) {
  const screen = Object.assign(new PassThrough({ highWaterMark: 1 << 24 }), terminal)
  const table = new TableView(screen, { width: 40, firstAggregate: 1, ...options })
  const bytes = Buffer.from(ndjson(rows))
  table.write(bytes.subarray(0, 1))
  table.write(bytes.subarray(1))
  return new Promise((resolve) => {
    table.end(() => {
      table.flush()
      resolve(screen.read().toString().split('\n').slice(0, -1))
    })
  })
}

test('columns line up, bars are to scale, and control characters are escaped', async () => {
  const rows = [
    [text('東京'), number(2000), number(1.5)],
    [text('\x1b[2J'), number(500), number(2.25)],
    [text('a\tb'), number(0), text('')],
  ]
  expect(await shown(rows, { columns: ['key', 'n', 'mean'] })).toEqual([
    'key          n  mean',
    '東京     2,000  1.50  █████████████████',
    '\\x1b[2J    500  2.25  ████▎',
    'a\\tb         0',
  ])
})

test('times lose the parts that are zero in all of them', async () => {
  const rows = [[['time', '2024-01-01T00:00:00.000+01:00']], [['time', '2024-01-01T01:00:00.000+01:00']]]
  expect(await shown(rows, { columns: ['hour'] })).toEqual(['hour', '2024-01-01 00:00', '2024-01-01 01:00'])
})

test('rows past those that set the layout are all shown', async () => {
  const lines = await shown(
    Array.from({ length: 6000 }, (_, at) => [text('k'), number(at)]),
    {
      columns: ['k', 'n'],
    },
  )
  expect(lines).toHaveLength(6001)
  expect(lines.at(-1)).toMatch(/^k {2}5,999 {2}█+\+$/)
})

test("a group's long name is shortened to leave room for its numbers", async () => {
  const lines = await shown([[text(`/${'a'.repeat(50)}.png`), number(1)]], { columns: ['path', 'n'] })
  expect(lines[1]).toBe('/aaaaaaaaaaa…aaaaaaa.png  1  ██████████')
})

test('an emoji sequence is two columns wide, and a combining mark none', async () => {
  const lines = await shown(
    ['👨‍👩‍👧', '🇳🇿', 'e\u0301'].map((key) => [text(key), text('x')]),
    { columns: ['key', 'v'] },
  )
  expect(lines).toEqual(['key  v', '👨‍👩‍👧   x', '🇳🇿   x', 'e\u0301    x'])
})

test.each([
  ['a terminal', true, {}, true],
  ['a terminal with NO_COLOR', true, { NO_COLOR: '1' }, false],
  ['a pipe', false, {}, false],
  ['a pipe with FORCE_COLOR', false, { FORCE_COLOR: '1' }, true],
])('the bold header and coloured bars, on %s', async (_, isTTY, variables, isStyled) => {
  onTestFinished(() => void vi.unstubAllEnvs())
  const env = { TERM: 'xterm', CI: undefined, NO_COLOR: undefined, FORCE_COLOR: undefined, ...variables }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  const { getColorDepth } = WriteStream.prototype
  const [header, row] = await shown(
    [[text('a'), number(1)]],
    { columns: ['k', 'n'] },
    { isTTY, getColorDepth },
  )
  expect([header.includes('\x1b[1mk  n'), row.includes('\x1b[36m█')]).toEqual([isStyled, isStyled])
})
