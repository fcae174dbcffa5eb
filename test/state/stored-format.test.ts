// Users keep state folders. If these tests fail, a folder that is already out there would be misread:
// raise STATE_VERSION, and the next run records the new version's fixture. Never record an old one again.

import fs from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { expect, test } from 'vitest'
import { approxDistinct, lines, mean, quantiles, queryKit, sum } from '../../dist/lib/index.js'
import { STATE_VERSION } from '../../dist/lib/state/index-file.js'
import { ROOT, sandbox } from '../support/sandbox.js'
import { runInProcess } from './in-process.js'

const INPUT = { 'in/log': 'b 2\na 1\nbad\né 3\na 4\nb 5\na 6' }
const OPTIONS = { splitSize: 16, skipBad: 1, spillCodec: 'none' }

const job = (toValue, rest) => ({
  input: lines(),
  map(line, emit, task) {
    if (line === 'bad') throw new Error('no number')
    if (line === 'a 4') task.output('fours')(line)
    task.count('seen')
    emit([line[0], 1n, new Date(0)], toValue(Number(line[2])))
  },
  ...rest,
})
const JOBS = {
  values: job((n) => ({ n, text: `${n}`, list: [n / 2, null, true] })),
  sums: job((n) => n, { combine: sum }),
  sketches: job((n) => [n, n, n], { combine: queryKit().each(mean, quantiles([0.5]), approxDistinct()) }),
  'map-only': job((n) => n, { reducers: 0 }),
}

/** A state folder as JSON: the lines of its one index, and its data files in base64. */
function saved(folder) {
  const names = fs.readdirSync(folder)
  const read = (name) => fs.readFileSync(join(folder, name))
  const index = read(names.find((name) => name.startsWith('riffle-index-'))).toString()
  const [header, ...rest] = index.split('\n').flatMap((line) => (line ? JSON.parse(line.slice(9)) : []))
  const data = names.filter((name) => name.startsWith('riffle-data-'))
  return {
    header,
    entries: rest.flatMap(({ entry }) => entry ?? []),
    data: Object.fromEntries(data.map((name) => [name, read(name).toString('base64')])),
  }
}

function restore(box, name, { header, entries = [], data = {} }) {
  const index = [header, ...entries.map((entry) => ({ entry }))]
    .map((line) => JSON.stringify(line))
    .map((json) => `${crc32(json).toString(16).padStart(8, '0')} ${json}\n`)
  box.write(`${name}/riffle-index-${'0'.repeat(32)}`, index.join(''))
  for (const [file, bytes] of Object.entries(data)) box.write(`${name}/${file}`, Buffer.from(bytes, 'base64'))
  return box.path(name)
}

/** Entries without what is random, and with each file's content in place of its name. */
function comparable({ entries, data }) {
  const lasting = (key, value) => (key === 'id' ? undefined : key === 'path' ? data[value] : value)
  return JSON.parse(JSON.stringify(entries, lasting))
}

test.each(Object.keys(JOBS))(`version ${STATE_VERSION} of %s is read and written as it was`, async (name) => {
  const box = sandbox(INPUT)
  const before = process.cwd()
  // Entries hold the input's name as it was given.
  process.chdir(box.folder)
  const run = (state) => runInProcess(box, JOBS[name], { ...OPTIONS, input: 'in', state })
  try {
    const fresh = await run(box.path('new'))
    const made = saved(box.path('new'))
    const path = join(ROOT, `test/fixtures/state/v${STATE_VERSION}-${name}.json`)
    if (!fs.existsSync(path)) {
      fs.writeFileSync(path, `${JSON.stringify(made)}\n`)
      expect.fail(`Recorded ${path}. Commit it.`)
    }
    const fixture = JSON.parse(fs.readFileSync(path, 'utf8'))
    // The job's key follows Node's version and Riffle's build.
    const header = { ...fixture.header, jobKey: made.header.jobKey }

    expect(await run(restore(box, 'old', { ...fixture, header }))).toEqual({
      mapped: 0,
      reused: fresh.mapped,
      answer: fresh.answer,
    })
    await run(restore(box, 'same-secret', { header }))
    expect(comparable(saved(box.path('same-secret')))).toEqual(comparable(fixture))
  } finally {
    process.chdir(before)
  }
})

test.each(Object.keys(JOBS))(
  'version 1 of %s, which knew no reads, is mapped again and replaced',
  async (name) => {
    const box = sandbox(INPUT)
    const run = (state) => runInProcess(box, JOBS[name], { ...OPTIONS, state })
    const fresh = await run(box.path('new'))
    const fixture = JSON.parse(fs.readFileSync(join(ROOT, `test/fixtures/state/v1-${name}.json`), 'utf8'))
    const header = { ...fixture.header, jobKey: saved(box.path('new')).header.jobKey }
    expect(await run(restore(box, 'old', { ...fixture, header }))).toEqual(fresh)
    expect(box.list('old')).toHaveLength(box.list('new').length)
  },
)
