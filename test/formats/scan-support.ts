// Reads the same bytes through the kernel's scan and through a format's plain parser, and compares the two.

import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { expect } from 'vitest'
import { ColumnBatch, valueOfCell } from '../../dist/lib/formats/columns/column-batch.js'
import { offerOf } from '../../dist/lib/formats/columns/offers.js'
import { NO_CELL } from '../../dist/lib/kernel/constants.js'
import { attempt } from './in-memory.js'
import { edited } from './log-support.js'

/** For a longer search: FUZZ_RUNS=100000 FUZZ_SEED=2. */
export const fuzz = {
  seed: Number(process.env.FUZZ_SEED ?? 1),
  numRuns: Number(process.env.FUZZ_RUNS ?? 400),
}

/** Some lines, and then copies of them with a few pieces put in and characters cut out. */
export function withDamaged(lines, pieces, numRuns = fuzz.numRuns) {
  const position = fc.noBias(fc.nat(9999))
  const edit = fc.tuple(position, fc.constantFrom(0, 0, 1, 1, 2, 3, 7, 999), fc.constantFrom('', ...pieces))
  const damaged = fc.tuple(fc.constantFrom(...lines), fc.array(edit, { minLength: 1, maxLength: 3 }))
  return [
    ...lines,
    ...fc
      .sample(damaged, { seed: fuzz.seed + lines.join().length, numRuns })
      .map(([line, edits]) => edited(line, edits)),
  ]
}

function rowsOf(batch) {
  if (!(batch instanceof ColumnBatch)) return batch.records.map((whole) => ({ whole }))
  const columns = batch.columns()
  return Array.from(batch.rows.subarray(0, batch.count), (row) =>
    columns[0].kind(row) === NO_CELL
      ? { whole: batch.wholeRecord(row) }
      : { cells: batch.scan.columnOf.map((at) => (at ? valueOfCell(columns[at], row) : undefined)) },
  )
}

/** As `attempt`. A record is `{ cells }`, one for each name, or `{ whole }` if the kernel left it to the parser. */
export function readColumns(format, names, content, options) {
  const batchesOf = offerOf(format).columns(names)
  async function* read(source) {
    for await (const batch of batchesOf(source))
      yield { records: rowsOf(batch), place: (at) => batch.place(at), text: (at) => batch.text(at) }
  }
  return attempt({ ...format, read }, content, options)
}

/** Those of some lines that the kernel leaves to the parser, or that are refused. */
export async function slowLines(format, names, content) {
  const { records, texts, rejected, error } = await readColumns(format, names, content)
  if (error) throw error
  return [...texts.filter((_, at) => !records[at].cells), ...rejected.map(({ text }) => text)]
}

/** `views` makes two things that should be equal of a record that was found and the one that was expected. */
export function expectSameReading(found, expected, views = (one, other) => [one, other]) {
  // `expect` is too slow to call for each record.
  const same = (one, other, note) => isDeepStrictEqual(one, other) || expect(one, note).toStrictEqual(other)
  same(found.error, expected.error)
  for (const [at, rejection] of expected.rejected.entries()) same(found.rejected[at], rejection)
  for (const [at, text] of expected.texts.entries()) {
    same([found.texts[at], found.places[at]], [text, expected.places[at]])
    const [one, other] = views(found.records[at], expected.records[at])
    same(one, other, text)
  }
  same([found.records.length, found.rejected.length], [expected.records.length, expected.rejected.length])
}

export const isObject = (value) => value !== null && typeof value === 'object' && !Array.isArray(value)

const memberOf = (value, name) => (isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined)

/** What lies at the end of a path, or else the value at which it cannot go on. */
const reach = (value, path) =>
  path.length > 0 && isObject(value) ? reach(memberOf(value, path[0]), path.slice(1)) : [value, path]

/**
 * Expects both of a format's offers to agree with the reader `plain`, for each list of names.
 * `cellOf` gives the cell that a name should have, and `pathOf` the member that a job would ask for.
 */
export async function expectScansAgree(format, content, nameLists, model = {}) {
  const { plain = format.read, cellOf = memberOf, pathOf = (name) => [name], options } = model
  const expected = await attempt({ ...format, read: plain }, content, options)
  expect(expected.records.length + expected.rejected.length).toBeGreaterThan(0)
  const { partial } = offerOf(format)
  for (const names of nameLists) {
    expectSameReading(await readColumns(format, names, content, options), expected, (found, record) => [
      found,
      found.cells ? { cells: names.map((name) => cellOf(record, name)) } : { whole: record },
    ])
    if (!partial) continue
    const paths = names.map(pathOf)
    expectSameReading(
      await attempt({ ...format, read: partial(paths) }, content, options),
      expected,
      (...two) => two.map((record) => paths.map((path) => reach(record, path))),
    )
  }
}

/** All of some names, none, and each one alone. */
export const choicesOf = (names) => [names, [], ...names.map((name) => [name])]
