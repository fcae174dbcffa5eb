// The memory in which a thread scans lines into cells. It holds one batch at a time.
//
//   | program | bounds | declined | lines | unescaped text | marks | operand | output | rows | offsets | parts | entries' program | constants | dictionaries |

import type { Block } from './block.js'
import { CELL_BYTES, MAX_CELL_LENGTH, TEXT_CELL } from './constants.js'
import { Kernel, Layout } from './instance.js'
import { type LineSyntax, programOf, SYNTAX_CODES } from './line-syntax.js'
import type { Lines } from './scan.js'

const LF = 0x0a
const PROGRAM_BYTES = 256 << 10
const LINES_BYTES = 288 << 10
const MAX_ROWS = 8 << 10
const MAX_CELLS = 48 << 10
/** The kernel fills about half of this at a time: enough to repay a call, and little enough to stay in the cache. */
const ENTRIES_BYTES = 30 << 10
const MAX_ENTRY_ITEMS = 1 << 10
/** Every byte could be a separator. */
const MAX_PARTS = LINES_BYTES + MAX_ROWS
const PARTS_BYTES = 2 * MAX_PARTS * CELL_BYTES
/** Less than the longest cell, so that any text that fits has a length that a cell can hold. */
const CONSTANTS_BYTES = 16 << 10
const DICTIONARIES_BYTES = 4 << 20

const layout = new Layout()
const PROGRAM_AT = layout.region(PROGRAM_BYTES)
const BOUNDS_AT = layout.region(8 * MAX_ROWS)
const DECLINED_AT = layout.region(4 * MAX_ROWS)
const LINES_AT = layout.region(LINES_BYTES)
/** A container's message may be unescaped, and then the strings within it. */
const SPARE_AT = layout.region(2 * LINES_BYTES)
const MARKS_AT = layout.region(LINES_BYTES / 8)
const OPERAND_AT = layout.region(MAX_CELL_LENGTH)
const OUTPUT_AT = layout.region(MAX_PARTS)
const ROWS_AT = layout.region(MAX_CELLS * CELL_BYTES)
const OFFSETS_AT = layout.region(4 * (MAX_PARTS + 1))
const PARTS_AT = layout.region(PARTS_BYTES)
const ENTRY_PROGRAM_AT = layout.region(12 + 16 * MAX_ENTRY_ITEMS)
const CONSTANTS_AT = layout.region(CONSTANTS_BYTES)

/** Where a CellWriter works. What it is given lies where parts will, which no batch has before its cells. */
export const WRITER_ROOM = {
  cellsAt: ROWS_AT,
  textAt: LINES_AT,
  textEnd: LINES_AT + LINES_BYTES,
  givenAt: PARTS_AT,
  givenBytes: PARTS_BYTES,
  dictionariesAt: layout.region(DICTIONARIES_BYTES),
  dictionariesBytes: DICTIONARIES_BYTES,
}

/** A column of a group's key, or the operand of an aggregate. `isPart` says that it is the result of a split. */
export interface EntryItem {
  readonly cells: CellRange
  readonly isPart: boolean
  readonly operation: number
}

/** What makes a row's entries. With `firsts`, a row stands for each of its parts. */
export interface EntryPlan {
  readonly keys: number
  readonly items: readonly EntryItem[]
  readonly firsts?: Int32Array
  /** Whether a time with no offset is in UTC. */
  readonly isUtc: boolean
}

/** Where the cells of one column lie. Only this folder reads it. */
export interface CellRange {
  readonly firstAt: number
  readonly count: number
  readonly stride: number
}

/** How many rows a batch with this many columns may have. */
export function mostRowsFor(columns: number): number {
  return Math.min(MAX_ROWS, Math.floor(MAX_CELLS / columns))
}

/** A syntax, ready for the kernel. */
export class ScanProgram {
  readonly bytes: Buffer
  readonly code: number

  /** `columns` counts the line's own too. */
  constructor(
    syntax: LineSyntax,
    readonly columns: number,
  ) {
    this.bytes = programOf(syntax, PROGRAM_AT)
    this.code = SYNTAX_CODES[syntax.kind]
  }

  get fits(): boolean {
    return this.bytes.length <= PROGRAM_BYTES && this.columns <= MAX_CELLS
  }

  /** Where the lines end that can be scanned together with `first`. */
  sliceEnd({ bounds, count }: Lines, first: number): number {
    let end = Math.min(count, first + mostRowsFor(this.columns))
    while (end > first + 1 && bounds[2 * end - 1] - bounds[2 * first] > LINES_BYTES) end--
    return end
  }
}

let scanner: FieldScanner | undefined

/** The thread's scanner. The first call makes it. */
export function fieldScanner(): FieldScanner {
  scanner ??= new FieldScanner()
  return scanner
}

export class FieldScanner {
  readonly kernel = new Kernel(layout.end)
  readonly words = new Int32Array(this.kernel.bytes.buffer)
  readonly floats = new Float64Array(this.kernel.bytes.buffer)
  /** Counts the scans, so that a batch can tell whether its cells are still there. */
  generation = 0
  private program?: ScanProgram
  private partsEnd = PARTS_AT
  private constantsEnd = CONSTANTS_AT

