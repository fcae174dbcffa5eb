import { expect, test } from 'vitest'
import { formatOption, message, option, spell } from '../../dist/lib/base/message.js'
import { Job } from '../../dist/lib/index.js'
import { jobText, sandbox } from '../support/sandbox.js'

test.each([
  [option('maxRecord'), '{ maxRecord }', '--max-record', '--max-record'],
  [option('runner', 'yarn'), "{ runner: 'yarn' }", '--runner yarn', '--runner yarn'],
  [formatOption('skipLines', 0), '{ skipLines: 0 }', '{ skipLines: 0 }', '--skip-lines 0'],
  [formatOption('separator', ';'), "{ separator: ';' }", "{ separator: ';' }", "--separator ';'"],
  [formatOption('quotes', false), '{ quotes: false }', '{ quotes: false }', '--no-quotes'],
  [formatOption('padRows', true), '{ padRows: true }', '{ padRows: true }', '--pad-rows'],
])('%j is spelled for a program, a command and a query', (named, ...spellings) => {
  const parts = JSON.parse(JSON.stringify(message`${2} ${message`use ${named}`}.`))
  const spelled = ['api', 'command', 'query'].map((audience) => spell(parts, audience))
  expect(spelled).toEqual(spellings.map((spelling) => `2 use ${spelling}.`))
})

test("a worker's error reaches a program with its options as data, and a command with flags", async () => {
  const job = jobText('input: r.csv(), map() {}')
  const box = sandbox({ 'job.ts': job, 'in.csv': 'a,b\n1,2\n--salvage { quotes: false }\n' })
  const error = await new Job(box.path('job.ts'), { input: box.path('in.csv') })
    .waitForCompletion()
    .catch((thrown) => thrown)
  expect(error.parts.flatMap((part) => part.option ?? [])).toEqual(['padRows', 'skipBad'])

  // The record looks like advice, and must be quoted as it is.
  const advice = (padRows, skipBad) =>
    `pass ${padRows}.\n  --salvage { quotes: false }\nTo pass over such records, use ${skipBad}.`
  expect(error.message).toContain(advice('{ padRows: true }', '{ skipBad }'))
  const run = await box.riffle(['run', 'job.ts', 'in.csv'])
  expect(run.stderr).toContain(advice('{ padRows: true }', '--skip-bad N'))
  const query = await box.riffle(['query', 'in.csv', '--format', 'csv', '--select', 'a'])
  expect(query.stderr).toContain(advice('--pad-rows', '--skip-bad N'))
  const skipping = await box.riffle([
    'query',
    'in.csv',
    '--format',
    'csv',
    '--select',
    'a',
    '--skip-bad',
    '1',
  ])
  expect(skipping.stderr).toContain('pass --pad-rows')
})

test("job code's own read() is advised in the API's terms, even under the command", async () => {
  const setup = "async setup() { await r.read('table', r.ndjson()).toArray() }, map() {}"
  const box = sandbox({ 'job.ts': jobText(setup), in: '1\n', table: 'x\n' })
  expect((await box.riffle(['run', 'job.ts', 'in'])).stderr).toContain('use { skipBad }.')
})

test("a query's error names flags, and no line of its generated job", async () => {
  const box = sandbox({ 'in.csv': 'id;n\n1;1,234\n' })
  const ambiguous = await box.riffle(['query', 'in.csv', '--agg', 'sum(n)'])
  expect(ambiguous.stderr).toContain("Pass --decimal '.' or --decimal ','")
  const thrown = await box.riffle(['query', 'in.csv', '--select', 'id.missing()'])
  expect(thrown.stderr).toContain('is not a function\nThe record: ')
})

test('job code can add to the message of an error that it catches', async () => {
  const setup = `async setup() {
    await r.read('table', r.ndjson()).toArray().catch((error) => {
      error.message = 'In the price table: ' + error.message
      throw error
    })
  }, map() {}`
  const box = sandbox({ 'job.ts': jobText(setup), in: '1\n', table: 'x\n' })
  expect((await box.riffle(['run', 'job.ts', 'in'])).stderr).toContain(
    'In the price table: table:1: bad record',
  )
})
