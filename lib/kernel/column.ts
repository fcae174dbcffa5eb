// One field of a batch of lines, while it lies in the scanner's memory. kernel/fields/cell.ts has a cell's layout.

import type { Memory } from './block.js'
import { CELL_BYTES, MAX_CELL_LENGTH } from './constants.js'
import type { CellRange, FieldScanner } from './field-scanner.js'

const NO_BYTES = Buffer.alloc(CELL_BYTES)
const NO_MEMORY = {
  kernel: { bytes: NO_BYTES, view: new DataView(NO_BYTES.buffer) },
  words: new Int32Array(NO_BYTES.buffer),
  floats: new Float64Array(NO_BYTES.buffer),
}

/** Text as the kernel takes it for a test or a split, or undefined if it cannot. */
export function operandOf(text: string): Uint8Array | undefined {
  const bytes = Buffer.from(text)
  return text.isWellFormed() && bytes.length > 0 && bytes.length <= MAX_CELL_LENGTH ? bytes : undefined
}

/** Those of row `n` are the rows `[firsts[n], firsts[n + 1])` of `parts`. */
export interface Parts {
  readonly parts: Column
  readonly firsts: Int32Array
}

/** Kinds and forms are those of constants.ts. A text is `[start, start + length)` of this memory. */
export class Column implements Memory {
  /** Has NO_CELL in every row. */
  static readonly EMPTY = new Column(undefined, { firstAt: 0, count: 0, stride: 0 })

  readonly bytes: Buffer
  readonly view: DataView
  private readonly words: Int32Array
  private readonly floats: Float64Array
  private readonly firstWord: number
  private readonly rowWords: number
  hasForms = false
  private separator: Uint8Array | undefined = undefined
  private parts: Parts | undefined = undefined
  private packed: { text: string; offsets: Int32Array } | undefined = undefined

  constructor(
    private readonly scanner: FieldScanner | undefined,
    readonly range: CellRange,
  ) {
    const { kernel, words, floats } = scanner ?? NO_MEMORY
    this.bytes = kernel.bytes
    this.view = kernel.view
    this.words = words
    this.floats = floats
    this.firstWord = range.firstAt >> 2
    this.rowWords = range.stride >> 2
  }

  start(row: number): number {
    return this.words[this.firstWord + row * this.rowWords]
  }

  length(row: number): number {
    return this.words[this.firstWord + row * this.rowWords + 1] & 0xffff
  }

  kind(row: number): number {
    return (this.words[this.firstWord + row * this.rowWords + 1] >> 16) & 0xff
  }

  /** UNKNOWN_FORM until `readForms` has been called. */
  form(row: number): number {
    return this.words[this.firstWord + row * this.rowWords + 1] >> 24
  }

  /** Of a cell that is a time, or whose form is a number or a time. */
  number(row: number): number {
    return this.floats[((this.firstWord + row * this.rowWords) >> 1) + 1]
  }

  /** `decimalMark` is empty if that is not known. `hasGroups` says that digits may be grouped, as in a table. */
  readForms(decimalMark = '.', hasGroups = false, onlyRows?: Int32Array): void {
    if (!this.hasForms) this.scanner?.readForms(this.range, decimalMark, hasGroups, onlyRows)
    this.hasForms ||= !onlyRows
  }

  /** The bytes of a cell as a string. A column's texts are decoded together, which saves a call for each. */
  text(row: number): string {
    this.packed ??= (this.scanner as FieldScanner).pack(this.range)
    const { text, offsets } = this.packed
    const length = this.length(row)
    if (offsets[row + 1] - offsets[row] === length) return text.slice(offsets[row], offsets[row + 1])
    return this.bytes.toString('utf8', this.start(row), this.start(row) + length)
  }

  /** For each row: 1 if its text passes, 0 if it does not, or NOT_TESTED. */
  test(test: number, other: Uint8Array): Uint8Array | undefined {
    return this.scanner?.test(this.range, test, other)
  }

  /** A column of the same batch with this text in every row, or undefined if there is no room for it. */
  filledWith(text: string): Column | undefined {
    const range = this.scanner?.constant(text, this.range.count)
    return range && new ConstantColumn(this.scanner, range, text)
  }

  /** The parts of each text. The last result is kept. */
  split(separator: Uint8Array): Parts | undefined {
    if (separator !== this.separator && this.scanner) {
      const split = this.scanner.split(this.range, separator)
      this.separator = separator
      this.parts = split && { parts: new Column(this.scanner, split.range), firsts: split.firsts }
    }
    return this.parts
  }
}

/** All its rows are one cell, whose form is known. Tests and splits of it are left to JavaScript. */
class ConstantColumn extends Column {
  override hasForms = true

  constructor(
    scanner: FieldScanner | undefined,
    range: CellRange,
    private readonly value: string,
  ) {
    super(scanner, range)
  }

  override text(): string {
    return this.value
  }

  override test(): undefined {
    return undefined
  }

  override split(): undefined {
    return undefined
  }
}
