import { describe, expect, test } from 'vitest'
import { sandbox } from '../support/sandbox.js'
import { answer, ndjson, planIn } from './in-process.js'

const HITS = ndjson([
  { ts: '2024-03-01T10:00:00Z', epoch: 1709287200, clock: '10:00', ip: 'a', took: '900ms', bytes: 5 },
  { ts: '2024-03-01T15:00:00Z', epoch: 1709305200, clock: '15:00', ip: 'b', took: '1.5s', bytes: 7 },
])

test.each([
  [
    { by: 'ip', agg: 'min(ts) as since', having: 'since > "14:00"' },
    '"14:00" is neither. Write a time in full',
  ],
  [{ by: 'ip', having: '"noon" < max(ts)' }, '"noon" is neither'],
  [{ by: 'ip', having: 'last(ts) > "14:00"' }, 'has a date, but is compared with "14:00"'],
  [{ where: 'ts > "14:00"' }, 'has a date, but is compared with "14:00"'],
  [{ where: 'epoch > "1h"' }, 'has a date, but is compared with "1h"'],
  [{ where: '"yesterday" < ts' }, 'has a date, but is compared with "yesterday"'],
  [{ where: 'took > 500' }, 'write duration(took).'],
  [{ where: 'took > "1.2s"' }, 'Write duration(took) and duration("1.2s").'],
  [{ agg: 'sum(took)' }, 'write duration(took).'],
  [{ where: 'duration(took) > "1s"' }, 'write duration("1s").'],
  [{ where: 'duration(took) > 1s' }, 'as in duration("1s")'],
  [{ by: 'ip', having: 'count() = 3' }, 'To compare, write ==.'],
  [{ by: 'ip', agg: 'count() as n', where: 'n > 1' }, 'only --having and --sort can use.'],
  [{ select: 'bytes * 8 as bits', where: 'bits > 1' }, 'Elsewhere, write bytes * 8.'],
])('%j says what to write', (question, advice) => expect(answer(HITS, question)).rejects.toThrow(advice))

test.each([
  [{ where: 'clock > "14:00"', select: 'ip' }, 'b\n'],
  [{ where: 'ts > "2024-03-01 14:00"', select: 'ip' }, 'b\n'],
  [{ by: 'ip', having: 'last(clock) > "14:00"' }, 'b\t1\n'],
  [{ by: 'ip', having: 'max(String(took)) > "8"' }, 'a\t1\n'],
])('%j is answered', async (question, rows) => expect(await answer(HITS, question)).toBe(rows))

test("a table's field needs the table's name", async () => {
  const box = sandbox({ in: HITS, 'teams.csv': 'address,Team Name,size\na,red,1\n' })
  const lookup = `${box.path('teams.csv')} as team on ip == team.address`
  await expect(planIn(box, { lookup, by: 'team_name' })).rejects.toThrow('write team.team_name.')
})

describe('--regex keeps the time that opens a line', () => {
  const LOG = '2024-03-01 11:30:00 user 2 in\n2024-03-01 11:00:00 up\n2024-03-01 10:00:00 user 1 in\n'
  const matching = { regex: 'user (?<id>\\d+)', onlyMatching: true }

  test.each([
    [{ agg: 'first(id), last(id)' }, '1\t2\n'],
    [{ since: '2024-03-01 11:00', select: 'id' }, '2\n'],
    [{ select: 'time, id', sort: 'time', limit: '1' }, '2024-03-01T10:00:00.000Z\t1\n'],
    [{ to: 'csv' }, 'id\n2\n1\n'],
    [{ regex: 'user (?<time>\\d+)', select: 'time' }, '2\n1\n'],
  ])('%j', async (question, rows) => expect(await answer(LOG, { ...matching, ...question })).toBe(rows))

  test.each([{ by: 'time' }, { since: '7d' }])('%j is refused if no line has one', (question) =>
    expect(answer('user 1\n', { ...matching, ...question })).rejects.toThrow('No record has a field "time"'),
  )
})

test('a number that could be read in two ways is not offered for skipping', async () => {
  const { stderr } = await sandbox({ in: 'a;v\nx;1.500\n' }).start(['query', 'in', '--agg', 'sum(v)']).done
  expect(stderr).toContain('--decimal')
  expect(stderr).not.toContain('--skip-bad')
})
