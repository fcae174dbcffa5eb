import { Writable } from 'node:stream'
import { WriteStream } from 'node:tty'
import { stripVTControlCharacters } from 'node:util'
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { TerminalReport } from '../../dist/lib/report/terminal.js'
import { account, packed, statusOf } from './statuses.js'

const CLEAR = '\r\x1b[K'
const SUMMARY = 'Read 10 records from 1 file (1 KiB), wrote 0, in 1.5 s.\n'

beforeEach(() => {
  vi.useFakeTimers()
  vi.stubEnv('TERM', 'xterm').stubEnv('NO_COLOR', undefined).stubEnv('CI', undefined)
})
afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

/** A report whose stderr and stdout reach one screen. */
function follow(terminal, changes = {}) {
  const screen = []
  const write = (text) => screen.push(text)
  const status = statusOf(packed(2, 1500), { files: [account('a.log')], ...changes })
  const job = { status, progress: { map: 0.5, reduce: 0, step: 1, steps: 1 } }
  const stdout = { write }
  const { getColorDepth } = WriteStream.prototype
  const stderr = Object.assign(new Writable(), { write, getColorDepth }, terminal)
  return { job, screen, stdout, report: new TerminalReport(job, stderr, stdout) }
}

test('without a terminal, a plain line is written at intervals, if the progress has changed', () => {
  const { job, screen, report } = follow({})
  vi.advanceTimersByTime(10_000)
  job.progress = { map: 1, reduce: 0.999, step: 2, steps: 3 }
  vi.advanceTimersByTime(200)
  report.finish()
  expect(screen).toEqual(['map 50% reduce 0%\n', 'step 2/3 map 100% reduce 99%\n', SUMMARY])
})

test.each([200, 80, 50, 30, 10])('the bars fit %i columns, and are cleared for the summary', (columns) => {
  const { screen, report } = follow({ isTTY: true, columns })
  vi.advanceTimersByTime(200)
  report.finish()
  const line = stripVTControlCharacters(screen[0]).replaceAll('\r', '')
  expect(line).toMatch(columns >= 50 ? /^map ━+─+ {2}50% {2}reduce ─+ {3}0% {2}0\.2 s$/ : /^map 50%/)
  expect(line.length).toBeLessThan(columns)
  expect(screen.slice(1)).toEqual([CLEAR, SUMMARY])
})

test('NO_COLOR leaves the bars without colour', () => {
  const { screen } = follow({ isTTY: true })
  vi.advanceTimersByTime(200)
  vi.stubEnv('NO_COLOR', '1')
  vi.advanceTimersByTime(200)
  expect(screen.map((line) => line.replace(CLEAR, '').includes('\x1b'))).toEqual([true, false])
})

test('the bars stop when results are written', () => {
  const { screen, stdout, report } = follow({ isTTY: true })
  vi.advanceTimersByTime(200)
  stdout.write('a\t1\n')
  vi.advanceTimersByTime(1000)
  report.finish()
  expect(screen.slice(1)).toEqual([CLEAR, 'a\t1\n', SUMMARY])
})

test('a quiet job still gives its tracking URL and its losses, as text', () => {
  const { job, screen, report } = follow(
    { isTTY: true },
    {
      settings: { quiet: true },
      counters: { MAP_SKIPPED_RECORDS: 1 },
      rejections: [{ file: '\x1b[2J.log', line: 7, reason: 'not JSON' }],
    },
  )
  job.trackingUrl = 'http://127.0.0.1:1/secret/'
  vi.advanceTimersByTime(3000)
  report.finish()
  expect(screen).toEqual([
    'Tracking URL: http://127.0.0.1:1/secret/\n',
    'Skipped 1 bad record. To list them all, use --rejects FILE.\n',
    '  \\x1b[2J.log:7: not JSON\n',
  ])
})
