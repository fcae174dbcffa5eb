// A query's options, checked and compiled: which records, which columns, and in what order.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { parseCount } from '../../base/units.js'
import { type Aggregate, AggregateCalls } from '../code/aggregate-calls.js'
import { compileExpression, type Scope } from '../code/expression.js'
import { quote } from '../code/literals.js'
import {
  asCondition,
  asDate,
  asKey,
  asNatural,
  isNumeric,
  isPlain,
  type Term,
  valueCode,
} from '../code/terms.js'
import type { FormatOptions, QueryFormat } from '../formats.js'
import type { RowFormat } from '../runtime/to-rows.js'
import { Fields } from './fields.js'
import { listItems } from './syntax.js'
import { parseTimeBound } from './times.js'

const TIME_FIELDS = ['time', 'timestamp', '@timestamp', 'ts', 'datetime', 'date', 'created_at']

/** The options of `riffle query`, as the command line gives them. */
export interface QueryOptions extends FormatOptions {
  where?: string[]
  select?: string[]
  by?: string[]
  agg?: string[]
  sort?: string[]
  top?: string
  limit?: string
  since?: string
  until?: string
  time?: string
  to?: 'table' | 'tsv' | 'csv' | 'ndjson'
}

/** One sort of the rows, and how many are kept. With no keys, they keep their order. */
export interface SortStep {
  readonly keys: readonly string[]
  readonly limit?: number
}

/** A query as pieces of code. */
export interface Query {
  readonly fields: Fields
  readonly timeZone?: string
  readonly conditions: readonly string[]
  /** What to group by, if the query has aggregates. */
  readonly keys: readonly string[]
  readonly aggregates: readonly Aggregate[]
  /** The output's columns. Their code reads `record`, or in a query with aggregates `group` and `totals`. */
  readonly columns: readonly { readonly name: string; readonly code: string }[]
  readonly sortSteps: readonly SortStep[]
  readonly to: RowFormat
}

/** `found` are the fields of the first records, where the format does not fix them. */
export function queryOf(
  options: QueryOptions,
  format: QueryFormat,
  found: readonly string[],
  nowMs = Date.now(),
): Query {
  const fields = new Fields(format)
  const scope: Scope = { fields, timeZone: options.tz }
  const names = format.types ? [...format.types.keys()] : found
  const conditions = [
    ...timeConditions(options, scope, names, nowMs),
    ...(options.where ?? []).map((text) =>
      asCondition(compileExpression('--where', text, scope), fields.isText),
    ),
  ]
  const isGrouped = options.by || options.agg
  if (isGrouped && options.select)
    throw new UsageError(
      '--select lists records, so it cannot go with --by or --agg. Put its columns in --by.',
    )
  if (options.top !== undefined && !options.by)
    throw new UsageError("--top needs --by. For the largest records, use --sort 'FIELD desc' --limit N.")
  const limit = options.limit === undefined ? undefined : parseCount('--limit', options.limit)
  const output = isGrouped ? groupsOf(options, scope, limit) : listingOf(options, scope, names, limit)
  const columnNames = output.columns.map(({ name }) => name)
  const repeated = columnNames.find((name, at) => columnNames.indexOf(name) < at)
  if (repeated !== undefined)
    throw new UsageError(`Two columns are called ${printable(repeated)}. Rename one, as in "x as y".`)
  return { fields, timeZone: options.tz, conditions, ...output }
}

/** The table view is drawn from TSV. */
const rowFormatOf = ({ to = 'tsv' }: QueryOptions): RowFormat => (to === 'table' ? 'tsv' : to)

/** A relative time is made absolute here, so that every task, and `--state`, sees the same one. */
function timeConditions(options: QueryOptions, scope: Scope, names: readonly string[], nowMs: number) {
  const { since, until, time, tz } = options
  if (since === undefined && until === undefined) return []
  const field = TIME_FIELDS.map((usual) => names.find((name) => name.toLowerCase() === usual)).find(Boolean)
  if (time === undefined && field === undefined && names.length > 0)
    throw new UsageError(
      `Name the field that holds the time with --time. The fields found are: ${printable(names.join(', '))}.`,
    )
  const term = time ? compileExpression('--time', time, scope) : scope.fields.read(['r', field ?? 'time'])
  const from = since === undefined ? -Infinity : parseTimeBound('--since', since, nowMs, tz)
  const to = until === undefined ? Infinity : parseTimeBound('--until', until, nowMs, tz)
  if (from >= to) throw new UsageError('--since must be earlier than --until.')
  const code = (ms: number) => (Number.isFinite(ms) ? `${ms} /* ${new Date(ms).toISOString()} */` : ms)
  return [`within(${asDate(term)}, ${code(from)}, ${code(to)})`]
}

