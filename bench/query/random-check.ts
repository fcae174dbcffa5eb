// Checks that Riffle answers random queries as DuckDB does. Nothing is timed.
import { spawnSync } from 'node:child_process'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { seededRandom } from '../data/lines.js'
import { RIFFLE } from '../entrants.js'
import { cachePath } from '../paths.js'
import { connect, literal } from '../peers/duckdb-api.js'
import type { RandomCheck } from '../results.js'
import { randomQuery } from './random-queries.js'
import { randomTable } from './random-tables.js'

/** What `--workloads` calls this check. */
export const RANDOM_QUERIES = 'random-queries'

const SEED = 20270102
const QUERIES_AT_SCALE_1 = 48
const FEWEST_QUERIES = 8
const ROUNDING = 1e-9

/** `12.50` and `12.5` are one answer. Compared as text, so that no digit of a long sum is lost. */
const withoutTrailingZeros = (cell: string) => (/^-?\d+\.\d+$/.test(cell) ? cell.replace(/\.?0+$/, '') : cell)

function isSameCell(ours: string, theirs: string, isRounded: boolean): boolean {
  if (isRounded && ours !== '' && theirs !== '') return Math.abs(Number(ours) - Number(theirs)) <= ROUNDING
  return withoutTrailingZeros(ours) === withoutTrailingZeros(theirs)
}

/** The first row in which two answers differ, in words. */
export function differenceOf(ours: string[][], theirs: string[][], isRounded: boolean[]): string | undefined {
  for (let index = 0; index < Math.max(ours.length, theirs.length); index++) {
    const [a = [], b = []] = [ours[index], theirs[index]]
    if (a.length !== b.length || !a.every((cell, at) => isSameCell(cell, b[at], isRounded[at])))
      return `row ${index + 1} is ${JSON.stringify(a)}, but DuckDB's is ${JSON.stringify(b)}`
  }
  return undefined
}

/** The tables stay in the cache, so that a problem's command can be run again. */
export async function checkRandomQueries(scale: number): Promise<RandomCheck> {
  const count = Math.max(FEWEST_QUERIES, Math.round(scale * QUERIES_AT_SCALE_1))
  const folder = cachePath('random-tables')
  mkdirSync(folder, { recursive: true })
  const duckdb = await connect()
  const problems: string[] = []
  for (let index = 0; index < count; index++) {
    const random = seededRandom(SEED + index)
    const format = index % 2 ? 'ndjson' : 'csv'
    const path = join(folder, `${index}.${format}`)
    const table = randomTable(random, format, literal(path))
    writeFileSync(path, table.text)
    const { args, sql, isRounded } = randomQuery(random)

    const rows = (await duckdb.runAndReadAll(sql(table.from))).getRows()
    const theirs = rows.map((row) => row.map((cell) => String(cell ?? '')))
    const query = ['query', path, ...args, '--split-size', random.pick(['16k', '64m'])]
    const [node, riffle] = RIFFLE
    const { status, stdout, stderr } = spawnSync(node, [riffle, ...query, '--quiet'], { encoding: 'utf8' })
    const lines = stdout.split('\n').slice(0, -1)
    const ours = lines.map((line) => line.split('\t'))
    const problem = status === 0 ? differenceOf(ours, theirs, isRounded) : `it failed: ${stderr.trim()}`
    const command = query.map((arg) => (/^[\w./-]+$/.test(arg) ? arg : `'${arg}'`)).join(' ')
    if (problem) problems.push(`\`riffle ${command}\`: ${problem}`)
  }
  return { count, problems }
}
