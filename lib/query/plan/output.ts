// The columns of a query's result, and their order.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { parseCount } from '../../base/units.js'
import { columnNamed } from '../../formats/csv/header.js'
import { Aggregates, isPick } from './aggregates.js'
import { bind, type Scope } from './bind.js'
import { call, type Expression, script } from './expression.js'
import { refuseConstant } from './fields.js'
import { condition, logical } from './operators.js'
import { partitionsOf, recordsInPartitions, withPartitions } from './partitions.js'
import type { Order, OutputColumn, Plan, RecordTime, SortKey } from './plan.js'
import type { QueryOptions } from './query.js'
import { listItems, parseExpression, unquoted, withoutSqlCounts } from './syntax.js'

type Output = Pick<Plan, 'grouping' | 'columns' | 'orders' | 'partitions' | 'to' | 'wholeRecords'>

/** A column, with the text that it was asked for by. */
interface Item extends OutputColumn {
  readonly text: string
}

/** `EXPRESSION as NAME` in its two parts. */
export function renamed(item: string): { text: string; name?: string } {
  const [, text = item, name] = /^(.+)\s+as\s+([\p{L}\w$]+|"[^"]+"|'[^']+')$/isu.exec(item) ?? []
  return { text, name: name && unquoted(name) }
}

/** Whether a format tells a number from text. */
export const keepsTypes = (to: Plan['to']) => to === 'ndjson' || to === 'parquet'

function itemsOf(flag: string, lists: readonly string[] | undefined, scope: Scope): Item[] {
  return listItems(flag, lists).map((item) => {
    const { text, name } = renamed(item)
    const parsed = scope.aggregates ? withoutSqlCounts(flag, text) : text
    const value = bind(flag, parsed, scope)
    if (name === undefined && !scope.aggregates) refuseConstant(flag, value)
    return { name: name ?? (parsed === text ? value.name : text), text, value }
  })
}

/** `otherwise` is given a text that names no item. A minus is a direction only if it applies to all the rest. */
function sortKeys(
  lists: readonly string[] | undefined,
  items: readonly Item[],
  otherwise: (text: string) => Expression,
): SortKey[] {
  return listItems('--sort', lists).map((item) => {
    const [, signed, direction] = /^(.*?)(?:[\s:]+(asc|desc))?$/is.exec(item) as RegExpExecArray
    const rest = signed.slice(1).trim()
    const hasMinus =
      signed.startsWith('-') &&
      (itemIndex(rest, items) >= 0 || parseExpression('--sort', signed).type === 'UnaryExpression')
    const text = hasMinus ? rest : signed
    const value = items[itemIndex(text, items)]?.value ?? otherwise(text)
    return { value, isDescending: hasMinus || direction?.toLowerCase() === 'desc' }
  })
}

/** The column that `--sort` means by a name, an expression, a number from 1, or a bare `count`; or -1. */
function itemIndex(wanted: string, items: readonly Item[]): number {
  if (/^\d+$/.test(wanted)) return +wanted <= items.length ? +wanted - 1 : -1
  const spelling = (text: string) => text.replace(/\s/g, '').replace(/^count\(\*?\)$/i, 'count()')
  const exact = items.findIndex(
    ({ name, text }) => name === unquoted(wanted) || [name, text].map(spelling).includes(spelling(wanted)),
  )
  const calls = items.filter(({ text }) => text.startsWith(`${wanted}(`))
  return exact < 0 && calls.length === 1 ? items.indexOf(calls[0]) : exact
}

const namesOf = (columns: readonly Item[]) => columns.map(({ name }) => name).join(', ')

function noSuchColumn(text: string, columns: readonly Item[]): UsageError {
  return new UsageError(printable(`--sort: there is no column ${text}. The columns are ${namesOf(columns)}.`))
}

/** The aggregates that it calls are added to the scope's. */
function havingOf(texts: readonly string[], items: readonly Item[], scope: Scope): Expression {
  const columns: Scope['columns'] = {
    find(text) {
      const value = items[itemIndex(text, items)]?.value
      // In any format, a key holds true and false as text.
      return value?.node === 'key' ? { ...value, isText: true } : value
    },
    problemWith: (field) =>
      `there is no column ${field}. The columns are ${namesOf(items)}. Put a field inside an aggregate, ` +
      `as in max(${field}), or test each record with --where`,
  }
  return texts
    .map((text) => bind('--having', withoutSqlCounts('--having', text), { ...scope, columns }))
    .map((test) => condition(test, scope.fields.areText))
    .reduce((all, next) => logical('&&', all, next, ''))
}

function perKeys(lists: readonly string[] | undefined, keys: readonly Item[]): SortKey[] {
  const items = listItems('--per', lists).map((text) => {
    const item = keys[itemIndex(text, keys)]
    if (item) return item
    throw new UsageError(
      printable(`--per: ${text} is not in --by, which has ${namesOf(keys)}. Add it there.`),
    )
  })
  if (new Set(items).size === keys.length)
    throw new UsageError(
      "--per has every column of --by, which leaves nothing to rank. Write it as in --by 'status, path' --per status.",
    )
  return items.map(({ value }) => ({ value, isDescending: false }))
}

