// Queries on Parquet, beside the same on NDJSON and beside DuckDB, and the memory that a large row group takes.
//
// DuckDB writes the Parquet files, with its defaults, from the query suite's NDJSON. Every output is compared with its.
import { existsSync, mkdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { count, npmScript, positive } from './arguments.js'
import { checksumOutput } from './checksum.js'
import { ensureDataset } from './data/datasets.js'
import { RIFFLE, riffleOptions } from './entrants.js'
import { type Argv, measureSuccess, type ResourceUse, summarize } from './measure.js'
import { cachePath, compiledFile, makeWorkFolder } from './paths.js'
import { connect, literal } from './peers/duckdb-api.js'
import { formatMebibytes, formatSpread, markdownTable } from './report/text.js'

const MIB = 1 << 20
const LARGE_GROUP_BYTES = 128 * MIB

const QUESTIONS: Record<string, { args: string[]; sql: string }> = {
  'A sum for each of 100,000 users': {
    args: ['--by', 'user.id', '--agg', 'sum(ms)'],
    sql: 'select "user".id, sum(ms) from TABLE group by 1 order by 1',
  },
  'A sum for each of 5,000 pages': {
    args: ['--by', 'page', '--agg', 'sum(ms)'],
    sql: 'select page, sum(ms) from TABLE group by 1 order by 1',
  },
  'The errors of each country': {
    args: ['--where', 'level == "error"', '--by', 'user.country'],
    sql: `select "user".country, count(*) from TABLE where level = 'error' group by 1 order by 1`,
  },
}

const { scale, runs, workers } = npmScript(
  'bench:parquet',
  'Times queries on Parquet, on NDJSON and in DuckDB.',
)
  .option('--scale <factor>', 'multiplies the size of the input', positive, 1)
  .option('--runs <count>', 'runs of each case', count, 3)
  .option('--workers <count>', 'workers and cores', count, 2)
  .parse()
  .opts<{ scale: number; runs: number; workers: number }>()

if (!existsSync(cachePath('peers', 'duckdb'))) {
  console.error('This needs DuckDB. Install it with: npm run bench:setup -- duckdb')
  process.exit(1)
}

const work = makeWorkFolder()
const [scratch, output, report, usual, large] = [
  'scratch',
  'out',
  'report.json',
  'usual.parquet',
  'large.parquet',
].map((name) => join(work, name))
mkdirSync(scratch)

const events = await ensureDataset({ kind: 'serviceLog', megabytes: 1000 * scale })
const duckdb = await connect({ temp_directory: scratch })
await duckdb.run(`copy (from read_json(${literal(`${events.path}/*`)})) to ${literal(usual)}`)

function riffle(input: string, args: string[], memory = '512m'): Argv {
  return [
    ...RIFFLE,
    'query',
    input,
    ...args,
    '-o',
    output,
    ...riffleOptions({ workers, memory, scratch, report }),
  ]
}

function peer(input: string, sql: string): Argv {
  const query = sql.replace('TABLE', `read_parquet(${literal(input)})`)
  return [
    process.execPath,
    compiledFile('peers/duckdb.js'),
    query,
    input,
    output,
    scratch,
    workers,
    512 * MIB,
  ]
}

/** Runs some commands in turn, `runs` times. They must all give one output. */
async function race(commands: Argv[]): Promise<ResourceUse[][]> {
  const samples = commands.map((): ResourceUse[] => [])
  const checksums = new Set<string>()
  for (let round = 0; round < runs; round++) {
    for (const [at, command] of commands.entries()) {
      rmSync(output, { recursive: true, force: true })
      samples[at].push(await measureSuccess(command, { cores: workers }))
      checksums.add((await checksumOutput(output)).exact)
      if (checksums.size > 1) throw new Error(`The output of this command differs: ${command.join(' ')}`)
    }
  }
  return samples
}

const wall = (samples: ResourceUse[]) => summarize(samples.map(({ wallSeconds }) => wallSeconds))
const cpu = (samples: ResourceUse[]) =>
  summarize(samples.map(({ cpuSeconds }) => cpuSeconds)).median.toFixed(2)
const megabytes = (bytes: number) => `${(bytes / 1e6).toFixed(0)} MB`

const rows: string[][] = []
let isNeverSlower = true
for (const [name, { args, sql }] of Object.entries(QUESTIONS)) {
  const samples = await race([riffle(usual, args), riffle(events.path, args), peer(usual, sql)])
  isNeverSlower &&= wall(samples[0]).median <= wall(samples[1]).median
  rows.push([name, ...samples.map((own) => `${formatSpread(wall(own), 2)}, CPU ${cpu(own)}`)])
}
const sizes = `${megabytes(statSync(usual).size)} as Parquet and ${megabytes(events.bytes)} as NDJSON`
console.log(`${events.lines.toLocaleString('en')} records, ${sizes}. Times are in seconds.\n`)
console.log(markdownTable(['Question', 'Riffle, Parquet', 'Riffle, NDJSON', 'DuckDB, Parquet'], rows))
console.log(`\nAt least as fast on Parquet as on NDJSON: ${isNeverSlower ? 'met' : 'missed'}.`)

// Without dictionaries a record takes about half of what its line does. DuckDB makes each column one page.
const largeRows = Math.ceil(Math.min(events.lines, (2 * LARGE_GROUP_BYTES * events.lines) / events.bytes))
await duckdb.run(`
  copy (from ${literal(usual)} limit ${largeRows}) to ${literal(large)}
  (row_group_size ${2 * largeRows}, dictionary_size_limit 0)`)
const [[groupBytes]] = (
  await duckdb.runAndReadAll(`select max(row_group_bytes) from parquet_metadata(${literal(large)})`)
).getRows()
const [whole] = await race([
  riffle(large, ['--agg', 'count(r)'], '256m'),
  peer(large, 'select count(*) from TABLE'),
])
const peakBytes = Math.max(...whole.map(({ peakBytes = 0 }) => peakBytes)) || undefined
console.log(
  `Every column of one row group of ${megabytes(Number(groupBytes))}, with --memory 256m: ` +
    `${formatSpread(wall(whole), 2)} s, and a peak of ${formatMebibytes(peakBytes)} MiB.`,
)
