// A query's rows for people: the job's typed cells as an aligned table, with a bar for the first aggregate.
// Widths and the bars' scale come from the first rows, which are buffered. The rest are streamed.

import type { Writable } from 'node:stream'
import type { WriteStream } from 'node:tty'
import { styleText } from 'node:util'
import { printable } from '../../base/text.js'
import type { Draft } from '../../task/spec.js'
import type { TypedCell } from '../runtime/to-rows.js'
import { DraftScreen } from './draft-screen.js'
import { LineView } from './lines.js'
import { type ColumnLayout, columnLayout, shortened, widthOf } from './table-cells.js'
import { ELISION, type GapOptions, Gaps } from './table-gaps.js'

const BUFFERED_ROWS = 5000
const BUFFERED_CHARS = 4 << 20
/** Records that are listed as they are found must not wait for the job's end. */
const BUFFER_MS = 100
const GAP = '  '
const [MIN_BAR, MAX_BAR] = [10, 40]
const MIN_TEXT = 24
const EIGHTHS = ['', '▏', '▎', '▍', '▌', '▋', '▊', '▉']

interface TableOptions {
  readonly columns: readonly string[]
  /** The first column that is an aggregate, if there is one. */
  readonly firstAggregate?: number
  /** The terminal's width, in columns. */
  readonly width: number
  /** Given if the rows are a time series, whose empty buckets are to be shown. */
  readonly series?: GapOptions
}

/** Shows lines of typed cells as a table. Call `flush` at the end of the input. */
export class TableView extends LineView {
  private buffered: TypedCell[][] = []
  private bufferedChars = 0
  private drafts?: DraftScreen
  private readonly gaps?: Gaps
  private timer?: NodeJS.Timeout
  private layout?: { columns: ColumnLayout[]; barOf(row: TypedCell[]): string }

  constructor(
    target: Writable,
    private readonly options: TableOptions,
  ) {
    super(target)
    this.gaps = options.series && new Gaps(options.series)
  }

  protected override show(lines: string[]): string {
    for (const line of lines) {
      const row = (JSON.parse(line) as TypedCell[]).map(([kind, text]): TypedCell => [kind, printable(text)])
      this.buffered.push(...(this.gaps?.before(row) ?? []), row)
      this.bufferedChars += line.length
    }
    if (this.layout || this.buffered.length >= BUFFERED_ROWS || this.bufferedChars >= BUFFERED_CHARS)
      return this.drain()
    if (this.options.firstAggregate === undefined)
      this.timer ??= setTimeout(() => this.flush(), BUFFER_MS).unref()
    return ''
  }

  override showDraft(draft: Draft): void {
    const rows = Buffer.from(draft.bytes).toString().split('\n').slice(0, -1)
    const table = new TableView(this.target, this.options)
    this.drafts ??= new DraftScreen(this.target as WriteStream)
    this.drafts.show((table.show(rows) + table.drain()).split('\n').slice(0, -1), draft.rows)
  }

  override flush(): void {
    this.buffered.push(...(this.gaps?.atEnd(this.bufferedChars > 0) ?? []))
    this.print(this.drain())
  }

  private drain(): string {
    this.drafts?.erase()
    clearTimeout(this.timer)
    const rows = this.buffered.splice(0)
    const isFirst = !this.layout
    const names = this.options.columns.map(printable)
    this.layout ??= this.layoutFor(
      names,
      rows.slice(0, BUFFERED_ROWS).filter((row) => row !== ELISION),
    )
    const { columns, barOf } = this.layout
    const lineOf = (cells: string[], bar = '') => {
      const padded = cells.map((cell, at) => {
        const padding = ' '.repeat(Math.max(0, columns[at].width - widthOf(cell)))
        return columns[at].isNumeric ? padding + cell : cell + padding
      })
      return [...padded, bar].join(GAP).trimEnd()
    }
    const lines = rows.map((row) => {
      if (row === ELISION) return styleText('dim', '⋮ all empty', { stream: this.target })
      const cells = row.map(([, text], at) => columns[at].show(text))
      return lineOf(cells, barOf(row))
    })
    if (isFirst) lines.unshift(styleText('bold', lineOf(names), { stream: this.target }))
    return lines.map((line) => `${line}\n`).join('')
  }

  private layoutFor(names: string[], rows: TypedCell[][]) {
    const { firstAggregate = Infinity, width } = this.options
    const cellsAt = (at: number) => rows.map((row) => row[at])
    const columns = names.map((name, at) => columnLayout(name, cellsAt(at), at >= firstAggregate))
    const spare = () => width - 1 - columns.reduce((used, column) => used + column.width + GAP.length, 0)
    const widest = columns.reduce((a, b) => (b.width > a.width ? b : a))
    if (spare() < MIN_BAR && widest.width > MIN_TEXT) {
      widest.width = Math.max(MIN_TEXT, widest.width + spare() - MIN_BAR)
      // A group's name is shortened to leave room for its numbers. A listed record is never cut, and wraps.
      if (firstAggregate < columns.length && !widest.isNumeric)
        widest.show = (cell) => shortened(cell, widest.width)
    }

    const sizeOf = (row: TypedCell[]) => Number(row[firstAggregate]?.[1]) || 0
    const sizes = rows.map(sizeOf)
    const hasBars =
      firstAggregate > 0 && columns[firstAggregate]?.isNumeric && sizes.every((size) => size >= 0)
    const largest = Math.max(0, ...sizes)
    const length = Math.min(MAX_BAR, spare())
    const barOf = (row: TypedCell[]) => {
      if (!hasBars || length < 1 || sizeOf(row) <= 0) return ''
      const eighths = Math.max(1, Math.round(8 * length * Math.min(1, sizeOf(row) / largest)))
      const bar = '█'.repeat(eighths >> 3) + EIGHTHS[eighths & 7] + (sizeOf(row) > largest ? '+' : '')
      return styleText('cyan', bar, { stream: this.target })
    }
    return { columns, barOf }
  }
}
