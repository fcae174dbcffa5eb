import { Writable } from 'node:stream'
import { type Command, Option } from 'commander'
import { UsageError } from '../base/errors.js'
import { FORMATS, formatsWithFlag } from '../formats/registry.js'
import { TIME_FLAGS } from '../formats/time/flags.js'
import type { JobOptions } from '../job/options.js'
import { settingsOf } from '../job/settings-of.js'
import { emptyRowOf, jobSource } from '../query/code/job-source.js'
import { commandLineOf } from '../query/command-line.js'
import { compileQuery } from '../query/compile.js'
import { assertFieldsWereSeen, type SearchHooks } from '../query/field-search.js'
import { compilePatiently, followingOf } from '../query/following.js'
import { type Plan, stopsEarly } from '../query/plan/plan.js'
import type { QueryOptions } from '../query/plan/query.js'
import { seriesOf } from '../query/plan/series.js'
import { Preview } from '../query/preview.js'
import { LineView } from '../query/view/lines.js'
import { allowBlockingReads } from '../storage/local-disk.js'
import { SMALL_INPUT_BYTES } from '../workers/small-input.js'
import { type CommonOptions, repeatable, withCommonOptions } from './common-options.js'
import { commandLineJob, loadWorkers, runToCompletion, untilStopped } from './run-job.js'

const EXAMPLES = `Examples:
  riffle query logs/ --describe
  riffle query 'logs/access.log*' --where 'status >= 500' --by path --top 20
  riffle query events/ --by 'bucket(time, "1h"), user.country' --agg 'count(), sum(bytes), p95(ms), distinct(user.id)'
  riffle query app.log.*.zst --where 'line.includes("OutOfMemory")'
  riffle query orders.csv --since 7d --select 'id, price * quantity as total' --sort 'total desc' --limit 10
`

const HELP_AFTER = `
Formats:
${FORMATS.map(({ name, summary }) => `  ${name.padEnd(11)} ${summary}`).join('\n')}

Expressions are JavaScript. A record's fields are variables, r is the whole record and line its text.
_file is its file, and each folder named name=value above it gives a field.
  Functions   bucket(time, "1h"), bucket(ms, 100), date(x), date(x, "%d.%m.%Y"), number(x),
              duration(x), pattern(message)
  Aggregates  count(), count(condition), sum, min, max, mean, median, p95, p999, distinct,
              first, last, approxDistinct, approxPercentile(x, 95)`

type Options = QueryOptions & CommonOptions & { explain?: boolean }

/** These load while the query is compiled. Any others wait until the input's size is known. */
const EARLY_WORKERS = 2

const OUTPUTS = ['table', 'tsv', 'csv', 'ndjson']

/** The formats' own flags. One that several formats declare appears once. */
const FORMAT_FLAGS = [
  ...Object.entries(TIME_FLAGS),
  ...new Map(FORMATS.flatMap(({ flags = {} }) => Object.entries(flags))),
].map(([flag, { value, choices, help }]) => {
  const owners = formatsWithFlag(flag).map(({ name }) => name)
  const text = owners.length > 0 ? `${owners.join(', ')}: ${help}` : help
  const option = new Option(value ? `${flag} ${value}` : flag, text)
  return choices ? option.choices(choices) : option
})

const GROUPS: Record<string, Option[]> = {
  'Query:': [
    new Option('--describe', "show the format, and each field's kind, share of records and an example"),
    repeatable('--unnest <list>', "one record for each element, as in 'tags as tag'"),
    repeatable('--lookup <join>', "add a table's fields, as in 'teams.csv as team on ip == team.address'"),
    repeatable('--where <condition>', 'keep the records for which this is true'),
    new Option('--all-files', 'read even the files that --where rules out by their paths'),
    repeatable('--select <list>', 'list these columns (default: the record as it is written)'),
    repeatable('--by <list>', 'group by these'),
    repeatable('--agg <list>', 'aggregates for each group (default with --by: count())'),
    repeatable('--having <condition>', "keep the groups for which this is true, as in 'count() > 300'"),
    new Option('--top <n>', 'the groups with the largest first aggregate'),
    repeatable('--per <list>', 'take --top within each value of these --by columns'),
    repeatable('--sort <list>', 'order rows by these columns, each perhaps followed by desc'),
    new Option('--limit <n>', 'at most this many rows; a plain listing stops reading there'),
    new Option('--since <time>', 'from this time on: 2024-01-31, "2024-01-31 09:30", or 2h, 7d ago'),
    new Option('--until <time>', 'before this time'),
    new Option(
      '--time <field>',
      'for --since, --until, first and last (default: time, timestamp, ts, date…)',
    ),
    new Option('--tz <zone>', 'for buckets, output, and times with no offset (default: UTC)'),
    new Option('--to <format>', 'default: a table on a terminal, else tsv').choices(OUTPUTS),
    new Option('--explain', 'print the job file instead of running it'),
  ],
  'Format:': [
    new Option('--format <name>', 'default: judged from the first records').choices(
      FORMATS.map(({ name }) => name),
    ),
    new Option('--regex <pattern>', 'its named groups are the fields of each line or multiline record'),
    new Option('--only-matching', 'leave out, and count, what --regex does not match'),
    ...FORMAT_FLAGS,
  ],
}

const QUERY_OPTIONS = Object.values(GROUPS).flat()

const isOnScreen = ({ output, compress }: Options) =>
  process.stdout.isTTY && (output ?? compress) === undefined

function destinationOf(options: Options) {
  if ((options.output ?? options.compress) !== undefined || options.explain) return 'file'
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

/** Those of `declared` that were given, with their values. */
function givenFlags(options: Options, declared: readonly Option[]) {
  return declared.flatMap((option) => {
    const value = options[option.attributeName() as keyof Options]
    const isGiven = option.negate ? value === false : value !== undefined
    return isGiven ? [[`--${option.name()}`, value] as const] : []
  })
}

function formatFlagsIn(options: Options): Record<string, string> {
  const given = givenFlags(options, FORMAT_FLAGS)
  return Object.fromEntries(given.map(([flag, value]) => [flag, typeof value === 'string' ? value : '']))
}

async function describe(options: Options, preview: Preview, notify: (note: string) => void): Promise<void> {
  if ((options.output ?? options.compress) !== undefined)
    throw new UsageError('--describe prints its answer, so it takes no --output or --compress.')
  const unused = givenFlags(options, GROUPS['Query:'])
    .map(([flag]) => flag)
    .filter((flag) => !['--describe', '--to', '--tz'].includes(flag))
  if (unused.length > 0) notify(`--describe shows the input as it is, without ${unused.join(' and ')}.`)
  const { describeInput } = await import('../query/describe/describe.js')
  const { printDescriptions } = await import('../query/describe/print.js')
  printDescriptions(await describeInput(options, preview), options.to ?? 'table', process.stdout, notify)
}

async function run(input: string[], options: Options): Promise<void> {
  if (options.to === 'table' && (options.output ?? options.compress) !== undefined)
    throw new UsageError(
      '--to table is for reading on a screen. With --output or --compress, choose tsv, csv or ndjson.',
    )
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
  for (const [heading, options] of Object.entries(GROUPS)) {
    for (const option of options) command.addOption(option.helpGroup(heading))
  }
  withCommonOptions(command)
    .argument('[input...]', 'files, folders, globs, or - for standard input (the default)')
    .addHelpText('before', EXAMPLES)
    .addHelpText('after', HELP_AFTER)
    .action(run)
}
