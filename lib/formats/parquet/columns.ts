// Rows for a query. A field that is one plain leaf becomes cells. Any other is taken from a record.

import type { Place, SplitSource } from '../../input/format.js'
import { CellWriter } from '../../kernel/cell-writer.js'
import type { Column } from '../../kernel/column.js'
import { fieldScanner, mostRowsFor } from '../../kernel/field-scanner.js'
import { type AddedFields, CellBatch } from '../columns/cell-batch.js'
import { rowsUpTo } from '../columns/column-batch.js'
import type { ColumnNeeds } from '../columns/offers.js'
import { columnNamed } from '../csv/header.js'
import type { Zone } from '../time/calendar.js'
import { dateNamesFor } from '../time/date-beside.js'
import { Assembly, valueAt } from './assembly.js'
import { hasCells, printedBytesOf, writeCells } from './cells.js'
import { readFooter } from './footer.js'
import { type JsonWriter, jsonTextOf, jsonWriterFor } from './json-text.js'
import { RowGroupReader, type Slice } from './row-groups.js'
import { type Leaf, leavesOf, type StructNode } from './schema.js'
import { leafNamed, matchesOf, select } from './selection.js'
import { groupsPassing } from './statistics.js'

/** The columns in which a query will look for the date of any field that may be a time of day. */
function datesBeside(schema: StructNode, names: readonly string[]): string[] {
  const columns = schema.members.map(({ name }) => name)
  return names
    .filter((name) => ['text', 'other'].includes(leafNamed(schema, name)?.type.kind ?? ''))
    .flatMap(dateNamesFor)
    .filter((name) => !names.includes(name))
    .map((name) => columns[columnNamed(name, columns)] ?? name)
}

/** How one file gives a query's fields. */
class Layout {
  /** All that is read, and its leaves. */
  readonly shape: StructNode
  readonly leaves: readonly Leaf[]
  /** Each column of cells but the first, as its place in `leaves`. */
  readonly cellLeaves: number[] = []
  readonly columnOf: readonly number[]
  /** For the fields that have no cells, if there are any. */
  readonly assembly?: Assembly
  readonly write: JsonWriter

  constructor(
    schema: StructNode,
    names: readonly string[],
    readonly isWhole: boolean,
  ) {
    const pathsOf = (some: readonly string[]) =>
      some.flatMap((name) => matchesOf(schema, name)).map(({ path }) => path)
    this.shape = select(schema, isWhole ? undefined : pathsOf([...names, ...datesBeside(schema, names)]))
    this.leaves = leavesOf(this.shape)
    this.write = jsonWriterFor(this.shape)
    this.columnOf = names.map((name) => {
      const leaf = leafNamed(schema, name)
      return leaf && hasCells(leaf) ? this.cellLeaves.push(this.leaves.indexOf(leaf)) : 0
    })
    const built = isWhole
      ? this.shape
      : select(schema, pathsOf(names.filter((_, at) => this.columnOf[at] === 0)))
    if (isWhole || built.members.length > 0) this.assembly = new Assembly(built, this.leaves)
  }
}

class ParquetBatch extends CellBatch {
  readonly count: number
  readonly rows: Int32Array
  readonly parsed: readonly unknown[]
  private cells: readonly Column[] = []
  private generation = -1
  /** By leaf, where some rows are null: how many values come before each row. */
  private readonly valuesBefore: Int32Array[] = []
  private shown?: readonly unknown[]

  constructor(
    private readonly slice: Slice,
    readonly scan: Layout,
  ) {
    super()
    this.count = slice.count
    this.rows = rowsUpTo(slice.count)
    this.parsed = scan.assembly?.records(slice) ?? []
  }

  columns(): readonly Column[] {
    if (this.generation === fieldScanner().generation) return this.cells
    const { leaves, cellLeaves } = this.scan
    const { runs, group } = this.slice
    const writer = new CellWriter(this.count, 1 + cellLeaves.length)
    const cells = [writer.nextColumn(false)]
    for (const at of cellLeaves) {
      try {
        cells.push(writeCells(writer, leaves[at], runs[at][0], this.rows))
      } catch (error) {
        throw group.faultIn(leaves[at], error)
      }
    }
    this.generation = fieldScanner().generation
    this.cells = cells
    return cells
  }

  override valueOfRow(field: number, row: number): unknown {
    const { leaves, cellLeaves, columnOf } = this.scan
    const at = cellLeaves[columnOf[field] - 1]
    const { type, level } = leaves[at]
    const [{ levels, values }] = this.slice.runs[at]
    if (!levels) return valueAt(type, values, row)
    let seen = 0
    this.valuesBefore[at] ??= Int32Array.from(levels, (one) => (one === level ? seen++ : seen))
    return valueAt(type, values, this.valuesBefore[at][row])
  }

  place(index: number): Place {
    return this.slice.place(index)
  }

  text(index: number): string {
    return this.textOfRow(index)
  }

  textOfRow(row: number, added: AddedFields = []): string {
    const record = this.wholeRecord(row) as object
    let text = this.scan.write(record)
    for (const [name, value] of added)
      if (!Object.hasOwn(record, name))
        text = `${text.slice(0, -1)},${jsonTextOf(name)}:${jsonTextOf(value)}}`
    return text
  }

  /** It has all that is read. Unless the query asked for whole records, only messages call for it. */
  wholeRecord(row: number): unknown {
    const { isWhole, shape, leaves } = this.scan
    this.shown ??= isWhole ? this.parsed : new Assembly(shape, leaves).records(this.slice)
    return this.shown[row]
  }
}

export async function* readColumns(
  source: SplitSource,
  zone: Zone | undefined,
  names: readonly string[],
  { isWhole = false, tests = [], instantOf = (ms) => ms }: ColumnNeeds = {},
): AsyncGenerator<CellBatch> {
  const footer = await readFooter(source, zone)
  if (!footer) return
  const layout = new Layout(footer.schema, names, isWhole)
  const groups = groupsPassing(footer, tests, instantOf)
  source.countRowGroups?.(footer.groups.length, footer.groups.length - groups.length)
  const printedBytes = layout.cellLeaves.reduce((total, at) => total + printedBytesOf(layout.leaves[at]), 0)
  const limits = {
    maxRecordBytes: source.maxRecordBytes,
    maxRows: mostRowsFor(1 + layout.cellLeaves.length),
    printedBytes,
  }
  for await (const slice of new RowGroupReader(footer.file, layout.leaves, limits).slices(groups))
    yield new ParquetBatch(slice, layout)
}
