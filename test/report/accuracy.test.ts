// What the reports of real jobs say, against what those jobs did.

import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { diagnose } from '../../dist/lib/report/diagnosis.js'
import { recordsRead } from '../../dist/lib/report/figures.js'
import { pageOf } from '../../dist/lib/report/page/page.js'
import { jobText, sandbox } from '../support/sandbox.js'

const PATIENTLY = { timeout: 60_000 }
const TWO_WORKERS = ['--workers', '2', '--memory', '512m']
const linesOf = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('')
/** Half of the lines are guest's, and each other key has 20. */
const SKEWED = linesOf(4000, (index) => `${index % 2 ? 'guest' : `user${index % 200}`}\t${index}`)
const BY_KEY = "map(line, emit) { emit(line.split('\\t')[0], 1) }"
const COUNT = 'reduce: (key, ones, emit) => emit(key, [...ones].length)'

/** The words in one section of a status's page. */
function wordsIn(status, id) {
  const [section] = new RegExp(`<section id="${id}".*?</section>`, 's').exec(pageOf(status))
  return section
    .replace(/<[^>]*>/g, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replace(/\s+/g, ' ')
}

async function reportOf(files, args, options = {}) {
  const box = sandbox(files)
  const { stderr } = await box.riffle([...args, ...TWO_WORKERS, '--report', 'r.json'], options)
  return { ...JSON.parse(box.read('r.json')), stderr }
}

test("a query's page gives the query and its output, and no key of the ranking step", async () => {
  const flags = ['--columns', 'k,v', '--top', '3', '--by', 'k', '--where', "k != 'a b'", '--no-quotes']
  const status = await reportOf({ skewed: SKEWED }, [
    'query',
    'skewed',
    ...flags,
    '-o',
    'top',
    '--param',
    'a=b',
  ])
  expect(status.heaviestKeys).toEqual([])
  expect(wordsIn(status, 'keys')).toMatch(/of 101 keys A combiner folded/)
  expect(status.query).toBe(
    String.raw`query --where 'k != '\''a b'\''' --by k --top 3 --columns k,v --no-quotes`,
  )
  expect(wordsIn(status, 'heading')).toMatch(/--by k --top 3.*Input: \S*skewed Output: \S*top /)
})

test.each([
  ['one reducer', []],
  [
    'a comparator',
    [
      '-D',
      'mapreduce.job.output.key.comparator.class=org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator',
      '-D',
      'mapreduce.partition.keycomparator.options=-k1,1r',
    ],
  ],
  ['three reducers', ['-D', 'mapreduce.job.reduces=3']],
])('riffle streaming finds its heavy keys with %s', async (_, generic) => {
  const args = [
    'streaming',
    ...generic,
    '-input',
    'skewed',
    '-output',
    'out',
    '-mapper',
    'cat',
    '-reducer',
    'wc -l',
  ]
  const status = await reportOf({ skewed: SKEWED }, args)
  expect(status.heaviestKeys.map(({ records }) => records)).toEqual([2000, ...Array(9).fill(20)])
  expect(wordsIn(status, 'keys')).toMatch(/of 101 keys 'guest' 2,000 50% 'user\d+' 20 1%/)
})

test("a key's share is that of its own step", async () => {
  const job = `import { chain, defineJob, sum } from 'riffle-mr'
    export default chain(
      defineJob({ ${BY_KEY} }),
      defineJob({ map: ([key], emit) => emit(key.length, 1), combine: sum }),
    )`
  const status = await reportOf({ skewed: SKEWED, 'job.js': job }, ['run', 'job.js', 'skewed'])
  expect(wordsIn(status, 'keys')).toMatch(
    /Step 1 101 keys 'guest' 2,000 50%.*Step 2 3 keys A combiner folded/,
  )
})

test('each reduce attempt has the heaviest of its own keys', async () => {
  const job = jobText(`${BY_KEY}, ${COUNT}, reducers: 2, partition: (key) => Number(key === 'guest')`)
  const status = await reportOf({ skewed: SKEWED, 'job.js': job }, ['run', 'job.js', 'skewed'])
  const reduces = status.attempts.filter(({ phase }) => phase === 'reduce')
  expect(reduces.map(({ input, heaviestKey }) => [input, heaviestKey.records])).toEqual([
    ['Part 1 of 2', 20],
    ['Part 2 of 2', 2000],
  ])
  expect(status.steps).toEqual([{ keys: 101, values: 4000, isCombined: false, hasOwnReducers: true }])
})

test.each([
  ['packed with others', [], 100],
  ['shared in segments', ['--split-size', '64k'], 60_000],
])('a cut file that is %s comes first, and is marked', async (_, flags, lines) => {
  const whole = gzipSync(linesOf(lines, (index) => `line ${index}`))
  const files = { 'in/a': 'a\n', 'in/m.gz': whole.subarray(0, -20), 'in/z.gz': gzipSync('z\n') }
  const status = await reportOf({ ...files, 'job.js': jobText(BY_KEY) }, ['run', 'job.js', 'in', ...flags])
  expect(status).toMatchObject({ state: 'failed', failedFile: 'in/m.gz' })
  expect(status.attempts.some(({ reads }) => reads === 'segment')).toBe(flags.length > 0)
  expect(wordsIn(status, 'files')).toMatch(/Skipped in\/m\.gz The job failed on this file/)
  expect(wordsIn(status, 'files')).not.toMatch(/\b0 bytes|gz[^/]*plain/)
  if (flags.length === 0)
    expect(wordsIn(status, 'files')).toMatch(/in\/a not read 2 bytes in\/z\.gz not read/)
  const redBars = [...pageOf(status).matchAll(/<i class="failed[^"]*" style="[^"]*" title="(.*)/g)]
  expect(new Set(redBars.map(([, title]) => title))).toEqual(new Set(['in/m.gz']))
})

test('the file that lost most records comes first, and the errors say how many more there are', async () => {
  const files = Object.fromEntries(Array.from({ length: 19 }, (_, index) => [`in/a${index}`, '{}\nbad\n']))
  const job = jobText('input: r.ndjson(), map() {}')
  const args = ['run', 'job.js', 'in', '--skip-bad', '50']
  const status = await reportOf({ ...files, 'in/z': 'bad\n'.repeat(31), 'job.js': job }, args)
  expect(wordsIn(status, 'files')).toMatch(/Skipped in\/z plain 124 bytes 0 31 /)
  expect(wordsIn(status, 'errors')).toMatch(/45 more skipped records\. To list them all, use --rejects FILE/)
})

test('a task whose output was lost is shown as repeated, and its records count once', async () => {
  const job = jobText(`${BY_KEY}, reducers: 1, reduce(key, ones, emit) {
    const fs = require('node:fs')
    if (!fs.existsSync('failed')) { fs.writeFileSync('failed', ''); process.kill(process.pid, 'SIGKILL') }
    emit(key, [...ones].length)
  }`)
  const status = await reportOf({ skewed: SKEWED, 'job.js': job }, ['run', 'job.js', 'skewed'])
  expect(wordsIn(status, 'timeline')).toMatch(/1 map task 1 reduce task 1 repeated task 1 failed attempt/)
  expect(wordsIn(status, 'keys')).toContain("'guest' 2,000 50%")
  expect(status.stderr).toContain('Read 4,000 records from 1 file')
  expect(recordsRead({ ...status, state: 'running' })).toBe(4000)
})

test('a failed job has read its records once, however often it tried', async () => {
  const job = jobText("map(line) { if (line.endsWith('\\t3000')) throw new Error('no') }")
  const status = await reportOf({ skewed: SKEWED, 'job.js': job }, ['run', 'job.js', 'skewed'])
  expect(status.attempts.length).toBe(2)
  expect(wordsIn(status, 'figures')).toContain('Records read 3,000 ')
})

test('attempts that read a pipe are marked as such', async () => {
  const status = await reportOf({ 'job.js': jobText(BY_KEY) }, ['run', 'job.js', '-'], { input: SKEWED })
  expect(status.files).toEqual([expect.not.objectContaining({ unread: expect.anything() })])
  const attempts = [{ ...status.attempts[0], startedAt: 0, finishedAt: 9000 }]
  const { advice } = diagnose({ ...status, attempts, startedAt: 0, finishedAt: 9000 })
  expect(advice).toMatch(/^A pipe is read only as fast/)
  expect(advice).not.toContain('--split-size')
})

test.each([
  ['a plain file', 'in', []],
  ['a shared file', 'in.gz', ['--split-size', '32k']],
  ['a file under --state', 'in', ['--state', 'state']],
])('the live page counts the records of %s while a task is at work', async (_, input, flags) => {
  const job = jobText(`async map(line) {
    while (line.endsWith('\\t3990') && !require('node:fs').existsSync('go')) await new Promise((wake) => setTimeout(wake, 20))
  }`)
  const box = sandbox({ in: SKEWED, 'in.gz': gzipSync(SKEWED), 'job.js': job })
  const { child, done } = box.start(['run', 'job.js', input, '--ui', ...flags, ...TWO_WORKERS])
  let stderr = ''
  child.stderr.on('data', (chunk) => {
    stderr += chunk
  })
  await expect.poll(() => stderr, PATIENTLY).toContain('The page ends with the job. To keep it, use --report')
  const current = async () => (await fetch(`${/http:\S+/.exec(stderr)[0]}status.json`)).json()
  await expect
    .poll(async () => wordsIn(await current(), 'figures'), PATIENTLY)
    .toContain('read 3,990 0 of 1 file finished')
  expect((await current()).progress.map).toBeLessThan(1)
  box.write('go', '')
  expect((await done).status).toBe(0)
})
