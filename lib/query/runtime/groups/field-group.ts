// A group whose key and operands are fields as they are. The kernel makes its entries, a batch at a time.

import { Column } from '../../../kernel/column.js'
import {
  COUNT_OPERATION,
  DISTINCT_OPERATION,
  MAX_OPERATION,
  MEAN_OPERATION,
  MIN_OPERATION,
  PERCENTILES_OPERATION,
  SUM_OPERATION,
} from '../../../kernel/constants.js'
import { type EntryItem, fieldScanner } from '../../../kernel/field-scanner.js'
import type { Emitter } from '../../../task/emitter.js'
import type { Field } from '../field.js'
import type { Spelling } from '../spelling.js'
import type { Unnest } from '../unnest.js'
import { Group } from './group.js'
import type { AggregateDefinition } from './results.js'

const OPERATIONS = {
  count: COUNT_OPERATION,
  sum: SUM_OPERATION,
  mean: MEAN_OPERATION,
  min: MIN_OPERATION,
  max: MAX_OPERATION,
  distinct: DISTINCT_OPERATION,
  percentiles: PERCENTILES_OPERATION,
}

type Kind = keyof typeof OPERATIONS

export class FieldGroup extends Group {
  private readonly kinds: readonly Kind[]

  /** `count` has null for its operand. No aggregate is a sketch. */
  constructor(
    spelling: Spelling,
    emitter: Emitter,
    private readonly keys: readonly Field[],
    private readonly operands: readonly (Field | null)[],
    aggregates: readonly AggregateDefinition[],
  ) {
    super(spelling, emitter, keys.length > 1)
    this.kinds = aggregates.map((one) => (typeof one === 'string' ? one : 'percentiles') as Kind)
  }

  addRecord(): void {
    const { keys, operands, kinds } = this
    if (keys.length === 0) this.by(null)
    for (const key of keys) this.byField(key)
    for (let at = 0; at < kinds.length; at++) this.addOperand(kinds[at], at, operands[at] as Field)
  }

  addRows(rows: Int32Array, unnest?: Unnest): Int32Array {
    const { keys, kinds, emitter } = this
    const split = unnest?.scanned()
    unnest?.element.moveTo(split?.parts ?? Column.EMPTY)
    const fields = [...keys, ...this.operands]
    if ((unnest && !split) || fields.some((field) => field?.column === Column.EMPTY))
      return rows.map((_, at) => at)
    const items = fields.map((field, at): EntryItem => {
      const isPart = field === unnest?.element
      field?.readForms(isPart || rows.length === field.column.range.count ? undefined : rows)
      const operation = OPERATIONS[kinds[at - keys.length] ?? 'count']
      return { cells: (field?.column ?? Column.EMPTY).range, isPart, operation }
    })
    const plan = { keys: keys.length, items, firsts: split?.firsts, isUtc: this.spelling.clock.isUtc }
    return fieldScanner().entries(plan, rows, (block, count) => emitter.emitRecords(block, count))
  }

  private addOperand(kind: Kind, at: number, field: Field): void {
    if (kind === 'count') this.count(at)
    else if (kind === 'sum') this.sumField(at, field)
    else if (kind === 'mean') this.meanField(at, field)
    else if (kind === 'min') this.minField(at, field)
    else if (kind === 'max') this.maxField(at, field)
    else if (kind === 'distinct') this.distinctField(at, field)
    else this.percentilesField(at, field)
  }
}
