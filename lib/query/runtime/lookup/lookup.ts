// `--lookup`: the table's row for the current record. It is found only when one of its fields is read, so a lookup
// can use an element or another lookup, and a record that --where drops first costs nothing.

import { Column } from '../../../kernel/column.js'
import { Field } from '../field.js'
import type { Fields, JoinedRow, ScannedRecord } from '../scanned-record.js'
import type { Spelling } from '../spelling.js'
import { NO_ROW } from './keyed-rows.js'
import { Table, type TableDefinition, type TableSettings } from './table.js'

export interface LookupDefinition {
  readonly name: string
  readonly table: TableDefinition
  /** The record's key. */
  on(fields: Fields, record: ScannedRecord): unknown
}

/** What limits the reading of some tables. */
interface Loading {
  /** For all of them together. */
  readonly roomBytes: number
  readonly mostRows?: number
  onBatch?(): void
}

export async function loadTables(
  lookups: readonly LookupDefinition[],
  spelling: Spelling,
  settings: TableSettings,
  { roomBytes, mostRows, onBatch }: Loading,
): Promise<Table[]> {
  const tables: Table[] = []
  for (const { name, table } of lookups)
    tables.push(
      await new Table(name, table, spelling, settings, onBatch).load(roomBytes - bytesOf(tables), mostRows),
    )
  return tables
}

export const bytesOf = (tables: readonly Table[]) => tables.reduce((total, { bytes }) => total + bytes, 0)

export class Lookup implements JoinedRow {
  readonly columns: readonly Field[]
  private lastKey: unknown = undefined
  private lastRow = NO_ROW

  constructor(
    private readonly definition: LookupDefinition,
    readonly table: Table,
    private readonly record: ScannedRecord,
  ) {
    this.columns = table.columnNames.map((name, at) => new TableField(name, record, this, at))
  }

  enterBatch(): void {
    for (const column of this.columns) column.moveTo(Column.EMPTY)
  }

  row(): number {
    const key = this.definition.on(this.record.fields, this.record)
    if (key !== this.lastKey) this.lastRow = this.table.rowFor(key)
    this.lastKey = key
    return this.lastRow
  }
}

/** Its text is read as the row's own file writes numbers and times. */
class TableField extends Field {
  constructor(
    name: string,
    record: ScannedRecord,
    private readonly lookup: Lookup,
    private readonly at: number,
  ) {
    super(name, record, record, () => lookup.table.valueAt(lookup.row(), at))
  }

  override notation() {
    return this.lookup.table.styleAt(this.lookup.row(), this.at)?.notation
  }

  override timeHints() {
    return this.lookup.table.styleAt(this.lookup.row(), this.at)?.timeHints
  }

  override dateBeside(): undefined {
    return undefined
  }
}
