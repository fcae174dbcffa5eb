// Tells a first row of data from a header, by the columns whose values are not words. A header has words above those,
// or labels that are numbers, as years are.

/** What a cell holds. `figures` are dates, times, addresses and amounts with units. */
type Kind = 'number' | 'figures' | 'code' | 'words'

const NUMBER = /^[-+−($€£]?(?:\d{1,3}(?:[,.' ]\d{3})+|\d*)(?:[.,]\d+)?(?:e[-+]?\d+)?[%)]?$/i
const HEXADECIMAL = /^[\da-f][\da-f-]{7,}$/i
/** Opens with a digit, or with the name of a day or a month before one. */
const FIGURES =
  /^(?:\d|\[\d|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6},? +(?:[a-z]{3} +)?\d)/i
const NO_VALUE = /^(?:|-|\?|n\/?a|nan|null|none|\\N)$/i
/** A year, perhaps with its month and day. */
const PERIOD = /^(?:1[89]|2[01])\d\d(?:(?:0[1-9]|1[0-2])(?:[0-3]\d)?)?$/
/** Fewer numbers than this often rise by chance. */
const LONG_SCALE = 5
const MAX_CELL_CHARS = 64
/** The share of a column's values that must be of one kind. */
const USUAL_SHARE = 0.8

function kindOf(cell: string): Kind {
  if (cell.length > MAX_CELL_CHARS || !/\d/.test(cell)) return 'words'
  if (NUMBER.test(cell)) return 'number'
  if (HEXADECIMAL.test(cell) && /[a-f]/i.test(cell)) return 'code'
  return FIGURES.test(cell) ? 'figures' : 'words'
}

function usualKind(cells: readonly string[]): Kind {
  const kinds = cells.filter((cell) => !NO_VALUE.test(cell)).map(kindOf)
  const isUsual = (kind: Kind) => kinds.filter((one) => one === kind).length >= USUAL_SHARE * kinds.length
  return [...new Set(kinds)].find(isUsual) ?? 'words'
}

/** Whether numbers could be the names of columns: years, a count from 0, or a rising scale after the rows' names. */
function areLabels(cells: readonly string[], hasRowNames: boolean): boolean {
  if (cells.every((cell) => PERIOD.test(cell))) return true
  if (cells.length > 1 && cells.every((cell, at) => cell === String(at))) return true
  const steps = cells.slice(1).map((cell, at) => Number(cell) - Number(cells[at]))
  const isEven = steps.length > 1 && steps.every((step) => Math.abs(step - steps[0]) < 1e-9)
  return hasRowNames && steps.every((step) => step > 0) && (isEven || cells.length >= LONG_SCALE)
}

/** Whether a row looks like the rows below it. In a table of words alone, it never does. */
export function looksLikeData(row: readonly string[], below: readonly (readonly string[])[]): boolean {
  const first = row.map((cell) => cell.trim())
  const columns = first.map((_, at) => below.map((cells) => cells[at]?.trim() ?? ''))
  // With no row below, only its numbers can speak against it.
  const alone = (cell: string) => (kindOf(cell) === 'number' ? 'number' : 'words')
  const kinds = below.length > 0 ? columns.map(usualKind) : first.map(alone)
  const telling = [...first.keys()].filter((at) => kinds[at] !== 'words' && !NO_VALUE.test(first[at]))
  if (telling.length === 0 || telling.some((at) => kindOf(first[at]) !== kinds[at])) return false

  // The column that names the rows often has no name itself.
  if (first[0] === '' && !columns[0].includes('')) return false
  const recurs = first.some(
    (cell, at) => kindOf(cell) === 'words' && cell !== '' && columns[at].includes(cell),
  )
  if (recurs && !below.some((cells) => cells.every((cell, at) => cell.trim() === first[at]))) return true
  const hasLabels = (cells: readonly string[]) =>
    areLabels(
      telling.map((at) => cells[at]?.trim() ?? ''),
      telling[0] > 0,
    )
  return !hasLabels(first) || 2 * below.filter(hasLabels).length > below.length
}
