// Queries compiled and run with no child process, so that a test can afford thousands.

import * as riffle from '../../dist/lib/index.js'
import { settingsOf } from '../../dist/lib/job/settings-of.js'
import { jobSource } from '../../dist/lib/query/code/job-source.js'
import { compileQuery } from '../../dist/lib/query/compile.js'
import { Preview } from '../../dist/lib/query/preview.js'
import { runInProcess } from '../state/in-process.js'
import { sandbox } from '../support/sandbox.js'

export const linesOf = (lines) => lines.map((line) => `${line}\n`).join('')
export const tsv = (rows) => linesOf(rows.map((row) => row.join('\t')))
export const ndjson = (records) => linesOf(records.map((record) => JSON.stringify(record)))

const LISTS = ['unnest', 'lookup', 'where', 'select', 'by', 'agg', 'having', 'per', 'sort']

/** Options as the command line gives them. In a test, one that may be repeated need not be in an array. */
export function optionsOf(question) {
  const given = Object.entries(question).filter(([, value]) => value !== undefined)
  return Object.fromEntries(
    given.map(([name, value]) => [name, LISTS.includes(name) ? [value].flat() : value]),
  )
}

/** The plan of a question about the sandbox's `in`. */
export async function planIn(box, question) {
  const preview = await Preview.of(settingsOf({ input: box.path('in') }))
  return compileQuery(optionsOf(question), preview, () => {})
}

/** Runs a job file's text on the sandbox's `in`, with a buffer of 1 MiB. */
async function runSource(box, code, settings = {}) {
  const body = code
    .replace(/^import (.*) from 'riffle-mr'/, 'const $1 = riffle')
    .replace('export default', 'return')
  const definition = new Function('riffle', `'use strict'; ${body}`)(riffle)
  const counters = {}
  const onCounters = (final) => Object.assign(counters, final)
  const { answer } = await runInProcess(box, definition, { code, onCounters, reducers: 1, ...settings })
  return { text: Buffer.from(answer.outputs.part ?? '', 'latin1').toString(), counters }
}

export const runPlan = (box, plan, settings = {}) => runSource(box, jobSource(plan), settings)

/** The output of a question about one file. */
export async function answer(content, question, settings = {}) {
  const box = sandbox({ in: content })
  return (await runPlan(box, await planIn(box, question), settings)).text
}
