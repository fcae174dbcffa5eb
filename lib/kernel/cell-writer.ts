// Fills cells with values that a format has decoded itself, in place of a scan of lines.

import { Column } from './column.js'
import { CELL_BYTES, NUMBER_CELL, PADDING_BYTES, TEXT_CELL, TIME_CELL } from './constants.js'
import { fieldScanner, WRITER_ROOM as ROOM } from './field-scanner.js'
import { aligned } from './instance.js'

const LF = 0x0a

/** Values of one `width`, or else with a start and an end each in `bounds`. With `slots`, those are a dictionary's. */
export interface StoredValues {
  readonly bytes: Buffer
  readonly count: number
  readonly width: number
  readonly bounds: Int32Array | undefined
  readonly slots: Int32Array | undefined
}

/** Where the bytes and the bounds lie of the dictionaries that are in the kernel's memory, by their bytes. */
let dictionaries = new WeakMap<Buffer, readonly [bytesAt: number, boundsAt: number]>()
let dictionariesEnd = ROOM.dictionariesAt

const roomFor = (bytes: number) => aligned(bytes) + PADDING_BYTES
const roomOf = ({ bytes, bounds }: StoredValues) => roomFor(bytes.length) + roomFor(bounds?.byteLength ?? 0)

/** Whether a dictionary may be given as it is. A larger one would leave the other columns' no room. */
export const canKeep = (dictionary: StoredValues) => roomOf(dictionary) <= ROOM.dictionariesBytes / 2

/** Writes a text of ASCII at `at`, and returns where it ends. */
export type Printer<From> = (from: From, index: number, out: Buffer, at: number) => number

/** One batch's cells, a column at a time. Each starts as NO_CELL, and stays so if its text finds no room. */
export class CellWriter {
  private readonly scanner = fieldScanner()
  private readonly words = this.scanner.words
  private readonly floats = this.scanner.floats
  private nextColumnAt = ROOM.cellsAt
  private firstWord = 0
  private textAt = ROOM.textAt
  private givenEnd = ROOM.givenAt

  constructor(
    private readonly rows: number,
    columns: number,
  ) {
    this.scanner.clear(rows * columns)
  }

  /** Moves to the next column. `hasForms` says that its cells will need no reading of theirs. */
  nextColumn(hasForms: boolean): Column {
    const firstAt = this.nextColumnAt
    this.nextColumnAt += this.rows * CELL_BYTES
    this.firstWord = firstAt >> 2
    this.givenEnd = ROOM.givenAt
    const column = new Column(this.scanner, { firstAt, count: this.rows, stride: CELL_BYTES })
    column.hasForms = hasForms
    return column
  }

  /** For null, true and false. */
  kind(row: number, kind: number): void {
    this.words[this.firstWord + 4 * row + 1] = kind << 16
  }

  number(row: number, number: number, form: number): void {
    const word = this.firstWord + 4 * row
    this.words[word + 1] = (NUMBER_CELL << 16) | (form << 24)
    this.floats[(word >> 1) + 1] = number
  }

  time(row: number, ms: number): void {
    this.kind(row, TIME_CELL)
    this.floats[(this.firstWord >> 1) + 2 * row + 1] = ms
  }

  /** Of 4 or 8 bytes each. `rows` has the row of each. */
  integers(rows: Int32Array, values: StoredValues, isUnsigned: boolean): void {
    const [valuesAt, , slotsAt] = this.give(values)
    const target = this.target(rows, values.count)
    this.scanner.kernel.exports.integerCells(valuesAt, values.width, Number(isUnsigned), slotsAt, ...target)
  }

  /** They must be valid UTF-8, and have `bounds`. Those of a dictionary get their forms too. */
  texts(rows: Int32Array, values: StoredValues): void {
    if (roomOf(values) > ROOM.givenBytes / 2) return
    const { bytes, exports } = this.scanner.kernel
    const given = this.give(values)
    const target = this.target(rows, values.count)
    const firstCellsAt = this.givenEnd
    if (values.slots) bytes.fill(0, firstCellsAt, firstCellsAt + (values.bounds?.byteLength ?? 0) / 2)
    this.textAt = exports.textCells(...given, firstCellsAt, ...target, this.textAt, ROOM.textEnd)
  }

  print<From>(row: number, print: Printer<From>, from: From, index: number, maxBytes: number): void {
    const { textAt, words } = this
    if (textAt + maxBytes >= ROOM.textEnd) return
    const { bytes } = this.scanner.kernel
    const end = print(from, index, bytes, textAt)
    // The kernel expects a byte after a text that cannot continue it.
    bytes[end] = LF
    words[this.firstWord + 4 * row] = textAt
    words[this.firstWord + 4 * row + 1] = (end - textAt) | (TEXT_CELL << 16)
    this.textAt = end + 1
  }

  private target(rows: Int32Array, count: number): [rowsAt: number, count: number, cellsAt: number] {
    return [this.copyIn(rows.subarray(0, count)), count, 4 * this.firstWord]
  }

  private give(values: StoredValues): [bytesAt: number, boundsAt: number, slotsAt: number] {
    const { bytes, bounds, slots, count } = values
    if (slots) return [...this.kept(values), this.copyIn(slots)]
    if (!bounds) return [this.copyIn(bytes), 0, 0]
    const used = bounds.subarray(0, 2 * count)
    const start = used[0] ?? 0
    return [this.copyIn(bytes.subarray(start, used.at(-1) ?? 0)) - start, this.copyIn(used), 0]
  }

  /** A dictionary stays from batch to batch, until its room is needed. */
  private kept(dictionary: StoredValues): readonly [bytesAt: number, boundsAt: number] {
    const { bytes, bounds = [] } = dictionary
    const known = dictionaries.get(bytes)
    if (known) return known
    if (dictionariesEnd + roomOf(dictionary) > ROOM.dictionariesAt + ROOM.dictionariesBytes) {
      dictionaries = new WeakMap()
      dictionariesEnd = ROOM.dictionariesAt
    }
    const places = [dictionariesEnd, dictionariesEnd + roomFor(bytes.length)] as const
    this.scanner.kernel.bytes.set(bytes, places[0])
    this.words.set(bounds, places[1] / 4)
    dictionariesEnd += roomOf(dictionary)
    dictionaries.set(bytes, places)
    return places
  }

  private copyIn(array: Buffer | Int32Array): number {
    const at = this.givenEnd
    if (array instanceof Int32Array) this.words.set(array, at / 4)
    else this.scanner.kernel.bytes.set(array, at)
    this.givenEnd += roomFor(array.byteLength)
    return at
  }
}
