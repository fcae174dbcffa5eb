import { expect, test } from 'vitest'
import { checkJob } from '../../dist/lib/check/check.js'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { upTo } from '../support/read.js'
import { example, jobText, sandbox } from '../support/sandbox.js'

const input = upTo(60)
  .map((number) => `${'abc'[number % 3]} ${number * number}`)
  .join('\n')
const PAIRS = 'map(line, emit) { const [key, text] = line.split(" "); emit(key, Number(text)) },'

async function check(source) {
  const box = sandbox({ 'job.ts': source, input })
  const { status, stdout, stderr } = await box.riffle(['check', 'job.ts', 'input'])
  expect([stderr, box.litter()]).toEqual(['', []])
  return { status, stdout }
}

test('an average is caught as a combiner, with three values', async () => {
  const { status, stdout } = await check(jobText(`${PAIRS} combine: (a, b) => (a + b) / 2`))
  expect(status).toBe(1)
  expect(stdout).toMatch(
    /not associative.*'a':\n {2}\(\d+, \d+\) with \(\d+\) gives [\d.]+\n {2}\(\d+\) with \(\d+, \d+\)/,
  )
})

test.each([
  [
    'a module variable',
    jobText('map(line, emit) { emit(line, previous); previous = line }', 'let previous'),
    /split\. With 2 records:\n {2}input:\d+: /,
  ],
  [
    'task.state',
    jobText(
      'setup: () => new Set(), map(line, emit, { state }) { if (!state.has(line[0])) emit(line[0]); state.add(line[0]) }',
    ),
    /carries state from record/,
  ],
  [
    'random numbers',
    jobText('map: (line, emit) => emit(line, Math.random())'),
    /two different outputs\. With 1 record:/,
  ],
  [
    "a later step's reducer",
    `import { chain } from 'riffle-mr'\nlet rank = 0\nexport default chain({ ${PAIRS} }, { map: ([k, v], emit) => emit(v, k), reduce: (k, _, emit) => emit(k, ++rank) })`,
    /^Step 2: .*number of reducers/,
  ],
])('state in %s is caught', async (_name, source, message) => {
  expect(await check(source)).toEqual({ status: 1, stdout: expect.stringMatching(message) })
})

test('a deterministic job passes, although it adds fractions, logs, and holds sums until cleanup', async () => {
  const source = jobText(`
    setup: () => new Map(),
    map(line, _emit, { state, file }) {
      console.log(file.length)
      state.set(line[0], (state.get(line[0]) ?? 0) + line.length / 10)
    },
    cleanup: ({ state }, emit) => state.forEach((total, key) => emit(key, total)),
    combine: (a, b) => a + b,`)
  expect(await check(source)).toEqual({
    status: 0,
    stdout: 'No difference found in a sample of 60 records.\n',
  })
})

test('a sample is no larger than asked, and a chain is followed to its end', async () => {
  const box = sandbox({ input })
  const settings = settingsOf({ input: box.path('input'), tmp: box.tmp })
  expect(await checkJob(example('top-words.ts'), settings, 10)).toEqual({ records: 10 })
})
