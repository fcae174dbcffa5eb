// Distinguishes a table's header from a title above it. Rows are skipped only if they are clearly not part
// of the table. If that is only likely, the error asks the user to say.

import { formatOption, message } from '../../base/message.js'
import { errorAt, type SampleRow, type TableSample } from './sample.js'

const MAX_TITLE_ROWS = 30
const NUMERIC_CELL = /^[-+−($€£]?[.,]?\d[\d\s.,:/+TZ%)-]*$/

const isFilled = (cell: string) => cell.trim() !== ''
const isNumeric = (cell: string) => NUMERIC_CELL.test(cell.trim())
const startsWithHash = ({ cells }: SampleRow) => cells[0].startsWith('#')

/** How many cells there are, up to the last that is not empty. */
export function usedWidth(cells: string[]): number {
  return cells.findLastIndex(isFilled) + 1
}

/** A column's name without what people vary: letter case, spaces, `_` and `-`. */
export function looseName(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '')
}

/** The column of this name, or else the only one that differs just in case, spaces, `_` and `-`; or -1. */
export function columnNamed(name: string, names: readonly string[]): number {
  if (names.includes(name)) return names.indexOf(name)
  const alike = names.filter((other) => looseName(other) === looseName(name))
  return alike.length === 1 ? names.indexOf(alike[0]) : -1
}

/** Which of the sample's rows is the header. `declared` are names that it is known to have. */
export function headerIndex({ rows, width }: TableSample, declared: string[]): number {
  const columns = Math.max(0, ...rows.map(({ cells }) => (cells.length === width ? usedWidth(cells) : 0)))
  if (columns < 2) return 0
  const top = rows.slice(0, MAX_TITLE_ROWS)
  // The first column often has no name, as where it holds the rows' own names.
  const isFull = ({ cells }: SampleRow) =>
    usedWidth(cells) === columns && cells.slice(1, columns).every(isFilled)
  const isCommentRow = (row: SampleRow) => startsWithHash(row) && row.cells.length !== width && !isFull(row)

  const named = top.findIndex(({ cells }) => hasNames(cells, declared) && usedWidth(cells) > 1)
  if (declared.length > 0 && named >= 0 && !top.slice(0, named).some(isFull)) return named
  const afterComments = top.findIndex((row) => !isCommentRow(row))
  if (afterComments > 0 && isFull(rows[afterComments])) return afterComments

  const index = top.findIndex((row, at) => at > 0 && isFull(row))
  if (index < 0) return 0
  const [first, candidate] = [rows[0], rows[index]]
  const isAllText = !candidate.cells.some(isNumeric)
  const headsNumbers =
    isAllText && candidate.cells.some((_, column) => isNumericColumn(rows.slice(index + 1), column))
  const followsBlankLine = candidate.line > rows[index - 1].nextLine
  const onlyTitles = rows.slice(0, index).every((row) => usedWidth(row.cells) === 1 || isCommentRow(row))
  if (onlyTitles && (headsNumbers || (followsBlankLine && isAllText))) return index

  const isPaddedTitle = usedWidth(first.cells) === 1 && first.cells.length > 1
  const isOdd = usedWidth(first.cells) <= columns && !isFull(first)
  const isAmbiguous = isPaddedTitle
    ? isAllText || followsBlankLine
    : headsNumbers && (isOdd || (index === 1 && (followsBlankLine || /^# /.test(first.cells[0]))))
  if (!isAmbiguous) return 0
  const problem = `this could be the header, or a title above the header on line ${candidate.line + 1}`
  const [ifTitle, ifNot] = [candidate, first].map(({ line }) => formatOption('skipLines', line))
  throw errorAt(first, message`${problem}. Pass ${ifTitle} if it is a title, or ${ifNot} if not.`)
}

function hasNames(cells: string[], names: string[]): boolean {
  const found = new Set(cells.map(looseName))
  return names.every((name) => found.has(looseName(name)))
}

function isNumericColumn(rows: SampleRow[], column: number): boolean {
  const cells = rows.map((row) => row.cells[column] ?? '').filter(isFilled)
  return cells.length > 0 && cells.every(isNumeric)
}