export function groupsOf(
  options: QueryOptions,
  scope: Scope,
  recordTime: () => RecordTime | undefined,
  limit?: number,
): Output {
  const { to = 'tsv' } = options
  const aggregates = new Aggregates(scope.fields.areText)
  const by = itemsOf('--by', options.by, scope)
  const totals = itemsOf('--agg', options.agg ?? ['count()'], { ...scope, aggregates }).map((item) =>
    aggregates.isOfTimeField(item.value)
      ? { ...item, value: call('asTime', [item.value], 'any', item.name) }
      : item,
  )
  if (aggregates.list.length === 0)
    throw new UsageError('--agg needs an aggregate, such as count() or sum(bytes).')

  const keyItems = by.map(({ name, text, value }, index): Item => {
    const key: Expression = { node: 'key', index: by.length > 1 ? index : undefined, type: value.type, name }
    // JSON tells 200 from "200", although they are one group. A format of text has no such difference.
    const mayBeEither =
      value.type === 'text' ||
      (value.type === 'any' && !(scope.fields.areText && value.node === 'field' && !value.isTyped))
    if (!keepsTypes(to) || !mayBeEither) return { name, text, value: key }
    const isText = script(['typeof ', value, " === 'string'"], 'boolean', name, false)
    return { name, text, value: key, texts: aggregates.totalOf('count', isText, name) }
  })
  const columns = [...keyItems, ...totals]
  const having = options.having && havingOf(options.having, columns, { ...scope, aggregates })
  const keys = sortKeys(options.sort, columns, (text) => {
    throw noSuchColumn(text, columns)
  })

  const orders: Order[] = []
  if (options.top !== undefined) {
    const top = parseCount('--top', options.top)
    const per = perKeys(options.per, keyItems)
    orders.push({
      keys: [...per, { value: totals[0].value, isDescending: true }],
      limit: keys.length > 0 ? top : Math.min(top, limit ?? top),
      ...(per.length > 0 && { per: per.length }),
    })
  }
  const isOrdered = keys.length > 0 || (limit !== undefined && (orders.length === 0 || options.per))
  if (by.length > 0 ? isOrdered : limit === 0) orders.push({ keys, limit })
  return {
    grouping: {
      keys: by.map(({ value }) => value),
      aggregates: aggregates.list,
      time: aggregates.list.some(isPick) ? recordTime() : undefined,
      having,
    },
    ...withPartitions(
      columns,
      partitionsOf(options.partitionBy, columns, (text) => columns[itemIndex(text, columns)]),
    ),
    orders,
    to,
  }
}

export function listingOf(
  options: QueryOptions,
  scope: Scope,
  names: readonly string[],
  limit?: number,
): Output {
  const { format, unnested, folders } = scope.fields
  const itemAt = (...path: string[]): Item => {
    const value = scope.fields.at(path)
    return { name: value.name, text: value.name, value }
  }
  const isTable = format.shape === 'table'
  // Lines that mean nothing without their header cannot go into partitions as they are.
  const selfDescribing = isTable ? 'csv' : format.needsHeader ? 'ndjson' : undefined
  const asked = options.to ?? (options.partitionBy && !options.select ? selfDescribing : undefined)
  const hasFixedColumns = (format.types || isTable || format.isColumnar) && names.length > 0
  let to: Plan['to'] = asked ?? 'tsv'
  let columns = itemsOf('--select', options.select, scope)
  if (columns.length === 0) {
    // The line of a format that is stored by column is its record as JSON.
    const wantsLines = asked === undefined || (asked === 'ndjson' && format.isColumnar)
    if (wantsLines || format.shape === 'line') {
      columns = [itemAt('line')]
      if (wantsLines) to = 'text'
    } else if (to === 'ndjson') {
      columns = [itemAt('r')]
      to = 'json'
    } else if (to === 'parquet' && !(hasFixedColumns && format.types)) {
      columns = [itemAt('r')]
    } else if (hasFixedColumns) {
      const isOwn = (name: string) => (format.types ? names.includes(name) : columnNamed(name, names) >= 0)
      const isMember = (name: string) =>
        format.isColumnar && names.some((other) => name.startsWith(`${other}.`))
      columns = [
        ...names.filter((name) => !isMember(name)),
        ...folders.added.filter((name) => !isOwn(name)),
      ].map((name) => itemAt('r', name))
    } else {
      throw new UsageError(`--to ${to} needs --select, because ${format.name} records have no fixed columns.`)
    }
    if (unnested.length > 0)
      throw new UsageError(`--unnest needs --select or --by, as in --select ${printable(unnested[0])}.`)
  }
  const keys = sortKeys(options.sort, columns, (text) => {
    if (/^\d+$/.test(text)) throw noSuchColumn(text, columns)
    const value = bind('--sort', text, scope)
    refuseConstant('--sort', value)
    return value
  })
  // With no --select, the whole record is written, and anything in it can name a folder.
  const partitionNamed = (text: string) =>
    columns[itemIndex(text, columns)] ??
    (options.select ? undefined : itemsOf('--partition-by', [text], scope)[0])
  const partitions = partitionsOf(options.partitionBy, columns, partitionNamed)
  const orders = keys.length > 0 || limit !== undefined ? [{ keys, limit }] : []
  const parts = options.select
    ? withPartitions(columns, partitions)
    : recordsInPartitions(columns, partitions, to, scope.fields, names)
  return { ...parts, orders, to }
}
