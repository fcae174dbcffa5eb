import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { groupsOf, SEEDED, text } from '../support/arbitraries.js'
import { jobText, sandbox } from '../support/sandbox.js'

const JOB = jobText(`
  input: r.ndjson(),
  map({ word, size }, emit) {
    emit(word, size)
    emit([size % 3, word.length], word)
    emit(BigInt(size % 2), new Map([[word, size]]))
  },
  reduce: (key, values, emit) => emit(key, [...values]),`)

const pairsOf = ({ word, size }) => [
  [word, size],
  [[size % 3, word.length], word],
  [BigInt(size % 2), new Map([[word, size]])],
]

test('the answer does not depend on workers, splits, reducers, merge width or compression', async () => {
  const records = fc.array(fc.record({ word: text, size: fc.nat() }), { minLength: 10, maxLength: 40 })
  const settings = fc.record({
    workers: fc.integer({ min: 1, max: 3 }),
    splitSize: fc.integer({ min: 20, max: 300 }),
    reducers: fc.integer({ min: 1, max: 5 }),
    mergeWidth: fc.integer({ min: 2, max: 5 }),
    spillCodec: fc.constantFrom('lz4', 'none', 'gzip'),
    encryptSpills: fc.boolean(),
  })
  const asText = (some) => some.map((record) => JSON.stringify(record)).join('\n')
  await fc.assert(
    fc.asyncProperty(records, records, settings, async (first, second, options) => {
      const box = sandbox({ 'job.ts': JOB, 'in/a.gz': gzipSync(asText(first)), 'in/b': asText(second) })
      const job = new Job(box.path('job.ts'), { input: box.path('in'), tmp: box.tmp, ...options })
      expect(await job.results().toArray()).toStrictEqual(groupsOf([...first, ...second].flatMap(pairsOf)))
      expect(job.counters.MAP_INPUT_RECORDS).toBe(first.length + second.length)
    }),
    { ...SEEDED, numRuns: 6 },
  )
})
