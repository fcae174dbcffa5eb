import { expect, test } from 'vitest'
import { ReadLogs } from '../../dist/lib/state/read-logs.js'

const fact = (name) => ['variable', name, 'digest']

test('an entry holds only if its part of the log is whole and still true', async () => {
  const logs = new ReadLogs()
  logs.add({ log: 'torn', from: 0, facts: [fact('a')] })
  logs.add({ log: 'torn', from: 2, facts: [fact('b')] })
  logs.add({ log: 'changed', from: 0, facts: [fact('a')] })
  logs.add({ log: 'changed', from: 0, facts: ['a', 'b', 'stale', 'c'].map(fact) })
  const holds = await logs.verify(async (facts) => facts.map(([, name]) => name !== 'stale'))
  const holding = (log) => [1, 2, 3, 4].filter((count) => holds({ reads: { log, count } }))
  expect(['torn', 'changed', 'lost'].map(holding)).toEqual([[1], [1, 2], []])
})
