// Questions about a run's results, which have the form of results.json:
//
//   { date, machine, versions, settings, suites: { [suite]: [{ name, inputBytes, problems, entries }] } }
//   entry  = { id, label, missing?, error?, samples }
//   sample = { wallSeconds, cpuSeconds, peakBytes?, spilledBytes?, output? }
import { summarize } from './measure.js'

/** The median, least and greatest of one field of an entry's samples, or undefined if it has none. */
export function statsOf(entry, field = 'wallSeconds') {
  if (!entry || entry.error) return undefined
  const values = entry.samples.map((sample) => sample[field]).filter((value) => value !== undefined)
  return values.length > 0 ? summarize(values) : undefined
}

/** One race of a run, if it was run. */
export function findRace(results, suite, name) {
  return results.suites[suite]?.find((race) => race.name === name)
}

/** One entrant's entry in a race, if there are both. */
export function findEntry(race, id) {
  return race?.entries.find((entry) => entry.id === id)
}

/** Every reason not to trust a run. */
export function problemsOf(results) {
  return Object.values(results.suites).flatMap((races) => races.flatMap((race) => race.problems))
}

/** Whether two runs had the same input sizes and limits, so that their times can stand side by side. */
export function areComparable(a, b) {
  return ['scale', 'workers', 'memory'].every((name) => a.settings[name] === b.settings[name])
}

/** Several runs as one. Where two have the same race, the later run's replaces the earlier's whole. */
export function mergeRuns(runs) {
  const suites = {}
  for (const [suite, races] of runs.flatMap((run) => Object.entries(run.suites))) {
    const byName = new Map([...(suites[suite] ?? []), ...races].map((race) => [race.name, race]))
    suites[suite] = [...byName.values()]
  }
  return { ...runs.at(-1), suites }
}
