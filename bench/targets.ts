// Riffle's speed targets, judged from the medians of a run. A figure is NaN when something it needs was
// not run, failed, or came from a race whose outputs differed; its target is then "not measured".
import { GROWING_QUERIES, halfOf } from './query/growth.js'
import type { QuestionName } from './query/questions.js'
import { formatMebibytes, formatRatio } from './report/text.js'
import { findEntry, findRace, type Metric, type Results, statsOf } from './results.js'
import { type SuiteName, tenthOf } from './suites.js'
import { REFERENCE_WORKLOADS } from './workloads.js'

const WORKLOADS = Object.keys(REFERENCE_WORKLOADS)
const SHAPES = ['long-prefix', 'distinct-keys', 'presorted']

/** The questions that are judged against Riffle's own time for `json-sum`, which reads as many bytes. */
const LEVEL_COUNTS = {
  'app-levels': 'Count by level of log4j lines',
  'cri-levels': 'Count by level of a CRI log',
  'docker-levels': "Count by level of Docker's json-file",
}

/** Each other question in words, and the most that Riffle's time may be as a share of DuckDB's. */
const QUERY_TARGETS: Record<
  Exclude<QuestionName, keyof typeof LEVEL_COUNTS>,
  [measure: string, most: number]
> = {
  'logs-gz': ['Query on access logs in .gz', 0.9],
  'logs-plain': ['Query on plain access logs', 0.6],
  'logs-top': ['Filter and top 20 of access logs', 0.7],
  'json-sum': ['NDJSON summed by user', 0.85],
  'json-hours': ['NDJSON by the hour', 1],
  'json-p95': ['p95 and distinct of NDJSON', 1],
  'json-search': ['Text search in NDJSON', 1],
  'csv-sum': ['Exact sums of CSV', 1],
  words: ['Word count by `--unnest`', 0.8],
  'job-logs': ['A plain job on `accessLog()`', 1.15],
  'job-json': ['A plain job on `ndjson()`', 1.25],
  'small-log': ['Query on 2,000 lines', 1],
  'json-wide': ['Wide NDJSON summed by user', 0.85],
  'logs-custom': ['Query on a custom `log_format`', 0.6],
  'csv-wide': ['Exact sums of wide CSV', 1],
}

interface Target {
  text: string
  format(figure: number): string
  isMet(figure: number): boolean
}

export interface TargetResult {
  measure: string
  target: string
  measured: string
  verdict: 'met' | 'missed' | 'not measured'
}

const onRatio = (text: string, isMet: Target['isMet']): Target => ({ text, format: formatRatio, isMet })
const speedUpOf = (least: number) => onRatio(`at least ${least}× as fast`, (ratio) => ratio >= least)
const timeWithin = (most: number) => onRatio(`at most ${most}× the time`, (ratio) => ratio <= most)

const QUICK_START: Target = {
  text: 'at most 250 ms more',
  format: (seconds) => `${Math.round(seconds * 1000)} ms`,
  isMet: (seconds) => seconds <= 0.25,
}

function memoryWithin(limit: number): Target {
  const format = (bytes: number) => `${formatMebibytes(bytes)} MiB`
  return { text: `within ${format(limit)}`, format, isMet: (bytes) => bytes <= limit }
}

const geometricMean = (values: number[]) =>
  values.reduce((product, value) => product * value) ** (1 / values.length)

const each = (names: string[], figureOf: (name: string) => number) =>
  Object.fromEntries(names.map((name) => [name, figureOf(name)]))

/** `figures` is one number, or one for each workload. */
function judge(measure: string, target: Target, figures: number | Record<string, number>): TargetResult {
  const named = Object.entries(typeof figures === 'number' ? { '': figures } : figures)
  const known = named.filter(([, figure]) => !Number.isNaN(figure))
  const isMissed = known.some(([, figure]) => !target.isMet(figure))
  return {
    measure,
    target: target.text,
    measured: known.map(([name, figure]) => `${name} ${target.format(figure)}`.trim()).join(', '),
    verdict: isMissed ? 'missed' : known.length === named.length ? 'met' : 'not measured',
  }
}

