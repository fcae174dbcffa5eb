// A query's options, checked and turned into a plan.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { parseCount } from '../../base/units.js'
import { timeOptionsOf } from '../../formats/time/flags.js'
import type { FormatOptions, QueryFormat } from '../formats.js'
import type { FolderNames } from '../path-names.js'
import { bind, type Scope } from './bind.js'
import { read } from './expression.js'
import { Fields, timeStandIn } from './fields.js'
import { joinTables, type LookupRequest } from './lookups.js'
import { condition } from './operators.js'
import { groupsOf, listingOf, renamed } from './output.js'
import type { Period, Plan, RecordTime, Unnest } from './plan.js'
import { listItems } from './syntax.js'
import { loosely, parseTimeBound, TIME_FIELDS } from './times.js'

const OTHER_SPELLINGS = ['Time', 'Timestamp', 'createdAt']

/** The options of `riffle query`, as the command line gives them. */
export interface QueryOptions extends FormatOptions {
  describe?: boolean
  unnest?: string[]
  lookup?: string[]
  /** Each `lookup`, once its table has been previewed. */
  tables?: readonly LookupRequest[]
  where?: string[]
  allFiles?: boolean
  select?: string[]
  by?: string[]
  agg?: string[]
  sort?: string[]
  having?: string[]
  top?: string
  per?: string[]
  limit?: string
  since?: string
  until?: string
  time?: string
  to?: 'table' | 'tsv' | 'csv' | 'ndjson' | 'parquet'
  partitionBy?: string[]
}

/** `found` are the fields of the first records, where the format does not fix them. */
export function planOf(
  options: QueryOptions,
  format: QueryFormat,
  found: readonly string[],
  folders?: FolderNames,
  nowMs = Date.now(),
): Plan {
  const isGrouped = options.by || options.agg
  if (isGrouped && options.select)
    throw new UsageError(
      '--select lists records, so it cannot go with --by or --agg. Put its columns in --by.',
    )
  if (options.top !== undefined && !options.by)
    throw new UsageError("--top needs --by. For the largest records, use --sort 'FIELD desc' --limit N.")
  if (options.having && !isGrouped)
    throw new UsageError('--having keeps groups, so it needs --by or --agg. To keep records, use --where.')
  if (options.partitionBy && options.agg && !options.by)
    throw new UsageError('--partition-by needs --by, since the totals are otherwise one row.')
  if (options.per && options.top === undefined)
    throw new UsageError("--per needs --top, as in --by 'status, path' --top 3 --per status.")

  // Each element of a list may use its whole record again, so `--unnest` can cost the square of a record's size.
  let isBounded = [options.regex, options.flags?.['--record-start'], options.unnest].every(
    (given) => given === undefined,
  )
  const fields = new Fields(format, folders, timeStandIn(format, found, folders))
  const times = timeOptionsOf({ flags: options.flags ?? {}, timeZone: options.tz })
  const scope: Scope = {
    times,
    fields,
    onUnbounded() {
      isBounded = false
    },
  }
  const names = format.types ? [...format.types.keys()] : found
  const finishLookups = joinTables(options.tables ?? [], scope)
  const recordTime = () => recordTimeOf(options, scope, names)
  const period = periodOf(options, scope, recordTime, names, nowMs)
  const unnests = listItems('--unnest', options.unnest).map((text) => unnestOf(text, scope))
  const filters = (options.where ?? []).map((text) => condition(bind('--where', text, scope), fields.areText))
  const limit = options.limit === undefined ? undefined : parseCount('--limit', options.limit)
  const output = isGrouped
    ? groupsOf(options, scope, recordTime, limit)
    : listingOf(options, scope, names, limit)
  const columnNames = output.columns.map(({ name }) => name)
  const repeated = columnNames.find((name, at) => columnNames.indexOf(name) < at)
  if (repeated !== undefined)
    throw new UsageError(`Two columns are called ${printable(repeated)}. Rename one, as in "x as y".`)
  const lookups = finishLookups()
  return {
    times,
    format,
    fields: [...fields.names],
    pathFields: [...fields.fromPath],
    isWholeRead: fields.isWholeRead,
    addedFields: fields.isWholeRead ? fields.folders.added : [],
    period,
    unnests,
    lookups,
    filters,
    ...output,
    isBounded,
    takesRecordAsList: fields.takesRecordAsList,
  }
}

export function noTimeField(names: readonly string[]): UsageError {
  return new UsageError(
    `Name the field that holds the time with --time. The fields found are: ${printable(names.join(', '))}.`,
  )
}

/** A relative time is made absolute here, so that every task, and `--state`, sees the same one. */
function periodOf(
  { since, until }: QueryOptions,
  scope: Scope,
  recordTime: () => RecordTime | undefined,
  names: readonly string[],
  nowMs: number,
): Period | undefined {
  if (since === undefined && until === undefined) return undefined
  const fromMs = since === undefined ? -Infinity : parseTimeBound('--since', since, nowMs, scope.times)
  const toMs = until === undefined ? Infinity : parseTimeBound('--until', until, nowMs, scope.times)
  if (fromMs >= toMs) throw new UsageError('--since must be earlier than --until.')
  const time = recordTime()
  if (!time) throw noTimeField(names)
  const isFound = (field: string) =>
    scope.fields.format.hasOpeningTime || names.some((name) => loosely(name) === loosely(field))
  return { fromMs, toMs, time, usualField: Array.isArray(time) ? time.find(isFound) : undefined }
}

/** Undefined if the format's records cannot have one. */
function recordTimeOf(
  { time }: QueryOptions,
  scope: Scope,
  names: readonly string[],
): RecordTime | undefined {
  if (time !== undefined) return read('time', bind('--time', time, scope))
  const { types, shape, hasOpeningTime } = scope.fields.format
  if (hasOpeningTime) return ['time']
  // A table's names match in any case already.
  const known = types
    ? names
    : shape === 'table'
      ? TIME_FIELDS
      : [...TIME_FIELDS, ...OTHER_SPELLINGS, ...names]
  const fields = TIME_FIELDS.flatMap((usual) => known.filter((name) => loosely(name) === loosely(usual)))
  if (scope.fields.timeField) fields.push(scope.fields.timeField)
  return fields.length > 0 ? [...new Set(fields)] : undefined
}

function unnestOf(item: string, scope: Scope): Unnest {
  const { text, name = /^[A-Za-z_$][\w$]*$/.exec(item)?.[0] } = renamed(item)
  if (name === undefined)
    throw new UsageError(`--unnest needs a name for each element, as in '${printable(item)} as item'.`)
  const list = bind('--unnest', text, scope)
  scope.fields.usedAsList(list)
  scope.fields.unnested.push(name)
  return { name, list }
}
