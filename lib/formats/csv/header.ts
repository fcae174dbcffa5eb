// Tells a table's header from a title above it. Rows are passed over only where they are plainly not the
// table's own; where that is merely likely, the user is asked.

import { faultAt, type Sample, type SampleRow } from './sample.js'

const MAX_TITLE_ROWS = 30
const FIGURE = /^[-+−($€£]?[.,]?\d[\d\s.,:/+TZ%)-]*$/

const isFilled = (cell: string) => cell.trim() !== ''
const isFigure = (cell: string) => FIGURE.test(cell.trim())
const isComment = ({ cells }: SampleRow) => cells[0].startsWith('#')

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

/** Which of the sample's rows is the header. `declared` are names that it is known to have. */
export function headerIndex({ rows, width }: Sample, declared: string[]): number {
  const columns = Math.max(0, ...rows.map(({ cells }) => (cells.length === width ? usedWidth(cells) : 0)))
  if (columns < 2) return 0
  const top = rows.slice(0, MAX_TITLE_ROWS)
  // The first column often has no name, as where it holds the rows' own names.
  const isFull = ({ cells }: SampleRow) =>
    usedWidth(cells) === columns && cells.slice(1, columns).every(isFilled)
  const isRemark = (row: SampleRow) => isComment(row) && row.cells.length !== width && !isFull(row)

  const named = top.findIndex(({ cells }) => hasNames(cells, declared) && usedWidth(cells) > 1)
  if (declared.length > 0 && named >= 0 && !top.slice(0, named).some(isFull)) return named
  const afterRemarks = top.findIndex((row) => !isRemark(row))
  if (afterRemarks > 0 && isFull(rows[afterRemarks])) return afterRemarks

  const index = top.findIndex((row, at) => at > 0 && isFull(row))
  if (index < 0) return 0
  const [first, rival] = [rows[0], rows[index]]
  const isWords = !rival.cells.some(isFigure)
  const headsFigures = isWords && rival.cells.some((_, column) => holdsFigures(rows.slice(index + 1), column))
  const standsApart = rival.line > rows[index - 1].nextLine
  const onlyTitles = rows.slice(0, index).every((row) => usedWidth(row.cells) === 1 || isRemark(row))
  if (onlyTitles && (headsFigures || (standsApart && isWords))) return index

  const isPaddedTitle = usedWidth(first.cells) === 1 && first.cells.length > 1
  const isOdd = usedWidth(first.cells) <= columns && !isFull(first)
  const isDoubtful = isPaddedTitle
    ? isWords || standsApart
    : headsFigures && (isOdd || (index === 1 && (standsApart || /^# /.test(first.cells[0]))))
  if (!isDoubtful) return 0
  throw faultAt(
    first,
    `this could be the header, or a title above the header on line ${rival.line + 1}. ` +
      `Pass { skipLines: ${rival.line} } if it is a title, or { skipLines: ${first.line} } if not.`,
  )
}

function hasNames(cells: string[], names: string[]): boolean {
  const found = new Set(cells.map(looseName))
  return names.every((name) => found.has(looseName(name)))
}

function holdsFigures(rows: SampleRow[], column: number): boolean {
  const cells = rows.map((row) => row.cells[column] ?? '').filter(isFilled)
  return cells.length > 0 && cells.every(isFigure)
}
