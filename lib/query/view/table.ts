// A query's rows for people: the job's TSV as an aligned table, with a bar for the first aggregate.
// Widths and the bars' scale come from the rows held at first, so that any number can follow in little memory.

import { Writable } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { printable } from '../../base/text.js'
import { type Column, columnOf, shortened, widthOf } from './table-cells.js'

const HELD_ROWS = 5000
const HELD_CHARS = 4 << 20
/** Records that are listed as they are found must not wait for the job's end. */
const HOLD_MS = 1000
const GAP = '  '
const [MIN_BAR, MAX_BAR] = [10, 40]
const MIN_TEXT = 24
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉']

/** What a table shows, and on what. */
export interface TableOptions {
  readonly columns: readonly string[]
  /** The first column that is an aggregate, if there is one. */
  readonly firstAggregate?: number
  /** Of the terminal. */
  readonly width: number
  readonly colour: boolean
}

/** Takes text a line at a time, and writes what `show` makes of the lines. Its target is left open. */
export class LineView extends Writable {
  private readonly decoder = new StringDecoder()
  private partial = ''

  constructor(private readonly target: Writable) {
    super()
    target.on('error', () => {}) // the write's callback has it
  }

  /** Lines as they are, but with their control characters spelled out. */
  protected show(lines: string[]): string {
    return lines.map((line) => `${line.split('\t').map(printable).join('\t')}\n`).join('')
  }

  /** Writes whatever is held back. */
  flush(): void {}

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    const lines = (this.partial + this.decoder.write(chunk)).split('\n')
    this.partial = lines.pop() as string
    this.print(this.show(lines), done)
  }

  protected print(text: string, done?: (error?: Error | null) => void): void {
    // The job's progress bar may be on the line where this starts.
    const clears = text !== '' && 'isTTY' in this.target && process.env.TERM !== 'dumb'
    this.target.write(clears ? `\x1b[K${text}` : text, done)
  }
}

/** Shows TSV as a table. Call `flush` once it is whole. */
export class TableView extends LineView {
  private held: string[][] = []
  private heldChars = 0
  private timer?: NodeJS.Timeout
  private layout?: { columns: Column[]; barOf(row: string[]): string }

  constructor(
    target: Writable,
    private readonly options: TableOptions,
  ) {
    super(target)
  }

  protected override show(lines: string[]): string {
    for (const line of lines) {
      this.held.push(line.split('\t').map((cell) => printable(cell.replaceAll('\\\\', '\\'))))
      this.heldChars += line.length
    }
    if (this.layout || this.held.length >= HELD_ROWS || this.heldChars >= HELD_CHARS) return this.release()
    if (this.options.firstAggregate === undefined)
      this.timer ??= setTimeout(() => this.flush(), HOLD_MS).unref()
    return ''
  }

  override flush(): void {
    this.print(this.release())
  }

  private release(): string {
    clearTimeout(this.timer)
    const rows = this.held.splice(0)
    const isFirst = !this.layout
    const names = this.options.columns.map(printable)
    this.layout ??= this.layoutFor(names, rows.slice(0, HELD_ROWS))
    const { columns, barOf } = this.layout
    const lineOf = (cells: string[], bar = '') => {
      const padded = cells.map((cell, at) => {
        const padding = ' '.repeat(Math.max(0, columns[at].width - widthOf(cell)))
        return columns[at].isNumeric ? padding + cell : cell + padding
      })
      return [...padded, bar].join(GAP).trimEnd()
    }
    const header = isFirst ? `${this.painted(1, lineOf(names))}\n` : ''
    return (
      header +
      rows
        .map(
          (row) =>
            `${lineOf(
              row.map((cell, at) => columns[at].show(cell)),
              barOf(row),
            )}\n`,
        )
        .join('')
    )
  }

  private layoutFor(names: string[], rows: string[][]) {
    const { firstAggregate = Infinity, width } = this.options
    const columns = names.map((name, at) =>
      columnOf(
        name,
        rows.map((row) => row[at]),
        at >= firstAggregate,
      ),
    )
    const spare = () => width - 1 - columns.reduce((used, column) => used + column.width + GAP.length, 0)
    const widest = columns.reduce((a, b) => (b.width > a.width ? b : a))
    if (spare() < MIN_BAR && widest.width > MIN_TEXT) {
      widest.width = Math.max(MIN_TEXT, widest.width + spare() - MIN_BAR)
      // A group's name gives way to its figures. A listed record runs over instead, and stays whole.
      if (firstAggregate < columns.length && !widest.isNumeric)
        widest.show = (cell) => shortened(cell, widest.width)
    }

    const sizeOf = (row: string[]) => Number(row[firstAggregate]) || 0
    const sizes = rows.map(sizeOf)
    const hasBars =
      firstAggregate > 0 && columns[firstAggregate]?.isNumeric && sizes.every((size) => size >= 0)
    const largest = Math.max(0, ...sizes)
    const length = Math.min(MAX_BAR, spare())
    const barOf = (row: string[]) => {
      if (!hasBars || length < 1 || sizeOf(row) <= 0) return ''
      const eighths = Math.max(1, Math.round(8 * length * Math.min(1, sizeOf(row) / largest)))
      return this.painted(
        36,
        '█'.repeat(eighths >> 3) + EIGHTHS[eighths & 7] + (sizeOf(row) > largest ? '+' : ''),
      )
    }
    return { columns, barOf }
  }

  private painted(style: number, text: string): string {
    return this.options.colour ? `\x1b[${style}m${text}\x1b[0m` : text
  }
}
