// A run's results as Markdown.
import {
  allRaces,
  type EntrantResult,
  findEntry,
  findRace,
  problemsOf,
  type RaceResult,
  type Results,
  statsOf,
} from '../results.js'
import { SUITE_TITLES } from '../suites.js'
import { judgeTargets } from '../targets.js'
import { formatMebibytes, formatRatio, formatSeconds, markdownTable, NO_FIGURE, raceTitle } from './text.js'

/** The whole report. With `saved`, an earlier run, each time is also shown as a change from that run's. */
export function toMarkdown(results: Results, saved?: Results): string {
  const sections = [describeRun(results)]
  for (const [suite, title] of Object.entries(SUITE_TITLES)) {
    const races = results.suites[suite]
    if (!races) continue
    sections.push(`## ${title}`)
    if (findEntry(races[0], 'floor')) sections.push('Median seconds:', overview(races))
    sections.push(details(suite, races, saved))
  }
  return `${[...sections, ...targetsSection(results), ...notes(results)].join('\n\n')}\n`
}

const allEntries = (results: Results) => allRaces(results).flatMap((race) => race.entries)

function describeRun(results: Results): string {
  const { date, machine, versions, settings, suites } = results
  const memory = `${Math.round(machine.memoryBytes / 2 ** 30)} GiB`
  const cores = machine.isPinned ? `pinned to ${settings.cores} cores` : 'not pinned to cores'
  const lines = [
    `${date.slice(0, 10)}: ${machine.cpu}, ${machine.cores} cores, ${memory}, ${machine.system}.`,
  ]
  if (!suites.job) {
    const codec = settings.spillCodec ? `, spill codec ${settings.spillCodec}` : ''
    lines.push(`Scale ${settings.scale}, ${settings.workers} workers, ${settings.memory}${codec}, ${cores}.`)
  }
  const wasTimed = (label: string) =>
    allEntries(results).some((entry) => entry.label === label && statsOf(entry))
  const used = Object.entries(versions).filter(([label]) => label === 'Node' || wasTimed(label))
  return [...lines, `${used.map((pair) => pair.join(' ')).join('; ')}.`].join('\n')
}

function medianTime(entry?: EntrantResult): string {
  if (!entry) return NO_FIGURE
  if (entry.missing) return 'missing'
  const wall = statsOf(entry)
  return wall ? formatSeconds(wall.median) : 'failed'
}

/** The ratio of two entries' median times, if both have one. */
function timeRatio(entry?: EntrantResult, base?: EntrantResult, format = formatRatio): string {
  const [time, baseTime] = [statsOf(entry), statsOf(base)]
  return time && baseTime ? format(time.median / baseTime.median) : NO_FIGURE
}

const formatChange = (ratio: number) => `${ratio < 1 ? '−' : '+'}${Math.abs(100 * ratio - 100).toFixed(1)}%`

/** A row for each workload and a column for each entrant. */
function overview(races: RaceResult[]): string {
  const labels = new Map(races.flatMap((race) => race.entries.map(({ id, label }) => [id, label])))
  const ids = [...labels.keys()].filter((id) => id !== 'floor').concat('floor')
  const rows = races.map((race) => [
    raceTitle(race),
    ...ids.map((id) => medianTime(findEntry(race, id))),
    timeRatio(findEntry(race, 'riffle'), findEntry(race, 'floor')),
  ])
  return markdownTable(['Workload', ...ids.map((id) => labels.get(id) ?? id), 'Riffle ÷ floor'], rows)
}

/** A row for each entrant of each race. */
function details(suite: string, races: RaceResult[], saved?: Results): string {
  const headings = ['Wall s', 'Range', 'Runs', 'Relative', 'CPU s', 'Peak MiB', 'Spilled MiB']
  if (saved) headings.push('Since saved')

  function row(race: RaceResult, entry: EntrantResult) {
    const wall = statsOf(entry)
    const cells = [
      entry === race.entries[0] ? raceTitle(race) : '',
      entry.label,
      medianTime(entry),
      wall && entry.samples.length > 1 ? `${formatSeconds(wall.min)}–${formatSeconds(wall.max)}` : NO_FIGURE,
      String(entry.samples.length),
      timeRatio(entry, race.entries[0]),
      statsOf(entry, 'cpuSeconds')?.median.toFixed(2) ?? NO_FIGURE,
      formatMebibytes(statsOf(entry, 'peakBytes')?.max),
      formatMebibytes(statsOf(entry, 'spilledBytes')?.median),
    ]
    if (saved)
      cells.push(timeRatio(entry, findEntry(findRace(saved, suite, race.name), entry.id), formatChange))
    return cells
  }
  const rows = races.flatMap((race) => race.entries.map((entry) => row(race, entry)))
  return markdownTable(['Workload', 'Entrant', ...headings], rows, 2)
}

function targetsSection(results: Results): string[] {
  const targets = judgeTargets(results)
  if (!targets.some(({ measured }) => measured)) return []
  const rows = targets.map((one) => [one.measure, one.target, one.measured || NO_FIGURE, one.verdict])
  const parts = ['## Targets', markdownTable(['Measure', 'Target', 'Measured', 'Verdict'], rows, 4)]
  const { scale, workers, memoryBytes } = results.settings
  if (scale !== 1 || workers !== 2 || memoryBytes !== 512 * 2 ** 20) {
    parts.push('The targets are set for scale 1, 2 workers and 512m, so these verdicts do not count.')
  }
  return parts
}

function notes(results: Results): string[] {
  const missing = allEntries(results)
    .filter((entry) => entry.missing)
    .map((entry) => `To time ${entry.label}, ${entry.missing}.`)
  const problems = problemsOf(results).map((problem) => `- ${problem.split('\n')[0]}`)
  const check = problems.length > 0 ? ['## Problems', problems.join('\n')] : ['All outputs were equal.']
  const { suites, versions, randomQueries } = results
  if (randomQueries) check.unshift(`${randomQueries.count} random queries were compared with DuckDB.`)
  if (suites.query && !versions.DuckDB)
    check.push('Without DuckDB, the answers of the query suite were not checked.')
  return [...new Set(missing), ...check]
}
