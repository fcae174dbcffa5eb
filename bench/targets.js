// Riffle's speed targets, judged from the medians of a run. A figure is NaN when something it needs was
// not run, failed, or came from a race whose outputs differed; its target is then "not measured".
import { findEntry, findRace, statsOf } from './results.js'
import { tenthOf } from './suites.js'
import { referenceWorkloads } from './workloads.js'

const WORKLOADS = Object.keys(referenceWorkloads)
const SHAPES = ['long-prefix', 'distinct-keys', 'presorted']

const times = (ratio) => `${ratio.toFixed(2)}×`
const milliseconds = (seconds) => `${Math.round(seconds * 1000)} ms`
const mebibytes = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`

const atLeast = (limit, tail) => ({
  text: `at least ${limit}× ${tail}`,
  show: times,
  isMet: (x) => x >= limit,
})
const atMost = (limit, tail) => ({ text: `at most ${limit}× ${tail}`, show: times, isMet: (x) => x <= limit })
const FASTER = { text: 'under 1× the time', show: times, isMet: (ratio) => ratio < 1 }

const geometricMean = (values) => values.reduce((product, value) => product * value) ** (1 / values.length)

/** One target's row. `figures` is one number, or an object with one for each workload. */
function judge(measure, goal, figures) {
  const named = typeof figures === 'number' ? [['', figures]] : Object.entries(figures)
  const known = named.filter(([, figure]) => !Number.isNaN(figure))
  const isMissed = known.some(([, figure]) => !goal.isMet(figure))
  return {
    measure,
    target: goal.text,
    measured: known.map(([name, figure]) => `${name} ${goal.show(figure)}`.trim()).join(', '),
    verdict: isMissed ? 'missed' : known.length === named.length ? 'met' : 'not measured',
  }
}

/** Every target as `{ measure, target, measured, verdict }`. */
export function judgeTargets(results) {
  function stats(suite, name, id, field) {
    const race = findRace(results, suite, name)
    return race?.problems.length === 0 ? statsOf(findEntry(race, id), field) : undefined
  }
  const seconds = (suite, name, id) => stats(suite, name, id)?.median ?? Number.NaN
  const ratio = (suite, name, id, baseId) => seconds(suite, name, id) / seconds(suite, name, baseId)
  const each = (figureOf) => Object.fromEntries(WORKLOADS.map((name) => [name, figureOf(name)]))
  const speedUps = (peer) => each((name) => ratio('reference', name, peer, 'riffle'))
  const meanSpeedUp = (peer) => geometricMean(Object.values(speedUps(peer)))

  const growth = each(
    (name) => seconds('scaling', name, 'riffle') / seconds('scaling', tenthOf(name), 'riffle'),
  )
  const shapes = Object.fromEntries(SHAPES.map((name) => [name, ratio('shapes', name, 'riffle', 'duckdb')]))
  const peaks = each((name) => stats('scaling', name, 'riffle', 'peakBytes')?.max ?? Number.NaN)
  const startup = seconds('startup', 'three lines', 'riffle') - seconds('startup', 'three lines', 'idle-node')
  const { workers, memoryBytes } = results.settings
  const withinLimit = {
    text: `within ${mebibytes(memoryBytes)}`,
    show: mebibytes,
    isMet: (x) => x <= memoryBytes,
  }
  const promptly = { text: 'at most 250 ms more', show: milliseconds, isMet: (extra) => extra <= 0.25 }

  return [
    judge('Each workload against Hadoop', atLeast(3, 'as fast'), speedUps('hadoop')),
    judge('Geometric mean against Hadoop', atLeast(4.5, 'as fast'), meanSpeedUp('hadoop')),
    judge('Each workload against Spark', atLeast(3, 'as fast'), speedUps('spark')),
    judge('Geometric mean against Spark', atLeast(4.5, 'as fast'), meanSpeedUp('spark')),
    judge('Each workload against GNU tools', atLeast(1.2, 'as fast'), speedUps('gnu')),
    judge('Geometric mean against GNU tools', atLeast(2, 'as fast'), meanSpeedUp('gnu')),
    judge('Each workload against plain Node', atLeast(3, 'as fast'), speedUps('node')),
    judge('Geometric mean against DuckDB', atMost(1.15, 'the time'), 1 / meanSpeedUp('duckdb')),
    judge('Sort against DuckDB', atMost(0.75, 'the time'), ratio('reference', 'sort', 'riffle', 'duckdb')),
    judge(
      '`riffle sort` against DuckDB',
      atMost(0.55, 'the time'),
      ratio('reference', 'sort', 'sort-command', 'duckdb'),
    ),
    judge(
      'Sessions against DuckDB',
      atMost(1.25, 'the time'),
      ratio('reference', 'sessions', 'riffle', 'duckdb'),
    ),
    judge(
      'Word count against its floor',
      atMost(1.75, 'the time'),
      ratio('reference', 'wordcount', 'riffle', 'floor'),
    ),
    judge('Logs against its floor', atMost(1.2, 'the time'), ratio('reference', 'logs', 'riffle', 'floor')),
    judge('Other shapes against DuckDB', atMost(1, 'the time'), shapes),
    judge('Query on logs against DuckDB', FASTER, ratio('query', 'logs', 'query', 'duckdb')),
    judge(
      'Query against the hand-written job',
      atMost(1, 'the time'),
      ratio('query', 'logs', 'query', 'riffle'),
    ),
    judge(
      `${workers} workers against 1`,
      atLeast(1.7, 'as fast'),
      each((name) => ratio('scaling', name, 'one-worker', 'riffle')),
    ),
    judge(
      'One large .gz against 8',
      atMost(1.15, 'the time'),
      ratio('scaling', 'logs', 'one-file', 'riffle'),
    ),
    judge('Ten times the input: time', atMost(12, 'the time'), growth),
    judge('Ten times the input: peak memory', withinLimit, peaks),
    judge('Three lines from a .ts job, against `node -e 0`', promptly, startup),
  ]
}
