// A query's rows for people: the job's TSV as an aligned table, with a bar for the first aggregate.
// Widths and the bars' scale come from the rows held at first, so that any number can follow in little memory.

import { Writable } from 'node:stream'
import { StringDecoder } from 'node:string_decoder'
import { printable } from '../text.js'

const HELD_ROWS = 5000
const HELD_CHARS = 4 << 20
/** Records that are listed as they are found must not wait for the job's end. */
const HOLD_MS = 1000
const GAP = '  '
const [MIN_BAR, MAX_BAR] = [10, 40]
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉']
const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]\d+)?$/
const TIME = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:\d\d)(\.\d{3})(?:Z|[-+]\d\d:\d\d)$/
const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\u{20000}-\u{3fffd}]/u
const ZERO_WIDTH = /[\p{M}\p{Cf}]/u

/** What a table shows, and on what. */
export interface TableOptions {
  readonly columns: readonly string[]
  /** The first column that is an aggregate, if there is one. */
  readonly firstAggregate?: number
  /** Of the terminal. */
  readonly width: number
  readonly colour: boolean
}

interface Column {
  readonly show: (cell: string) => string
  readonly isNumeric: boolean
  width: number
}

function widthOf(text: string): number {
  if (/^[ -~]*$/.test(text)) return text.length
  return [...text].reduce((width, char) => width + (ZERO_WIDTH.test(char) ? 0 : WIDE.test(char) ? 2 : 1), 0)
}

/** Figures with their thousands marked, and as many decimals as show four digits of the largest. */
function figures(cells: readonly string[]): Column['show'] {
  const largest = Math.max(0, ...cells.map((cell) => Math.abs(+cell)))
  const needed = Math.max(
    0,
    ...cells.map((cell) => (cell.includes('e') ? 20 : (cell.split('.')[1]?.length ?? 0))),
  )
  const decimals = Math.min(needed, Math.max(2, 3 - Math.floor(Math.log10(largest || 1))))
  return (cell) => {
    if (!NUMBER.test(cell)) return cell
    const [whole, fraction] = (decimals > 0 ? (+cell).toFixed(decimals) : cell).split('.')
    return whole.replace(/\B(?=(\d{3})+$)/g, ',') + (fraction ? `.${fraction}` : '')
  }
}

/** Times without the parts that are zero in all of them. */
function times(cells: readonly string[]): Column['show'] {
  const partsNeeded = (cell: string) =>
    TIME.exec(cell)?.findLastIndex((part, at) => at > 0 && /[1-9]/.test(part)) ?? 1
  const parts = Math.max(1, ...cells.map(partsNeeded))
  return (cell) => {
    const [, day, ...clock] = TIME.exec(cell) ?? [cell, cell]
    return `${day} ${clock.slice(0, Math.max(parts, partsNeeded(cell)) - 1).join('')}`.trimEnd()
  }
}

function columnOf(name: string, all: readonly string[], isAggregate: boolean): Column {
  const cells = all.filter(Boolean)
  const isNumeric = cells.length > 0 && cells.every((cell) => NUMBER.test(cell))
  let show: Column['show'] = (cell) => cell
  if (isNumeric && isAggregate) show = figures(cells)
  else if (cells.every((cell) => TIME.test(cell))) show = times(cells)
  return { show, isNumeric, width: Math.max(widthOf(name), ...cells.map((cell) => widthOf(show(cell)))) }
}

/** Takes text a line at a time, and writes what `show` makes of the lines. Its target is left open. */
export class LineView extends Writable {
  private readonly decoder = new StringDecoder()
  private partial = ''

  constructor(protected readonly target: Writable) {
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
    this.target.write(this.show(lines), done)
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
    this.target.write(this.release())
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
    // One very long cell runs over, whole, rather than push every other row off the screen.
    const widest = columns.reduce((a, b) => (b.width > a.width ? b : a))
    if (spare() < MIN_BAR && !widest.isNumeric)
      widest.width = Math.max(Math.min(widest.width, 20), widest.width + spare() - MIN_BAR)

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
