// The results of a run, as they are saved in results.json, and ways to look things up in them.
import type { OutputChecksum } from './checksum.js'
import { type ResourceUse, type Statistics, summarize } from './measure.js'

export interface Results {
  date: string
  machine: { cpu: string; cores: number; memoryBytes: number; system: string; isPinned: boolean }
  /** Of Node and each installed peer, by label. */
  versions: Record<string, string>
  settings: BenchSettings
  /** The races of each suite that was run, by its name. */
  suites: Record<string, RaceResult[]>
  randomQueries?: RandomCheck
}

/** How many random queries were compared with DuckDB, and each difference, in words. */
export interface RandomCheck {
  count: number
  problems: string[]
}

export interface BenchSettings {
  scale: number
  workers: number
  /** How many cores each command is pinned to. */
  cores: number
  memory: string
  memoryBytes: number
  spillCodec?: string
}

export interface RaceResult {
  name: string
  /** Before compression. */
  inputBytes?: number
  entries: EntrantResult[]
  /** Every reason not to trust the result, in words. */
  problems: string[]
}

export interface EntrantResult {
  id: string
  label: string
  /** What to do to install it, if it is not installed. */
  missing?: string
  error?: string
  samples: RunSample[]
}

/** One successful run of one entrant. */
export interface RunSample extends ResourceUse {
  spilledBytes?: number
  output?: OutputChecksum
}

export type Metric = keyof ResourceUse | 'spilledBytes'

/** One metric over an entrant's samples, or undefined if it failed or has none. */
export function statsOf(
  entry: Pick<EntrantResult, 'error' | 'samples'> | undefined,
  metric: Metric = 'wallSeconds',
): Statistics | undefined {
  if (!entry || entry.error) return undefined
  const values = entry.samples.flatMap((sample) => sample[metric] ?? [])
  return values.length > 0 ? summarize(values) : undefined
}

export function findRace(results: Results, suite: string, name: string): RaceResult | undefined {
  return results.suites[suite]?.find((race) => race.name === name)
}

export function findEntry(race: RaceResult | undefined, id: string): EntrantResult | undefined {
  return race?.entries.find((entry) => entry.id === id)
}

export const allRaces = (results: Results) => Object.values(results.suites).flat()

/** Every reason not to trust a run. */
export const problemsOf = (results: Results) =>
  [...allRaces(results), results.randomQueries].flatMap((part) => part?.problems ?? [])

/** Whether two runs had the same input sizes and limits, so that their times can be compared. */
export function areComparable(a: BenchSettings, b: BenchSettings): boolean {
  return a.scale === b.scale && a.workers === b.workers && a.memory === b.memory
}

/** Several runs as one. Where two have the same race, the later replaces the earlier. */
export function mergeRuns(runs: Results[]): Results {
  const suites: Results['suites'] = {}
  for (const [suite, races] of runs.flatMap((run) => Object.entries(run.suites))) {
    const byName = new Map([...(suites[suite] ?? []), ...races].map((race) => [race.name, race]))
    suites[suite] = [...byName.values()]
  }
  const randomQueries = runs.findLast((run) => run.randomQueries)?.randomQueries
  return { ...runs[runs.length - 1], suites, randomQueries }
}