  /** Scans a slice of lines. Returns the cells of each column, and the lines that were declined. */
  scan(program: ScanProgram, { bytes, bounds, count }: Lines & { bytes: Buffer }) {
    const { kernel, words } = this
    const { code, columns } = program
    const stride = columns * CELL_BYTES
    if (program !== this.program) kernel.bytes.set(program.bytes, PROGRAM_AT)
    this.program = program
    this.startBatch()

    // A line that does not fit is too long for a cell, and is declined unread.
    const start = bounds[0]
    const length = bytes.copy(
      kernel.bytes,
      LINES_AT,
      start,
      Math.min(bounds[2 * count - 1], start + LINES_BYTES),
    )
    kernel.bytes[LINES_AT + length] = LF
    words.set(bounds.subarray(0, 2 * count), BOUNDS_AT / 4)
    const declined = kernel.exports.scanFields(
      code,
      PROGRAM_AT,
      LINES_AT - start,
      BOUNDS_AT,
      count,
      ROWS_AT,
      columns,
      SPARE_AT,
      DECLINED_AT,
      MARKS_AT,
    )
    const ranges: CellRange[] = []
    for (let at = ROWS_AT; at < ROWS_AT + stride; at += CELL_BYTES)
      ranges.push({ firstAt: at, count, stride })
    return { ranges, declined: words.slice(DECLINED_AT / 4, DECLINED_AT / 4 + declined) }
  }

  /** In place of a scan: empty cells, for a CellWriter. */
  clear(cells: number): void {
    this.startBatch()
    this.kernel.bytes.fill(0, ROWS_AT, ROWS_AT + cells * CELL_BYTES)
  }

  /** One cell that stands for `count` rows until the next scan, with its form read. Undefined if there is no room. */
  constant(text: string, count: number): CellRange | undefined {
    const firstAt = this.constantsEnd
    const start = firstAt + CELL_BYTES
    const length = Buffer.byteLength(text)
    const end = start + CELL_BYTES * Math.ceil((length + 1) / CELL_BYTES)
    if (end > CONSTANTS_AT + CONSTANTS_BYTES) return undefined
    this.constantsEnd = end
    this.kernel.bytes.write(`${text}\n`, start)
    this.words.set([start, length | (TEXT_CELL << 16)], firstAt / 4)
    this.readForms({ firstAt, count: 1, stride: 0 }, '.', false)
    return { firstAt, count, stride: 0 }
  }

  readForms(
    { firstAt, count, stride }: CellRange,
    decimalMark: string,
    hasGroups: boolean,
    rows?: Int32Array,
  ): void {
    const { exports } = this.kernel
    const mark = decimalMark.charCodeAt(0) || 0
    if (rows) this.words.set(rows, BOUNDS_AT / 4)
    exports.readForms(firstAt, rows?.length ?? count, stride, rows ? BOUNDS_AT : 0, mark, Number(hasGroups))
  }

  /** `other` has from 1 to MAX_CELL_LENGTH bytes, as has `separator` below. */
  test({ firstAt, count, stride }: CellRange, test: number, other: Uint8Array): Uint8Array {
    const { bytes, exports } = this.kernel
    bytes.set(other, OPERAND_AT)
    exports.testTexts(firstAt, count, stride, test, OPERAND_AT, other.length, OUTPUT_AT)
    return new Uint8Array(bytes.subarray(OUTPUT_AT, OUTPUT_AT + count))
  }

  /** Undefined if earlier splits of this batch have left too little room. */
  split({ firstAt, count, stride }: CellRange, separator: Uint8Array) {
    const { bytes, exports } = this.kernel
    const partsAt = this.partsEnd
    if (partsAt + MAX_PARTS * CELL_BYTES > PARTS_AT + PARTS_BYTES) return undefined
    bytes.set(separator, OPERAND_AT)
    exports.splitTexts(firstAt, count, stride, OPERAND_AT, separator.length, partsAt, OFFSETS_AT)
    const firsts = this.offsets(count)
    this.partsEnd += firsts[count] * CELL_BYTES
    return { firsts, range: { firstAt: partsAt, count: firsts[count], stride: CELL_BYTES } }
  }

  pack({ firstAt, count, stride }: CellRange): { text: string; offsets: Int32Array } {
    const { bytes, exports } = this.kernel
    const length = exports.packTexts(firstAt, count, stride, OUTPUT_AT, OFFSETS_AT)
    return { text: bytes.toString('latin1', OUTPUT_AT, OUTPUT_AT + length), offsets: this.offsets(count) }
  }

  /** Gives the entries of some rows to `emit`, a block at a time. Returns the places of those that were declined. */
  entries(
    { keys, items, firsts, isUtc }: EntryPlan,
    rows: Int32Array,
    emit: (block: Block, count: number) => void,
  ): Int32Array {
    const { kernel, words } = this
    const { exports } = kernel
    if (items.length > MAX_ENTRY_ITEMS) return rows.map((_, at) => at)
    const program = [Number(isUtc), keys, items.length]
    for (const { cells, isPart, operation } of items)
      program.push(cells.firstAt, cells.stride, Number(isPart), operation)
    words.set(program, ENTRY_PROGRAM_AT / 4)
    words.set(rows, BOUNDS_AT / 4)
    if (firsts) words.set(firsts, OFFSETS_AT / 4)
    exports.startEntries(DECLINED_AT)
    for (let at = 0; at < rows.length; ) {
      const end = exports.appendEntries(
        ENTRY_PROGRAM_AT,
        BOUNDS_AT,
        at,
        rows.length,
        firsts ? OFFSETS_AT : 0,
        OUTPUT_AT,
        OUTPUT_AT + ENTRIES_BYTES,
      )
      at = exports.secondResult.value
      if (end > OUTPUT_AT) emit(kernel.block(OUTPUT_AT, end), exports.thirdResult.value)
    }
    return words.slice(DECLINED_AT / 4, exports.declinedEntriesEnd() / 4)
  }

  private startBatch(): void {
    this.generation++
    this.partsEnd = PARTS_AT
    this.constantsEnd = CONSTANTS_AT
  }

  private offsets(count: number): Int32Array {
    return this.words.slice(OFFSETS_AT / 4, OFFSETS_AT / 4 + count + 1)
  }
}
