// A lookup's table, in memory. A thread reads it once, and keeps only its key and the columns that the query uses.
// Invariant: whether it fits depends on `--memory` alone, and not on the number of workers.

import { InputError, partsOf, RiffleError, UsageError } from '../../../base/errors.js'
import { type Message, message, option } from '../../../base/message.js'
import { describe, formatBytes, plural, printable } from '../../../base/text.js'
import type { QueryBatch } from '../../../formats/columns/offers.js'
import type { Notation } from '../../../formats/csv/types.js'
import { Refusal } from '../../../formats/refusal.js'
import type { TimeHints } from '../../../formats/time/reader.js'
import { countOf } from '../../../input/bulk-batch.js'
import { wholeFile, writtenMsOf } from '../../../input/split.js'
import { SplitReader } from '../../../input/split-reader.js'
import type { TaskSettings } from '../../../task/spec.js'
import type { Field } from '../field.js'
import { type RecordSource, Scan } from '../scan.js'
import type { Fields, ScannedRecord } from '../scanned-record.js'
import type { Spelling } from '../spelling.js'
import { absent, badValue } from '../values.js'
import { KeyedRows, MAX_TABLE_BYTES, NO_ROW } from './keyed-rows.js'
import { tableFiles } from './table-files.js'

export interface TableDefinition extends RecordSource {
  /** A file, a folder or a glob. A side file with the lookup's name takes its place. */
  readonly from: string
  /** By default, the job's. */
  readonly encoding?: string
  /** What 01/02/2024 means, if its files do not show that. */
  readonly dateOrder?: ReturnType<Notation['dateOrder']>
  key(fields: Fields, record: ScannedRecord): unknown
  /** The fields that are kept. */
  columns(fields: Fields, record: ScannedRecord): Field[]
}

export type TableSettings = Pick<TaskSettings, 'encoding' | 'maxRecordBytes' | 'sideFiles'>

/** How a column writes its numbers and times, in one of the table's files. */
export interface ColumnStyle {
  readonly notation?: Notation
  readonly timeHints: TimeHints
}

/** A row that has a key, while it is being read. */
interface Row {
  readonly key: unknown
  readonly columns: readonly Field[]
  /** One for each column. The rows of a file share this list. */
  readonly styles: readonly ColumnStyle[]
}

/** A stored row is its key, the number of its styles, and its columns. */
const [STYLES_AT, FIRST_COLUMN_AT] = [1, 2]

export const NO_PIPE = 'each worker reads the table, so it cannot be a pipe. Save it to a file.'

const NO_SKIPPING = {
  spend: () => "A lookup's table is read whole, so mend or remove this record.",
  record() {},
}

export const isCompound = (key: unknown) => typeof key === 'object' && !(key instanceof Date)

/** An error in a table, with the option in front. The options that it asks for are then the table's own. */
export function tableError(name: string, from: string, error: unknown): unknown {
  if (!(error instanceof RiffleError)) return error
  const asked = [partsOf(error)]
    .flat()
    .map((part) =>
      typeof part === 'string' ? part : part.ofFormat || part.option === 'encoding' ? '--format' : '',
    )
  const advice = /--(?:format|columns|regex)\b/.test(asked.join(' '))
    ? `\nA table's own options follow its path, as in --lookup '${printable(from)} --format csv as ${name} on …'.`
    : ''
  const Type = error instanceof UsageError ? UsageError : InputError
  return new Type(message`--lookup ${name}: ${partsOf(error)}${advice}`, { cause: error })
}

export class Table {
  private readonly rows: KeyedRows
  private readonly styles: (readonly ColumnStyle[])[] = []
  /** What messages call each column. */
  columnNames: readonly string[] = []
  private hasTimes = false

  constructor(
    readonly name: string,
    private readonly definition: TableDefinition,
    private readonly spelling: Spelling,
    private readonly settings: TableSettings,
    private readonly onBatch = () => {},
  ) {
    this.rows = new KeyedRows(spelling.equals)
  }

  get bytes(): number {
    return this.rows.bytes
  }

  /** Reads its rows, or the first `mostRows` of them. Throws if they take more than `roomBytes`. */
  async load(roomBytes: number, mostRows = Infinity): Promise<this> {
    const { rows, styles } = this
    const limitBytes = Math.min(roomBytes, MAX_TABLE_BYTES)
    let repeated: unknown
    const stoppedAt = await this.findRow(({ key, columns, styles: own }) => {
      if (isCompound(key)) throw badValue(key, 'its key', 'can equal nothing. Use a field that has one value')
      if (rows.find(key) !== NO_ROW) repeated = key
      if (repeated !== undefined || rows.count === mostRows || rows.peakBytes > limitBytes) return true
      if (own !== styles.at(-1)) styles.push(own)
      this.hasTimes ||= key instanceof Date
      const values = [key, styles.length - 1]
      for (const column of columns) values.push(storable(column.value()))
      rows.add(values)
      return false
    })
    if (stoppedAt === undefined || rows.count === mostRows) return this
    const problem = repeated === undefined ? this.tooLarge(limitBytes) : await this.twoRows(repeated)
    throw tableError(this.name, this.definition.from, new InputError(message`${stoppedAt}: ${problem}`))
  }

