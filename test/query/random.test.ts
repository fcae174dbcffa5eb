// Random queries over random tables equal the reference interpreter. For a longer search: FUZZ_RUNS=5000 FUZZ_SEED=2.

import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { BULK_BATCH_BYTES } from '../../dist/lib/input/byte-batches.js'
import { formatOf } from '../../dist/lib/query/formats.js'
import { planOf } from '../../dist/lib/query/plan/query.js'
import { sandbox } from '../support/sandbox.js'
import { optionsOf, runPlan, tsv } from './in-process.js'
import { queryAbout, questionOf } from './random-queries.js'
import { FORMATS, tableIn } from './random-tables.js'
import { referenceAnswer } from './reference.js'

const seed = Number(process.env.FUZZ_SEED ?? 1)
const numRuns = Number(process.env.FUZZ_RUNS ?? 80)

const ESCAPES = { '\t': '\\t', '\n': '\\n', '\\': '\\\\' }
const escaped = (cell) => cell.replace(/[\t\n\\]/g, (char) => ESCAPES[char])

async function expectReferenceAnswer(box, format, table, query, splitSizes) {
  const question = questionOf(query)
  const plan = planOf(optionsOf(question), formatOf({ format }), [])
  const { rows, bad } = referenceAnswer(query, table)
  // Such a query need not read every record.
  const mayStop = query.select && query.sort.length === 0 && query.limit !== undefined
  box.write('in', table.text)
  for (const splitSize of splitSizes) {
    const { text, counters } = await runPlan(box, plan, { splitSize, skipBad: 1e6 })
    const note = `${JSON.stringify(question)} in splits of ${splitSize}:\n${table.text.replace(/x{99,}/g, 'x…').slice(0, 9999)}`
    expect(text, note).toBe(tsv(rows.map((row) => row.map(escaped))))
    if (!mayStop) expect(counters.MAP_SKIPPED_RECORDS ?? 0, note).toBe(bad)
  }
}

describe.each(FORMATS)('%s', (format) => {
  test('whole, and in splits', { timeout: 600 * numRuns }, async () => {
    const box = sandbox()
    const property = fc.asyncProperty(
      tableIn(format),
      queryAbout(format),
      fc.integer({ min: 2, max: 7 }),
      (table, query, splits) =>
        expectReferenceAnswer(box, format, table, query, [1 << 24, Math.ceil(table.text.length / splits)]),
    )
    await fc.assert(property, { seed, numRuns })
  })

  test('in many batches', { timeout: 600 * numRuns }, async () => {
    const box = sandbox()
    const tables = fc.sample(
      tableIn(format).filter(({ text }) => text.length < 10_000),
      { seed, numRuns: 300 },
    )
    const table = {
      ...tables[0],
      text: tables
        .map(({ text }, at) => (format === 'csv' && at > 0 ? text.slice(text.indexOf('\n') + 1) : text))
        .join(''),
      records: tables.flatMap(({ records }) => records),
    }
    expect(table.text.length).toBeGreaterThan(BULK_BATCH_BYTES)
    for (const query of fc.sample(queryAbout(format), { seed, numRuns: Math.ceil(numRuns / 20) }))
      await expectReferenceAnswer(box, format, table, query, [1 << 24])
  })

  test('at every split size', async () => {
    const isSmall = ({ records, text }) => records.length === 2 && text.length < 130
    const [table] = fc.sample(tableIn(format, 2).filter(isSmall), { seed, numRuns: 1 })
    const query = { by: ['k'], agg: [['count'], ['sum', 'n'], ['median', 'm'], ['max', 't']], sort: [] }
    const sizes = Array.from(table.text, (_, at) => at + 1)
    await expectReferenceAnswer(sandbox(), format, table, query, sizes)
  })
})
