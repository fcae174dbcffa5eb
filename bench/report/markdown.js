// A run as Markdown. The columns are padded, so the same text reads well in a terminal.
import { findEntry, findRace, problemsOf, statsOf } from '../results.js'
import { suiteTitles } from '../suites.js'
import { judgeTargets } from '../targets.js'
import { formatSeconds, raceTitle } from './units.js'

const NONE = '–'

/** The whole report. With `saved`, an earlier run, each time is also shown as a change from that run's. */
export function toMarkdown(results, saved) {
  const sections = [describeRun(results)]
  for (const [suite, title] of Object.entries(suiteTitles)) {
    const races = results.suites[suite]
    if (!races) continue
    sections.push(`## ${title}`)
    if (findEntry(races[0], 'floor')) sections.push('Median seconds:', overview(races))
    sections.push(details(races, saved && ((name) => findRace(saved, suite, name))))
  }
  const targets = judgeTargets(results)
  if (targets.some(({ measured }) => measured)) sections.push('## Targets', ...targetsTable(targets, results))
  return `${[...sections, ...notes(results)].join('\n\n')}\n`
}

/** `columns` maps each heading to its alignment, 'left' or 'right'. */
function table(columns, rows) {
  const isRight = Object.values(columns).map((alignment) => alignment === 'right')
  const cells = [Object.keys(columns), ...rows].map((row) => row.map((cell) => cell.replaceAll('|', '\\|')))
  const widths = isRight.map((_, at) => Math.max(3, ...cells.map((row) => row[at].length)))
  const pad = (cell, at) => (isRight[at] ? cell.padStart(widths[at]) : cell.padEnd(widths[at]))
  const [headings, ...body] = cells.map((row) => row.map(pad))
  const rule = widths.map((width, at) => '-'.repeat(width - 1) + (isRight[at] ? ':' : '-'))
  return [headings, rule, ...body].map((row) => `| ${row.join(' | ')} |`).join('\n')
}

const rightAligned = (headings) => Object.fromEntries(headings.map((heading) => [heading, 'right']))

function describeRun({ date, machine, versions, settings, suites }) {
  const memory = `${Math.round(machine.memoryBytes / 2 ** 30)} GiB`
  const cores = machine.isPinned ? `pinned to ${settings.cores} cores` : 'not pinned to cores'
  const lines = [
    `${date.slice(0, 10)}: ${machine.cpu}, ${machine.cores} cores, ${memory}, ${machine.system}.`,
  ]
  if (!suites.job) {
    const codec = settings.spillCodec ? `, spill codec ${settings.spillCodec}` : ''
    lines.push(`Scale ${settings.scale}, ${settings.workers} workers, ${settings.memory}${codec}, ${cores}.`)
  }
  const timed = new Set(Object.values(suites).flatMap((races) => races.flatMap(timedLabels)))
  const used = Object.entries(versions).filter(([label]) => label === 'Node' || timed.has(label))
  return [...lines, `${used.map((pair) => pair.join(' ')).join('; ')}.`].join('\n')
}

const timedLabels = (race) => race.entries.filter((entry) => statsOf(entry)).map(({ label }) => label)

function medianTime(entry) {
  if (!entry) return NONE
  if (entry.missing) return 'missing'
  return entry.error ? 'failed' : formatSeconds(statsOf(entry).median)
}

/** `show` applied to the ratio of two entries' median times, if both have one. */
function compared(entry, base, show = (ratio) => `${ratio.toFixed(2)}×`) {
  const ratio = statsOf(entry)?.median / statsOf(base)?.median
  return Number.isNaN(ratio) ? NONE : show(ratio)
}

/** A row for each workload and a column for each entrant. */
function overview(races) {
  const labels = new Map(races.flatMap((race) => race.entries.map(({ id, label }) => [id, label])))
  const ids = [...labels.keys()].filter((id) => id !== 'floor').concat('floor')
  const rows = races.map((race) => [
    raceTitle(race),
    ...ids.map((id) => medianTime(findEntry(race, id))),
    compared(findEntry(race, 'riffle'), findEntry(race, 'floor')),
  ])
  return table(
    { Workload: 'left', ...rightAligned([...ids.map((id) => labels.get(id)), 'Riffle ÷ floor']) },
    rows,
  )
}

/** A row for each entrant of each race. */
function details(races, findSavedRace) {
  const headings = ['Wall s', 'Range', 'Runs', 'Relative', 'CPU s', 'Peak MiB', 'Spilled MiB']
  if (findSavedRace) headings.push('Since saved')
  const mebibytes = (bytes) => (bytes === undefined ? NONE : (bytes / 2 ** 20).toFixed(0))
  const change = (ratio) => `${ratio < 1 ? '−' : '+'}${Math.abs(100 * ratio - 100).toFixed(1)}%`

  function row(race, entry, index) {
    const wall = statsOf(entry)
    const cells = [
      index === 0 ? raceTitle(race) : '',
      entry.label,
      medianTime(entry),
      wall && entry.samples.length > 1 ? `${formatSeconds(wall.min)}–${formatSeconds(wall.max)}` : NONE,
      String(entry.samples.length),
      compared(entry, race.entries[0]),
      wall ? statsOf(entry, 'cpuSeconds').median.toFixed(2) : NONE,
      mebibytes(statsOf(entry, 'peakBytes')?.max),
      mebibytes(statsOf(entry, 'spilledBytes')?.median),
    ]
    if (findSavedRace) cells.push(compared(entry, findEntry(findSavedRace(race.name), entry.id), change))
    return cells
  }
  const rows = races.flatMap((race) => race.entries.map((entry, index) => row(race, entry, index)))
  return table({ Workload: 'left', Entrant: 'left', ...rightAligned(headings) }, rows)
}

function targetsTable(targets, { settings }) {
  const rows = targets.map(({ measure, target, measured, verdict }) => [
    measure,
    target,
    measured || NONE,
    verdict,
  ])
  const parts = [table({ Measure: 'left', Target: 'left', Measured: 'left', Verdict: 'left' }, rows)]
  if (settings.scale !== 1 || settings.workers !== 2 || settings.memoryBytes !== 512 * 2 ** 20) {
    parts.push('The targets are set for scale 1, 2 workers and 512m, so these verdicts do not count.')
  }
  return parts
}

function notes(results) {
  const entries = Object.values(results.suites).flatMap((races) => races.flatMap((race) => race.entries))
  const missing = entries
    .filter((entry) => entry.missing)
    .map((entry) => `To time ${entry.label}, ${entry.missing}.`)
  const problems = problemsOf(results).map((problem) => `- ${problem.split('\n')[0]}`)
  const check = problems.length > 0 ? ['## Problems', problems.join('\n')] : ['All outputs were equal.']
  return [...new Set(missing), ...check]
}