export function judgeTargets(results: Results): TargetResult[] {
  function stats(suite: SuiteName, name: string, id: string, metric?: Metric) {
    const race = findRace(results, suite, name)
    return race?.problems.length === 0 ? statsOf(findEntry(race, id), metric) : undefined
  }
  const seconds = (suite: SuiteName, name: string, id: string) => stats(suite, name, id)?.median ?? Number.NaN
  const ratiosIn = (suite: SuiteName) => (name: string, id: string, baseId: string) =>
    seconds(suite, name, id) / seconds(suite, name, baseId)
  const [reference, query, scaling] = [ratiosIn('reference'), ratiosIn('query'), ratiosIn('scaling')]

  const speedUps = (peer: string) => each(WORKLOADS, (name) => reference(name, peer, 'riffle'))
  const meanSpeedUp = (peer: string) => geometricMean(Object.values(speedUps(peer)))
  const shapes = each(SHAPES, (name) => ratiosIn('shapes')(name, 'riffle', 'duckdb'))
  const parallelism = each(WORKLOADS, (name) => scaling(name, 'one-worker', 'riffle'))
  const growth = each(
    WORKLOADS,
    (name) => seconds('scaling', name, 'riffle') / seconds('scaling', tenthOf(name), 'riffle'),
  )
  const peaks = each(WORKLOADS, (name) => stats('scaling', name, 'riffle', 'peakBytes')?.max ?? Number.NaN)
  const startup = seconds('startup', 'three lines', 'riffle') - seconds('startup', 'three lines', 'idle-node')
  const { workers, memoryBytes } = results.settings

  return [
    judge('Each workload against Hadoop', speedUpOf(3), speedUps('hadoop')),
    judge('Geometric mean against Hadoop', speedUpOf(4.5), meanSpeedUp('hadoop')),
    judge('Each workload against Spark', speedUpOf(3), speedUps('spark')),
    judge('Geometric mean against Spark', speedUpOf(4.5), meanSpeedUp('spark')),
    judge('Each workload against GNU tools', speedUpOf(1.2), speedUps('gnu')),
    judge('Geometric mean against GNU tools', speedUpOf(2), meanSpeedUp('gnu')),
    judge('Each workload against plain Node', speedUpOf(3), speedUps('node')),
    judge('Geometric mean against DuckDB', timeWithin(1.15), 1 / meanSpeedUp('duckdb')),
    judge('Sort against DuckDB', timeWithin(0.75), reference('sort', 'riffle', 'duckdb')),
    judge('`riffle sort` against DuckDB', timeWithin(0.55), reference('sort', 'sort-command', 'duckdb')),
    judge('Sessions against DuckDB', timeWithin(1.25), reference('sessions', 'riffle', 'duckdb')),
    judge('Word count against its floor', timeWithin(1.75), reference('wordcount', 'riffle', 'floor')),
    judge('Logs against its floor', timeWithin(1.2), reference('logs', 'riffle', 'floor')),
    judge('Other shapes against DuckDB', timeWithin(1), shapes),
    ...Object.entries(QUERY_TARGETS).map(([name, [measure, most]]) =>
      judge(`${measure} against DuckDB`, timeWithin(most), query(name, 'riffle', 'duckdb')),
    ),
    ...Object.entries(LEVEL_COUNTS).map(([name, measure]) =>
      judge(
        `${measure} against \`json-sum\``,
        timeWithin(2),
        seconds('query', name, 'riffle') / seconds('query', 'json-sum', 'riffle'),
      ),
    ),
    judge(`${workers} workers against 1`, speedUpOf(1.7), parallelism),
    judge('One large .gz against 8', timeWithin(1.15), scaling('logs', 'one-file', 'riffle')),
    judge('Ten times the input: time', timeWithin(12), growth),
    judge('Ten times the input: peak memory', memoryWithin(memoryBytes), peaks),
    ...Object.entries(GROWING_QUERIES).flatMap(([name, { title }]) => [
      judge(
        `${title}: peak memory`,
        memoryWithin(memoryBytes),
        stats('growth', name, 'riffle', 'peakBytes')?.max ?? Number.NaN,
      ),
      judge(
        `${title}, against half of it`,
        timeWithin(2.4),
        seconds('growth', name, 'riffle') / seconds('growth', halfOf(name), 'riffle'),
      ),
    ]),
    judge('Three lines from a .ts job, against `node -e 0`', QUICK_START, startup),
  ]
}
