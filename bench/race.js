// A race times several entrants on one workload, in interleaved rounds, and compares their outputs.
//
// A Trial, which an entrant turns into a command, is the settings (workers, memory, memoryBytes,
// spillCodec) with: program; input, a folder; lines, the number in it; output, a folder yet to be made;
// scratch, an empty folder; and report, where Riffle is to write its report.
import { createReadStream, existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { finished } from 'node:stream/promises'
import { checksumOutput } from './checksum.js'
import { ensureDataset } from './data/datasets.js'
import { flushDisk, measure } from './measure.js'

const KEPT_ERROR_LINES = 12

/**
 * Runs `{ name, program, data, entrants, witness, runs, anyOrder }` and returns `{ name, inputBytes,
 * entries, problems }`. `witness` is a peer that runs once, untimed, if no peer among the entrants gave
 * a sorted output to compare with. `problems` lists, in words, every reason not to trust the result.
 */
export async function runRace(race, settings, { folder, log }) {
  const lanes = []
  for (const entrant of race.entrants) lanes.push(await prepareLane(entrant, race, log))
  const anyOrder = lanes.some((lane) => !lane.isSorted && !lane.entrant.missing)

  async function run(lane) {
    await runTrial(lane, { ...settings, program: race.program }, { folder, anyOrder })
    const outcome = lane.error
      ? `failed with ${lane.error}`
      : `${lane.samples.at(-1).wallSeconds.toFixed(2)} s`
    log(`${race.name}: ${lane.entrant.label} ${outcome}`)
  }

  const runs = race.runs ?? settings.runs
  const runsOf = ({ entrant }) => (entrant.missing ? 0 : entrant.isSlow ? settings.slowRuns : runs)
  for (const lane of schedule(lanes, runsOf)) if (!lane.error) await run(lane)

  const compared = [...lanes]
  if (race.witness && !lanes.some(vouches)) {
    compared.push(await prepareLane(race.witness, race, log))
    await run(compared.at(-1))
  }
  const problems = findProblems(compared, { needsPeer: Boolean(race.witness) })
  return {
    name: race.name,
    inputBytes: lanes[0].dataset?.bytes,
    entries: lanes.map(({ entrant: { id, label, missing }, error, samples }) => ({
      id,
      label,
      missing,
      error,
      samples,
    })),
    problems: problems.map((problem) => `${race.name}: ${problem}`),
  }
}

/**
 * The order of runs. Each item's runs are spread evenly over the race, so a machine that drifts does so
 * for all, and an item with a single run takes it in the middle.
 */
export function schedule(items, runsOf) {
  const turns = items.flatMap((item) =>
    Array.from({ length: runsOf(item) }, (_, run) => ({ item, at: (run + 0.5) / runsOf(item) })),
  )
  return turns.sort((a, b) => a.at - b.at).map(({ item }) => item)
}

async function prepareLane(entrant, { program, data, anyOrder }, log) {
  const dataset =
    data && (await ensureDataset({ ...data, ...entrant.data }, (name) => log(`Generating ${name}`)))
  return { entrant, dataset, isSorted: !anyOrder && (entrant.sorts?.(program) ?? true), samples: [] }
}

/** Reads a folder's files, so that no entrant is the one that finds them outside the page cache. */
async function warm(folder) {
  for (const name of readdirSync(folder)) {
    await finished(createReadStream(join(folder, name), { highWaterMark: 1 << 20 }).resume())
  }
}

let warmFolder

/** Runs a lane's entrant once, and gives the lane one more sample or an error. */
async function runTrial(lane, settings, { folder, anyOrder }) {
  const { entrant, dataset } = lane
  const [output, scratch, report] = ['output', 'scratch', 'report.json'].map((name) => join(folder, name))
  mkdirSync(scratch, { recursive: true })
  try {
    const trial = { ...settings, input: dataset?.path, lines: dataset?.lines, output, scratch, report }
    const argv = entrant.command(trial).map(String)
    const stdout = entrant.output === 'stdout' ? join(output, 'part-0') : undefined
    if (stdout) mkdirSync(output)
    if (dataset && dataset.path !== warmFolder) await warm(dataset.path)
    warmFolder = dataset?.path
    flushDisk()

    const { status, stderr, ...sample } = await measure(argv, { cores: settings.cores, stdout })
    if (status !== 0) {
      lane.error = `exit status ${status}\n${stderr.trim().split('\n').slice(-KEPT_ERROR_LINES).join('\n')}`
      return
    }
    if (existsSync(report))
      sample.spilledBytes = JSON.parse(readFileSync(report, 'utf8')).counters.SPILLED_BYTES
    if (entrant.output !== 'none') sample.output = await checksumOutput(output, { anyOrder })
    lane.samples.push(sample)
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

const hasOutput = (lane) => lane.samples.some((sample) => sample.output)
const vouches = (lane) => lane.entrant.isPeer && lane.isSorted && hasOutput(lane)

/** A peer that fails is its own affair. Any other failure, and any difference in output, is a problem. */
function findProblems(lanes, { needsPeer }) {
  const problems = lanes
    .filter(({ entrant, error }) => error && !entrant.isPeer)
    .map(({ entrant, error }) => `${entrant.label} failed with ${error}`)
  if (needsPeer && !lanes.some(vouches)) problems.push('no peer gave an output to compare with')

  const writers = lanes.filter(hasOutput)
  const sorted = writers.filter((lane) => lane.isSorted)
  const standard = sorted.find(vouches) ?? sorted[0] ?? writers[0]
  for (const lane of writers) {
    const expected = standard.samples[0].output
    const checksum = lane.isSorted ? 'exact' : 'anyOrder'
    const wrong = lane.samples.find(({ output }) => output[checksum] !== expected[checksum])
    if (!wrong) continue
    problems.push(
      `the output of ${lane.entrant.label} (${wrong.output.bytes} bytes) differs from ` +
        `the first of ${standard.entrant.label} (${expected.bytes} bytes)`,
    )
  }
  return problems
}