/** The items of a list, each perhaps renamed with `as`. */
function columnsOf(flag: string, lists: readonly string[] | undefined, scope: Scope) {
  return listItems(flag, lists).map((item) => {
    const [, text = item, word, quoted] = /^(.+)\s+as\s+(?:([\p{L}\w$]+)|"([^"]+)")$/isu.exec(item) ?? []
    const term = compileExpression(flag, text, scope)
    return { name: word ?? quoted ?? term.name, text, term }
  })
}

/** Each item of `--sort` as a key. `keyOf` is given its text, without the direction. */
function sortKeys(lists: readonly string[] | undefined, keyOf: (text: string) => string): string[] {
  return listItems('--sort', lists).map((item) => {
    const [, minus, text, direction] = /^(-?)(.*?)(?:[\s:]+(asc|desc))?$/is.exec(item) as RegExpExecArray
    return minus || direction?.toLowerCase() === 'desc' ? `desc(${keyOf(text)})` : keyOf(text)
  })
}

/** The column that `--sort` means by a name, an expression, a number from 1, or a bare `count`; or -1. */
function columnIndex(wanted: string, columns: readonly { name: string; text: string }[]): number {
  if (/^\d+$/.test(wanted)) return +wanted <= columns.length ? +wanted - 1 : -1
  const unspaced = (text: string) => text.replace(/\s/g, '')
  const exact = columns.findIndex(({ name, text }) => [name, text].map(unspaced).includes(unspaced(wanted)))
  const calls = columns.filter(({ text }) => text.startsWith(`${wanted}(`))
  return exact < 0 && calls.length === 1 ? columns.indexOf(calls[0]) : exact
}

function groupsOf(options: QueryOptions, scope: Scope, limit?: number) {
  const { isText } = scope.fields
  const calls = new AggregateCalls(isText)
  const by = columnsOf('--by', options.by, scope)
  const totals = columnsOf('--agg', options.agg ?? ['count()'], { ...scope, aggregate: calls.add })
  if (calls.list.length === 0)
    throw new UsageError('--agg needs an aggregate, such as count() or sum(bytes).')
  const all = [...by, ...totals]
  function cell(at: number): string {
    const { name, term } = all[at]
    const value = asNatural({ code: `finite(row[${at}])`, type: term.type, name })
    return `key(${value}, ${quote(name)})`
  }
  const keys = sortKeys(options.sort, (text) => {
    const at = columnIndex(text, all)
    if (at >= 0) return cell(at)
    const names = all.map(({ name }) => name).join(', ')
    throw new UsageError(
      `--sort: there is no column ${printable(text)}. The columns are ${printable(names)}.`,
    )
  })

  const sortSteps: SortStep[] = []
  if (options.top !== undefined) {
    const top = parseCount('--top', options.top)
    sortSteps.push({
      keys: [`desc(${cell(by.length)})`],
      limit: keys.length > 0 ? top : Math.min(top, limit ?? top),
    })
  }
  if (by.length > 0 && (keys.length > 0 || (limit !== undefined && sortSteps.length === 0)))
    sortSteps.push({ keys, limit })
  const columns = all.map(({ name, term }, at) => ({
    name,
    code: at >= by.length ? valueCode(term) : by.length > 1 ? `group[${at}]` : 'group',
  }))
  const to = rowFormatOf(options)
  return { keys: by.map(({ term }) => asKey(term, isText)), aggregates: calls.list, columns, sortSteps, to }
}

function listingOf(options: QueryOptions, scope: Scope, names: readonly string[], limit?: number) {
  const { format } = scope.fields
  const column = (path: string[]) => {
    const term = scope.fields.read(path)
    return { name: term.name, text: term.name, term }
  }
  let to = rowFormatOf(options)
  let selected = columnsOf('--select', options.select, scope)
  if (selected.length === 0) {
    if (options.to === undefined || format.shape === 'line') {
      selected = [column(['line'])]
      if (options.to === undefined) to = 'text'
    } else if (to === 'ndjson') {
      selected = [column(['r'])]
      to = 'json'
    } else if ((format.types || format.shape === 'table') && names.length > 0) {
      selected = names.map((name) => column(['r', name]))
    } else {
      throw new UsageError(
        `--to ${options.to} needs --select, because ${format.name} records have no fixed columns.`,
      )
    }
  }
  const keys = sortKeys(options.sort, (text) => {
    const term: Term = selected[columnIndex(text, selected)]?.term ?? compileExpression('--sort', text, scope)
    return isPlain(term) ? term.code : `key(${asNatural(term)}, ${quote(term.name)})`
  })
  const columns = selected.map(({ name, term }) => ({
    name,
    code: isNumeric(term) && !isPlain(term) ? `number(${valueCode(term)}, ${quote(name)})` : valueCode(term),
  }))
  const sortSteps = keys.length > 0 || limit !== undefined ? [{ keys, limit }] : []
  return { keys: [], aggregates: [], columns, sortSteps, to }
}
