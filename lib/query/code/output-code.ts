// The `output` of a query's job.

import type { Type } from '../../formats/columns/declared-types.js'
import { DAY_MS } from '../../formats/time/calendar.js'
import type { TableColumn } from '../../output/formats/parquet/table.js'
import { type Expression, fieldNameOf, isAsWritten, type ValueType } from '../plan/expression.js'
import type { OutputColumn, Plan } from '../plan/plan.js'
import { bucketInterval } from '../runtime/clock.js'
import type { PartitionColumn } from '../runtime/row-partitions.js'
import { isKeyAndTotal } from './group-code.js'
import { callCode, literal, quote } from './literals.js'
import type { Module } from './module.js'

const TYPES_IF_UNSEEN: Partial<Record<ValueType, TableColumn['ifUnseen']>> = {
  number: { kind: 'int64' },
  time: { kind: 'timestamp', digits: 3 },
  boolean: { kind: 'boolean' },
}

/** `ifNone` is the code of the row that stands for no records, if there is one. */
export function outputCode(plan: Plan, module: Module, ifNone: string | undefined): string {
  if (isKeyAndTotal(plan)) return `${module.imported('toTsv')}()`
  const written = plan.columns.slice(0, plan.columns.length - plan.partitions)
  const partitions = plan.columns.slice(written.length)
  const format =
    plan.to === 'parquet'
      ? parquetCode(plan, written, module, ifNone)
      : rowsCode(plan, written, module, ifNone)
  if (partitions.length === 0) return format
  return `${module.kit('inPartitions')}(${literal(partitions.map((column) => partitionOf(plan, column)))}, ${format})`
}

function rowsCode(plan: Plan, columns: readonly OutputColumn[], module: Module, ifNone?: string): string {
  const { to, partitions } = plan
  const hasNumerals = (value: Expression) =>
    isNumeric(value) || declaredTypeOf(plan, value)?.kind === 'decimal'
  const numeric = to === 'ndjson' ? columns.flatMap(({ value }, at) => (hasNumerals(value) ? at : [])) : []
  const rest = numeric.length > 0 ? [String(ifNone), literal(numeric)] : ifNone ? [ifNone] : []
  // Without a header, a partition's columns could not be read back by their names.
  const format = to === 'tsv' && partitions > 0 ? 'tsv with header' : to
  return `${module.kit('toRows')}(${[quote(format), literal(columns.map(({ name }) => name)), ...rest].join(', ')})`
}

function parquetCode(plan: Plan, written: readonly OutputColumn[], module: Module, ifNone?: string): string {
  if (plan.wholeRecords) {
    const { inFolders, header } = plan.wholeRecords
    const [{ value }] = written
    const reading = isText(plan, value) ? 'text' : 'field'
    const record = declaredTypeOf(plan, value)
    const fields = record?.kind === 'struct' ? record.fields : header.map((name) => [name] as const)
    const known = fields
      .filter(([name]) => !inFolders.includes(name))
      .map(([name, declared]): TableColumn => ({ name, reading, declared }))
    return callCode(module.kit('toParquetRecords'), reading, inFolders, known, plan.addedFields)
  }
  const columns = written.map(({ name, value }): TableColumn => {
    const source = sourceOf(plan, value)
    const isTotal = isNumeric(value) || (source.type === 'number' && source.node !== 'field')
    const reading = isTotal
      ? 'total'
      : isText(plan, source)
        ? 'text'
        : source.type === 'string'
          ? 'string'
          : 'field'
    return { name, reading, ifUnseen: TYPES_IF_UNSEEN[source.type], declared: declaredTypeOf(plan, value) }
  })
  return `${module.kit('toParquetRows')}(${[literal(columns), ...(ifNone ? [ifNone] : [])].join(', ')})`
}

function partitionOf(plan: Plan, { name, value }: OutputColumn): PartitionColumn {
  const source = sourceOf(plan, value)
  const interval = source.node === 'bucket' ? bucketInterval(source.width) : undefined
  const areDays = interval && (interval.months !== undefined || interval.ms % DAY_MS === 0)
  return { name, areDays, isText: isText(plan, source) || undefined }
}

/** Whether a numeral in it is a number with more digits than a float holds. */
function isNumeric(value: Expression): boolean {
  const isTotal = value.node === 'total' || (value.node === 'call' && value.callee === 'asTime')
  return isTotal && !isAsWritten(value) && value.type !== 'string' && value.type !== 'text'
}

/** For a group's key: what it is made from. */
function sourceOf({ grouping }: Plan, value: Expression): Expression {
  return value.node === 'key' && grouping ? grouping.keys[value.index ?? 0] : value
}

/** For a field as it is, or a key, `first` or `last` that is one: the type that its files declare. */
function declaredTypeOf(plan: Plan, value: Expression): Type | undefined {
  const picked = value.node === 'total' && value.isPicked && plan.grouping?.aggregates[value.index].operand
  const source = picked || sourceOf(plan, value)
  const name = source.node === 'field' && source.place === 'whole' ? '' : fieldNameOf(source)
  return name === undefined ? undefined : plan.format.declared?.get(name)
}

/** Whether it comes from somewhere that has only text, which may therefore spell a number. */
function isText({ format }: Plan, value: Expression): boolean {
  const isOfText = (format.shape === 'text' || format.shape === 'table') && !value.isTyped
  return value.type === 'any' && (value.isText === true || isOfText)
}
