import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test, vi } from 'vitest'
import { runRace, schedule } from '../../bench/race.js'

// Flushing waits for every other program's writes too, and no time is looked at here.
vi.mock('../../bench/measure.js', async (original) => ({ ...(await original()), flushDisk() {} }))

const home = mkdtempSync(join(tmpdir(), 'riffle-race-'))
afterAll(() => rmSync(home, { recursive: true }))

const printing = (label, text, traits = {}) => ({
  id: label,
  label,
  output: 'stdout',
  command: () => ['printf', text],
  ...traits,
})
const failing = (label, traits = {}) => printing(label, '', { command: () => ['false'], ...traits })
const peer = (text, traits = {}) => printing('Peer', text, { isPeer: true, ...traits })
const unsorted = { sorts: () => false }

function race(entrants, oracle = printing('Oracle', 'a\nb\n', { isPeer: true })) {
  const context = { folder: join(home, 'trial'), log() {} }
  return runRace({ name: 'w', entrants, oracle }, { runs: 2, slowRuns: 1 }, context)
}

test('equal outputs are no problem, and a slow peer runs less often', async () => {
  const { problems, entries } = await race([printing('Riffle', 'a\nb\n'), peer('a\nb\n', { isSlow: true })])
  expect(problems).toEqual([])
  expect(entries.map(({ samples }) => samples.length)).toEqual([2, 1])
})

test('order counts, except for a peer that does not sort', async () => {
  const riffle = printing('Riffle', 'a\nb\n')
  expect((await race([riffle, peer('b\na\n')])).problems).toEqual([expect.stringMatching(/Riffle.*differs/)])
  expect((await race([riffle, peer('b\na\n', unsorted)])).problems).toEqual([])
})

test.each(['b\n', 'b\nc\n', 'b\na\na\na\n', 'b\na'])('in any order, %j is not a and b', async (text) => {
  const { problems } = await race([printing('Riffle', 'a\nb\n'), peer(text, unsorted)])
  expect(problems).toEqual([expect.stringContaining('differs')])
})

test('with no peer, or only one that does not sort, the oracle checks the output', async () => {
  const expected = [expect.stringMatching(/Riffle.*differs.*Oracle/)]
  expect((await race([printing('Riffle', 'a\n')])).problems).toEqual(expected)
  expect((await race([printing('Riffle', 'b\na\n'), peer('a\nb\n', unsorted)])).problems).toEqual(expected)
})

test('an output that nothing could check is a problem', async () => {
  const { problems } = await race([printing('Riffle', 'a\n')], failing('Oracle', { isPeer: true }))
  expect(problems).toEqual([expect.stringContaining('no peer')])
})

test("Riffle's failure is a problem, and a failed or missing peer is only recorded", async () => {
  const absent = peer('', { missing: 'install it' })
  const { problems, entries } = await race([failing('Riffle'), failing('Peer', { isPeer: true }), absent])
  expect(problems).toEqual([expect.stringContaining('Riffle failed with exit status 1')])
  expect(entries[1].error).toContain('exit status 1')
  expect(entries[2]).toMatchObject({ missing: 'install it', samples: [] })
})

test('runs are interleaved, with a single run in the middle', () => {
  const runs = { a: 3, b: 3, slow: 1 }
  expect(schedule(Object.keys(runs), (name) => runs[name]).join(' ')).toBe('a b a b slow a b')
})
