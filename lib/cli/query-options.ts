// The options of `riffle query`.

import { type Command, Option } from 'commander'
import { FORMATS, formatsWithFlag } from '../formats/registry.js'
import { TIME_FLAGS } from '../formats/time/flags.js'
import type { QueryOptions } from '../query/plan/query.js'
import { type CommonOptions, repeatable, withCommonOptions } from './common-options.js'

export type Options = QueryOptions & CommonOptions & { explain?: boolean }

const OUTPUTS = ['table', 'tsv', 'csv', 'ndjson', 'parquet']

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

export const GROUPS: Record<string, Option[]> = {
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
    repeatable('--partition-by <list>', 'write name=value/ folders by these columns, under --output'),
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

export const QUERY_OPTIONS = Object.values(GROUPS).flat()

/** Those of `declared` that were given, with their values. */
export function givenFlags(options: Options, declared: readonly Option[]) {
  return declared.flatMap((option) => {
    const value = options[option.attributeName() as keyof Options]
    const isGiven = option.negate ? value === false : value !== undefined
    return isGiven ? [[`--${option.name()}`, value] as const] : []
  })
}

export function formatFlagsIn(options: Options): Record<string, string> {
  const given = givenFlags(options, FORMAT_FLAGS)
  return Object.fromEntries(given.map(([flag, value]) => [flag, typeof value === 'string' ? value : '']))
}

export function withQueryOptions(command: Command): Command {
  for (const [heading, options] of Object.entries(GROUPS)) {
    for (const option of options) command.addOption(option.helpGroup(heading))
  }
  return withCommonOptions(command)
}
