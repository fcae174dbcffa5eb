// `riffle query`: compiles a query, runs its job and shows the rows.

import { Writable } from 'node:stream'
import type { Command } from 'commander'
import { UsageError } from '../base/errors.js'
import type { JobOptions } from '../job/options.js'
import { settingsOf } from '../job/settings-of.js'
import { emptyRowOf, jobSource } from '../query/code/job-source.js'
import { commandLineOf } from '../query/command-line.js'
import { compileQuery } from '../query/compile.js'
import { assertFieldsWereSeen, type SearchHooks } from '../query/field-search.js'
import { compilePatiently, followingOf } from '../query/following.js'
import { type Plan, stopsEarly } from '../query/plan/plan.js'
import { seriesOf } from '../query/plan/series.js'
import { Preview } from '../query/preview.js'
import { LineView } from '../query/view/lines.js'
import { allowBlockingReads } from '../storage/local-disk.js'
import { SMALL_INPUT_BYTES } from '../workers/small-input.js'
import { withQueryHelp } from './query-help.js'
import {
  formatFlagsIn,
  GROUPS,
  givenFlags,
  type Options,
  QUERY_OPTIONS,
  withQueryOptions,
} from './query-options.js'
import { commandLineJob, loadWorkers, runToCompletion, untilStopped } from './run-job.js'

/** These load while the query is compiled. Any others wait until the input's size is known. */
const EARLY_WORKERS = 2

const isOnScreen = ({ output, compress }: Options) =>
  process.stdout.isTTY && (output ?? compress) === undefined

function destinationOf(options: Options) {
  if ((options.output ?? options.compress) !== undefined || options.explain || options.to === 'parquet')
    return 'file'
  return isOnScreen(options) && process.env.TERM !== 'dumb' ? 'screen' : 'stream'
}

/** A table is the default on a terminal. It is drawn by this command, so a printed job writes TSV in its place. */
function withRowFormat(plan: Plan, options: Options): Plan {
  const isTable =
    plan.to === 'table' || (plan.to === 'tsv' && options.to === undefined && isOnScreen(options))
  return isTable ? { ...plan, to: options.explain ? 'tsv' : 'table' } : plan
}

/** Runs the job that looks for a query's fields. It writes nothing, and keeps nothing. */
function searchRunner(common: JobOptions, query: string): SearchHooks['runJob'] {
  return async (source, areEnough, sideFiles) => {
    const output = new Writable({ write: (_chunk, _encoding, done) => done() })
    const unkept = {
      state: undefined,
      report: undefined,
      rejects: undefined,
      ui: undefined,
      compress: undefined,
    }
    const options = { ...common, ...unkept, output, overwrite: undefined, skipBad: Number.MAX_SAFE_INTEGER }
    const job = await commandLineJob({ name: 'query', source, query, sideFiles }, options)
    job.on('progress', () => areEnough(job.counters) && job.kill())
    await untilStopped(() => void job.kill(), job.waitForCompletion()).catch((error) => {
      if (!areEnough(job.counters)) throw error
    })
    return job.counters
  }
}

/** How the job's output is shown, or undefined if it is written unchanged. */
async function viewFor(plan: Plan, options: Options) {
  const { columns, grouping, to } = plan
  const { stdout } = process
  if (to !== 'table') return isOnScreen(options) ? new LineView(stdout) : undefined
  // Imported only for a table, since string-width is slow to load.
  const { TableView } = await import('../query/view/table.js')
  const series = seriesOf(plan)
  return new TableView(stdout, {
    series: series && { ...series, emptyRow: emptyRowOf(plan) },
    columns: columns.map(({ name }) => name),
    firstAggregate: grouping?.keys.length,
    width: stdout.columns || 100,
  })
}

async function describe(options: Options, preview: Preview, notify: (note: string) => void): Promise<void> {
  if ((options.output ?? options.compress) !== undefined)
    throw new UsageError('--describe prints its answer, so it takes no --output or --compress.')
  if (options.to === 'parquet') throw new UsageError('--describe prints text, so --to cannot be parquet.')
  const unused = givenFlags(options, GROUPS['Query:'])
    .map(([flag]) => flag)
    .filter((flag) => !['--describe', '--to', '--tz'].includes(flag))
  if (unused.length > 0) notify(`--describe shows the input as it is, without ${unused.join(' and ')}.`)
  const { describeInput } = await import('../query/describe/describe.js')
  const { printDescriptions } = await import('../query/describe/print.js')
  printDescriptions(await describeInput(options, preview), options.to ?? 'table', process.stdout, notify)
}

function checkDestination(options: Options): void {
  const { to, output, compress, partitionBy, explain, describe } = options
  if (to === 'table' && (output ?? compress) !== undefined)
    throw new UsageError(
      '--to table is for reading on a screen. With --output or --compress, choose tsv, csv or ndjson.',
    )
  if (explain || describe) return
  if (partitionBy && output === undefined)
    throw new UsageError('--partition-by writes folders, so it needs --output.')
  if (to === 'parquet' && output === undefined && process.stdout.isTTY)
    throw new UsageError('Parquet is not text. Write it to a folder with --output, or to a file with >.')
}

async function run(input: string[], options: Options): Promise<void> {
  checkDestination(options)
  if (input.length === 0 && process.stdin.isTTY)
    throw new UsageError('Name a file, a folder or a glob to query.')
  const isOwn = (name: string) => QUERY_OPTIONS.some((option) => option.attributeName() === name)
  const common = {
    ...Object.fromEntries(Object.entries(options).filter(([name]) => !isOwn(name))),
    input: input.length > 0 ? input : ['-'],
  }
  const settings = settingsOf(common)
  allowBlockingReads(SMALL_INPUT_BYTES)
  if (!options.explain && !options.describe) loadWorkers(settings, EARLY_WORKERS)
  const following = followingOf(options, destinationOf(options))
  const preview = await Preview.of(settings, following)
  try {
    const notify = (note: string) => options.quiet || process.stderr.write(`${note}\n`)
    const flags = formatFlagsIn(options)
    if (options.describe) return await describe({ ...options, flags }, preview, notify)
    // The report quotes only the query's own options, since the common ones may hold secrets.
    const query = commandLineOf(givenFlags(options, QUERY_OPTIONS))
    const plan = withRowFormat(
      await compilePatiently(preview, notify, (note) =>
        compileQuery({ ...options, flags }, preview, note, searchRunner(common, query)),
      ),
      options,
    )
    const source = jobSource(plan)
    if (options.explain) return void process.stdout.write(source)
    preview.handBackPipes()
    const view = await viewFor(plan, options)
    // A job that stops early has mapped no whole file, so it has nothing to keep.
    const state = stopsEarly(plan) ? undefined : options.state
    const output = view ?? options.output
    const job = await commandLineJob(
      {
        name: 'query',
        source,
        query,
        following,
        onDraft: (draft) => view?.showDraft(draft),
        isBounded: plan.isBounded,
        sideFiles: plan.sideFiles,
      },
      { ...common, state, output },
    )
    job.on('state', (reached) => reached === 'succeeded' && view?.flush())
    assertFieldsWereSeen(plan, (await runToCompletion(job)).counters)
  } finally {
    preview.close()
  }
}

export function define(command: Command): void {
  withQueryHelp(withQueryOptions(command))
    .argument('[input...]', 'files, folders, globs, or - for standard input (the default)')
    .action(run)
}
