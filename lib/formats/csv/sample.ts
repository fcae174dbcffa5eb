// The first rows of a file, and the dialect that they show.

import { formatOption, type Message, message } from '../../base/message.js'
import { describe } from '../../base/text.js'
import { FormatError } from '../../input/format.js'
import { scanLines } from '../../kernel/scan.js'
import { unguarded } from './formula-guard.js'
import { type CsvSettings, SPACES } from './options.js'
import { type Dialect, RowCursor } from './rows.js'
import { isFlowLog } from './spaced.js'

const SEPARATORS = [',', ';', '\t', '|']
const SAMPLE_ROWS = 200
const EXCEL_HINT = /^"?sep=([^"\r\n\x80-\xff])"?[,;\t|]*(?:\r\n?|\n|$)/i

/** A row that is not blank. Offsets and lines count from 0 at the start of the file's text. */
export interface SampleRow {
  readonly cells: string[]
  readonly bytes: Buffer
  readonly fault: RowCursor['fault']
  readonly line: number
  readonly next: number
  readonly nextLine: number
}

/** The start of a file, cut into rows. */
export interface TableSample {
  readonly dialect: Dialect
  readonly rows: SampleRow[]
  /** The commonest number of fields. */
  readonly width: number
  /** How many rows have that width. */
  readonly rowsOfWidth: number
  /** Where the rows start, after `skipLines` or Excel's `sep=` line. */
  readonly start: { readonly next: number; readonly nextLine: number }
}

/** Reads the first bytes of a file. Unless they are the whole of it, their last row is left out. */
export function sampleFrom(head: Buffer, isWhole: boolean, settings: CsvSettings): TableSample {
  // One character a byte, so that places in the text are places in the file.
  const text = head.toString('latin1')
  const hint = EXCEL_HINT.exec(text)
  const start = { next: 0, nextLine: 0 }
  const skipLines = Math.max(settings.skipLines ?? 0, hint ? 1 : 0)
  const lineStarts = skipLines > 0 ? scanLines(head).bounds : []
  for (; start.nextLine < skipLines && start.next < head.length; start.nextLine++)
    start.next = lineStarts[2 * start.nextLine + 2] ?? head.length

  function read(separator: string, padded: boolean): TableSample {
    const { quotes = true, multiline = true, unescapeFormulas: guarded = true } = settings
    const dialect = { separator, quotes, multiline, guarded, padded }
    // A formula guard can be detected only in the decoded cell.
    const cursor = Object.assign(new RowCursor(text, { ...dialect, guarded: false }), start)
    const rows: SampleRow[] = []
    while (rows.length < SAMPLE_ROWS && cursor.step() && (isWhole || cursor.next < text.length)) {
      if (cursor.isBlank()) continue
      const { fault, line, next, nextLine } = cursor
      const cells = cursor.fields
        .slice(0, cursor.width)
        .map((field) => (guarded ? unguarded(decoded(field)) : decoded(field)))
      rows.push({ cells, bytes: head.subarray(cursor.start, cursor.end), fault, line, next, nextLine })
    }
    return { dialect, rows, start, ...commonestWidth(rows) }
  }

  function readWith(separator: string): TableSample {
    if (separator === SPACES || separator === ' ') return read(' ', separator === SPACES)
    const sample = read(separator, true)
    return settings.trim || isPadded(sample) ? sample : read(separator, false)
  }

  const separator = settings.separator ?? hint?.[1]
  if (separator) return readWith(separator)
  const usual = readWith(settings.usualSeparator)
  const [first] = usual.rows
  if (first?.cells.length === 1 && isFlowLog(first.cells[0].split(' '))) return readWith(SPACES)
  const others = SEPARATORS.filter((other) => other !== settings.usualSeparator && text.includes(other))
  return bestSeparator(usual, others.map(readWith))
}

/** An error at one row that fails the whole file. */
export function errorAt({ line }: SampleRow, problem: Message): FormatError {
  return new FormatError(problem, { offset: 0, line: line + 1 })
}

function decoded(latin1: string): string {
  return /[\x80-\xff]/.test(latin1) ? Buffer.from(latin1, 'latin1').toString() : latin1
}

/** A tie goes to the width that comes first. */
function commonestWidth(rows: SampleRow[]) {
  const counts = new Map<number, number>()
  for (const { cells, fault } of rows) {
    if (!fault) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1)
  }
  const [width, rowsOfWidth] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [1, 0]
  return { width, rowsOfWidth }
}

/** Whether the table's first row has a space after every separator, as in `name, age`. */
function isPadded({ rows, width, dialect }: TableSample): boolean {
  const first = rows.find(({ cells }) => cells.length === width)
  if (!first || width === 1) return false
  const unquoted = first.bytes.toString('latin1').replace(/"[^"]*"/g, '"')
  const [, ...rest] = unquoted.split(dialect.separator)
  return rest.some(Boolean) && rest.every((field) => field === '' || field.startsWith(' '))
}

/** The separator that cuts the most rows into the same number of fields. */
function bestSeparator(usual: TableSample, others: TableSample[]): TableSample {
  const cutsFirstRow = ({ rows }: TableSample) =>
    rows.length > 0 && rows[0].cells.length > 1 && !rows[0].fault
  const score = (sample: TableSample) =>
    sample.width > 1 ? 2 * sample.rowsOfWidth + Number(cutsFirstRow(sample)) : Number(cutsFirstRow(sample))
  // Commas are common in the text of a TSV file, and tabs are not common in anything else.
  const wantsTabs = usual.dialect.separator === '\t'
  if (wantsTabs && score(usual) > 0) return usual
  // Another separator can find more rows than a flawless reading only in its quoted fields, as in a stack trace.
  const maxRows = usual.width > 1 && usual.rowsOfWidth === usual.rows.length ? usual.rows.length : Infinity
  const candidates = others.filter(
    (other) => other.width > 1 && other.rows.length <= maxRows && (!wantsTabs || cutsFirstRow(other)),
  )
  const [best, second] = [usual, ...candidates].sort((a, b) => score(b) - score(a))
  if (second && score(second) === score(best) && best.width > 1) {
    const [one, other] = [best, second].map(({ dialect }) => dialect.separator)
    throw new FormatError(
      message`the fields could be separated by ${describe(one)} or by ${describe(other)}. Say which, as in ${formatOption('separator', other)}.`,
    )
  }
  return best
}
