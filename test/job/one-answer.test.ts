import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { groupsOf, SEEDED, text } from '../support/arbitraries.js'
import { upTo } from '../support/read.js'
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

describe('with more pairs than a buffer holds', () => {
  const COPIES = 6
  const lines = upTo(50_000).map((id) => JSON.stringify({ id, user: `u${Math.imul(id, 0x9e3779b1) >>> 21}` }))
  const withBadLines = lines.flatMap((line, index) => (index % 9973 === 5 ? ['{"id":', line] : line))
  // The reducer's result depends on every value, and on their order.
  const job = jobText(`
    input: r.ndjson(),
    map({ id, user }, emit) {
      for (let copy = 0; copy < ${COPIES}; copy++) emit([user, copy], String(id).padEnd(400))
    },
    reduce(key, values, emit) {
      let digest = 0
      for (const value of values) digest = (31 * digest + Number(value)) % 1000003
      emit(key, digest)
    },`)
  const digests = new Map()
  for (const { id, user } of lines.map((line) => JSON.parse(line)))
    digests.set(user, (31 * (digests.get(user) ?? 0) + id) % 1000003)
  const expected = [...digests.keys()]
    .sort()
    .flatMap((user) => upTo(COPIES).map((copy) => `${user}\t${copy - 1}\t${digests.get(user)}\n`))
    .join('')

  test.each([
    ['in', '--memory 256m'],
    ['in', '--memory 352m --workers 2 --split-size 1m --skip-bad 6'],
    ['in.gz', '--memory 352m --workers 2 --split-size 700k --skip-bad 6'],
    ['-', '--memory 480m --workers 3 --split-size 500k'],
    ['in.gz', '--memory 352m --workers 2 --state state --skip-bad 6'],
  ])('the answer is the same from %s with %s', async (input, options) => {
    const content = `${(options.includes('skip') ? withBadLines : lines).join('\n')}\n`
    const box = sandbox({ 'job.ts': job, in: content, 'in.gz': gzipSync(content) })
    const command = ['run', 'job.ts', input, '--report', 'report.json', '-q', ...options.split(' ')]
    const { stdout, status } = await box.riffle(command, { input: content })
    expect([status, stdout]).toEqual([0, expected])
    const { counters } = box.json('report.json')
    expect(counters.MAP_SKIPPED_RECORDS).toBe(options.includes('skip') ? 6 : 0)
    expect(counters.SPILLED_RECORDS).toBeGreaterThan(COPIES * lines.length * 0.3)
    if (options.includes('split')) expect(counters.TOTAL_LAUNCHED_MAPS).toBeGreaterThan(1)
    if (options.includes('state')) expect((await box.riffle(command)).stdout).toBe(expected)
  })
})