  /** A record's key, as it is compared with this table's. */
  comparable(key: unknown): unknown {
    if (!this.hasTimes || absent(key) || isCompound(key)) return key
    return new Date(this.spelling.clock.time(key, `the key for ${this.name}`) as number)
  }

  /** The row for a record's key, or NO_ROW. */
  rowFor(given: unknown): number {
    const { rows, name } = this
    const key = this.comparable(given)
    if (absent(key) || isCompound(key) || rows.count === 0) return NO_ROW
    if (key instanceof Date && !this.hasTimes)
      throw badValue(
        key,
        `the key for ${name}`,
        'is a time, as its keys are not. Put date() around either side',
      )
    const row = rows.find(key)
    const other = row === NO_ROW || typeof key === 'string' ? NO_ROW : rows.find(key, row)
    if (other === NO_ROW) return row
    const both = [row, other].map((one) => describe(rows.valueAt(one, 0))).sort()
    const problem = `equals two of its keys, ${both.join(' and ')}. To compare texts, put String() around it`
    throw badValue(key, `the key for ${name}`, problem)
  }

  valueAt(row: number, column: number): unknown {
    return row === NO_ROW ? undefined : this.rows.valueAt(row, FIRST_COLUMN_AT + column)
  }

  styleAt(row: number, column: number): ColumnStyle | undefined {
    return row === NO_ROW ? undefined : this.styles[this.rows.valueAt(row, STYLES_AT) as number][column]
  }

  /** Reads the files until a row passes a test, and returns its place. Rows with no key are passed over. */
  async findRow(test: (row: Row) => boolean): Promise<string | undefined> {
    const { name, definition, settings } = this
    const { from, key: keyOf, encoding = settings.encoding } = definition
    const options = { ...settings, encoding, codecs: [], salvage: false, badRecords: NO_SKIPPING, openStream }
    const scan = new Scan(this.spelling, definition)
    try {
      for (const file of await tableFiles(name, from, settings.sideFiles)) {
        const reader = new SplitReader(wholeFile(file), scan.format, options)
        const record = scan.recordOfFile(file.name)
        const columns = definition.columns(record.fields, record)
        this.columnNames = columns.map((column) => `${name}.${column.name}`)
        let styled: { header: QueryBatch['header']; styles: ColumnStyle[] } | undefined
        for await (const batch of reader.batches() as AsyncIterable<QueryBatch>) {
          const rows = record.enter(batch)
          if (!styled || styled.header !== batch.header)
            styled = {
              header: batch.header,
              styles: columns.map((one) => this.styleOf(one, writtenMsOf(file))),
            }
          let index = 0
          try {
            for (const count = countOf(batch); index < count; index++) {
              record.row = rows[index]
              const key = keyOf(record.fields, record)
              if (!absent(key) && test({ key, columns, styles: styled.styles })) break
            }
          } catch (cause) {
            throw new InputError(message`${await reader.describe(batch.place(index))}: ${partsOf(cause)}`, {
              cause,
            })
          }
          if (index < countOf(batch)) return await reader.describe(batch.place(index))
          this.onBatch()
        }
      }
    } catch (error) {
      throw tableError(name, from, error)
    }
    return undefined
  }

  /** It is worked out now, so that nothing else of the file need be kept. */
  private styleOf(column: Field, writtenMs: number): ColumnStyle {
    const ownDateOrder = this.definition.dateOrder ?? column.timeHints(column.name)?.dateOrder?.()
    const notation = column.notation()
    return {
      notation: notation && ofTable(notation),
      timeHints: { ownDateOrder, writtenMs: () => writtenMs },
    }
  }

  private async twoRows(key: unknown): Promise<Message> {
    const first = await this.findRow((row) => this.spelling.equals(row.key, key))
    return (
      `a second row has the key ${describe(key)}. The first is at ${first}. Remove one, or make a table with one ` +
      `row for each key: riffle query FILE --by KEY --agg 'last(FIELD) as FIELD' --to ndjson.`
    )
  }

  private tooLarge(limitBytes: number): Message {
    const more = limitBytes < MAX_TABLE_BYTES ? message`Raise ${option('memory')}, use` : 'Use'
    const filled = `${plural(this.rows.count, 'row')} fill the ${formatBytes(limitBytes)} that is left for it`
    return message`the table is too large for memory: ${filled}. ${more} fewer of its fields, or make the smaller side the table. A job with two inputs can join any sizes.`
  }
}

/** The query's --decimal does not reach a table, so a message that asks for it says where it goes. */
function ofTable(notation: Notation): Notation {
  function numeral(text: string): string | Refusal {
    const read = notation.numeral(text)
    if (typeof read === 'string' || !read.isAmbiguous) return read
    return new Refusal(message`${read.reason} within --lookup, after the table's path`, true)
  }
  return { ...notation, numeral }
}

/** A table's whole row knows its header under a symbol, which cannot be stored. */
function storable(value: unknown): unknown {
  const hasSymbols = typeof value === 'object' && value && Object.getOwnPropertySymbols(value).length > 0
  return hasSymbols ? Object.fromEntries(Object.entries(value)) : value
}

function openStream(): never {
  throw new UsageError(NO_PIPE)
}
