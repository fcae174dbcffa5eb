// A race times several entrants on one workload, in interleaved rounds, and compares their outputs.
import { createReadStream, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { finished } from 'node:stream/promises'
import { checksumOutput } from './checksum.js'
import { type Dataset, ensureDataset } from './data/datasets.js'
import { type Entrant, readCounters } from './entrants.js'
import { flushDisk, measure } from './measure.js'
import type { BenchSettings, RaceResult, RunSample } from './results.js'
import type { Workload } from './workloads.js'

const KEPT_ERROR_LINES = 12

/** It has no workload if its entrants run a user's own job. */
export interface Race extends Partial<Workload> {
  name: string
  entrants: Entrant[]
  /** A peer that runs once, untimed, if no peer among the entrants gave a sorted output to compare with. */
  oracle?: Entrant
  /** In place of --runs. */
  runs?: number
  /** Lets all outputs differ in the order of their lines. */
  anyOrder?: boolean
}

/** An entrant with its input, and what its runs have given so far. */
interface Participant extends Entrant {
  dataset?: Dataset
  isSorted: boolean
  samples: RunSample[]
  error?: string
}

/** Runs a race in `folder`, which is made and removed for each run. */
export async function runRace(
  race: Race,
  settings: BenchSettings & { runs: number; slowRuns: number },
  { folder, log }: { folder: string; log(message: string): void },
): Promise<RaceResult> {
  async function prepare(entrant: Entrant): Promise<Participant> {
    const dataset =
      race.data &&
      (await ensureDataset({ ...race.data, ...entrant.data }, (name) => log(`Generating ${name}`)))
    const isSorted = !race.anyOrder && (entrant.sorts?.(race.program) ?? true)
    return { ...entrant, dataset, isSorted, samples: [] }
  }

  const timed: Participant[] = []
  for (const entrant of race.entrants) timed.push(await prepare(entrant))
  const anyOrder = timed.some(({ isSorted, missing }) => !isSorted && !missing)

  async function run(participant: Participant) {
    await runOnce(participant, { ...settings, program: race.program }, folder, anyOrder)
    const { label, error, samples } = participant
    const outcome = error ? `failed with ${error}` : `${samples.at(-1)?.wallSeconds.toFixed(2)} s`
    log(`${race.name}: ${label} ${outcome}`)
  }

  const runs = race.runs ?? settings.runs
  const runsOf = ({ missing, isSlow }: Entrant) => (missing ? 0 : isSlow ? settings.slowRuns : runs)
  for (const participant of schedule(timed, runsOf)) if (!participant.error) await run(participant)

  const compared = [...timed]
  if (race.oracle && !timed.some(isTrusted)) {
    const oracle = await prepare(race.oracle)
    await run(oracle)
    compared.push(oracle)
  }
  return {
    name: race.name,
    inputBytes: timed[0].dataset?.bytes,
    entries: timed.map(({ id, label, missing, error, samples }) => ({ id, label, missing, error, samples })),
    problems: findProblems(compared, Boolean(race.oracle)).map((problem) => `${race.name}: ${problem}`),
  }
}

/**
 * The order of runs. Each item's runs are spread evenly over the race, so that a drift in the machine's
 * speed affects all alike. An item with a single run takes it in the middle.
 */
export function schedule<T>(items: T[], runsOf: (item: T) => number): T[] {
  const turns = items.flatMap((item) =>
    Array.from({ length: runsOf(item) }, (_, run) => ({ item, at: (run + 0.5) / runsOf(item) })),
  )
  return turns.sort((a, b) => a.at - b.at).map(({ item }) => item)
}

let warmFolder: string | undefined

/** Reads a folder's files, so that every entrant finds them in the page cache. */
async function warm(folder: string): Promise<void> {
  if (folder === warmFolder) return
  warmFolder = folder
  for (const name of readdirSync(folder)) {
    await finished(createReadStream(join(folder, name), { highWaterMark: 1 << 20 }).resume())
  }
}

/** Gives a participant one more sample, or an error. */
async function runOnce(
  participant: Participant,
  settings: BenchSettings & Pick<Race, 'program'>,
  folder: string,
  anyOrder: boolean,
): Promise<void> {
  const { path: input = '', lines = 0 } = participant.dataset ?? {}
  const [output, scratch, report] = ['output', 'scratch', 'report.json'].map((name) => join(folder, name))
  mkdirSync(scratch, { recursive: true })
  try {
    const argv = participant.command({ ...settings, input, lines, output, scratch, report })
    const stdout = participant.output === 'stdout' ? join(output, 'part-0') : undefined
    if (stdout) mkdirSync(output)
    if (input) await warm(input)
    flushDisk()

    const { status, stderr, ...used } = await measure(argv, { cores: settings.cores, stdout })
    if (status !== 0) {
      const lastLines = stderr.trim().split('\n').slice(-KEPT_ERROR_LINES)
      participant.error = [`exit status ${status}`, ...lastLines].join('\n')
      return
    }
    participant.samples.push({
      ...used,
      spilledBytes: existsSync(report) ? readCounters(report).SPILLED_BYTES : undefined,
      output: participant.output === 'none' ? undefined : await checksumOutput(output, { anyOrder }),
    })
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

const outputsOf = ({ samples }: Participant) => samples.flatMap(({ output }) => output ?? [])
const hasOutput = (one: Participant) => outputsOf(one).length > 0

/** Whether the others' outputs can be checked against this one's. */
const isTrusted = (one: Participant) => one.isPeer && one.isSorted && hasOutput(one)

/** A peer's failure is only recorded. Any other failure, and any difference in output, is a problem. */
function findProblems(participants: Participant[], needsPeer: boolean): string[] {
  const problems = participants
    .filter(({ error, isPeer }) => error && !isPeer)
    .map(({ label, error }) => `${label} failed with ${error}`)
  if (needsPeer && !participants.some(isTrusted)) problems.push('no peer gave an output to compare with')

  const writers = participants.filter(hasOutput)
  const standard = writers.find(isTrusted) ?? writers.find(({ isSorted }) => isSorted) ?? writers[0]
  for (const writer of writers) {
    const [expected] = outputsOf(standard)
    const checksum = writer.isSorted ? 'exact' : 'anyOrder'
    const wrong = outputsOf(writer).find((output) => output[checksum] !== expected[checksum])
    if (!wrong) continue
    problems.push(
      `the output of ${writer.label} (${wrong.bytes} bytes) differs from ` +
        `the first of ${standard.label} (${expected.bytes} bytes)`,
    )
  }
  return problems
}
