// Fills cells with values that a format has decoded itself, in place of a scan of lines.

import { Column } from './column.js'
import { CELL_BYTES, MAX_CELL_LENGTH, NUMBER_CELL, TEXT_CELL, TIME_CELL } from './constants.js'
import { fieldScanner } from './field-scanner.js'

const LF = 0x0a

/** Writes a text of ASCII at `at`, and returns where it ends. */
export type Printer<From> = (from: From, index: number, out: Buffer, at: number) => number

/** One batch's cells, a column at a time. Each starts as NO_CELL, and stays so if its text finds no room. */
export class CellWriter {
  private readonly scanner = fieldScanner()
  private readonly words = this.scanner.words
  private readonly floats = this.scanner.floats
  private readonly view = this.scanner.kernel.view
  private nextColumnAt: number
  private firstWord = 0
  private textAt: number
  private readonly textEnd: number

  constructor(
    private readonly rows: number,
    columns: number,
  ) {
    const room = this.scanner.clear(rows * columns)
    this.nextColumnAt = room.cellsAt
    this.textAt = room.textAt
    this.textEnd = room.textEnd
  }

  /** Moves to the next column. The forms of one that has no text are given with its numbers. */
  nextColumn(hasText: boolean): Column {
    const firstAt = this.nextColumnAt
    this.nextColumnAt += this.rows * CELL_BYTES
    this.firstWord = firstAt >> 2
    const column = new Column(this.scanner, { firstAt, count: this.rows, stride: CELL_BYTES })
    column.hasForms = !hasText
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

  /** It must be valid UTF-8. `size` is that of `from`. */
  text(row: number, from: DataView, size: number, start: number, end: number): void {
    const { view, textAt } = this
    const length = end - start
    if (length > MAX_CELL_LENGTH || textAt + length >= this.textEnd) return
    if (end + 8 <= size) {
      for (let done = 0; done < length; done += 8) {
        view.setInt32(textAt + done, from.getInt32(start + done, true), true)
        view.setInt32(textAt + done + 4, from.getInt32(start + done + 4, true), true)
      }
    } else {
      for (let done = 0; done < length; done++) view.setUint8(textAt + done, from.getUint8(start + done))
    }
    this.endText(row, length)
  }

  print<From>(row: number, print: Printer<From>, from: From, index: number, maxBytes: number): void {
    const { textAt } = this
    if (textAt + maxBytes < this.textEnd)
      this.endText(row, print(from, index, this.scanner.kernel.bytes, textAt) - textAt)
  }

  /** Gives a row the cell of an earlier one. Its text counts again, since what is made of a column's texts must fit too. */
  repeat(row: number, earlier: number): void {
    const { words, floats } = this
    const to = this.firstWord + 4 * row
    const from = this.firstWord + 4 * earlier
    const textAt = this.textAt + (words[from + 1] & MAX_CELL_LENGTH) + 1
    if (textAt > this.textEnd) return
    this.textAt = textAt
    words[to] = words[from]
    words[to + 1] = words[from + 1]
    floats[(to >> 1) + 1] = floats[(from >> 1) + 1]
  }

  /** The kernel expects a byte after a text that cannot continue it. */
  private endText(row: number, length: number): void {
    const word = this.firstWord + 4 * row
    this.words[word] = this.textAt
    this.words[word + 1] = length | (TEXT_CELL << 16)
    this.view.setUint8(this.textAt + length, LF)
    this.textAt += length + 1
  }
}
