// How a table shows the cells of one column, judged from the first of them.

const NUMBER = /^-?\d+(?:\.\d+)?(?:e[-+]\d+)?$/
const TIME = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:\d\d)(\.\d{3})(?:Z|[-+]\d\d:\d\d)$/
const WIDE =
  /[\p{Emoji_Presentation}\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff01-\uff60\u{20000}-\u{3fffd}]/u
const ZERO_WIDTH = /[\p{M}\p{Cf}]/u

/** One column's layout. */
export interface Column {
  show: (cell: string) => string
  readonly isNumeric: boolean
  width: number
}

/** How many cells of a terminal text takes. */
export function widthOf(text: string): number {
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

/** The layout that suits a column's cells. */
export function columnOf(name: string, all: readonly string[], isAggregate: boolean): Column {
  const cells = all.filter(Boolean)
  const isNumeric = cells.length > 0 && cells.every((cell) => NUMBER.test(cell))
  let show: Column['show'] = (cell) => cell
  if (isNumeric && isAggregate) show = figures(cells)
  else if (cells.every((cell) => TIME.test(cell))) show = times(cells)
  return { show, isNumeric, width: Math.max(widthOf(name), ...cells.map((cell) => widthOf(show(cell)))) }
}

/** Text cut in its middle to fit a width, because paths differ at both ends. */
export function shortened(text: string, width: number): string {
  if (widthOf(text) <= width) return text
  const chars = [...text]
  for (let kept = Math.min(width, chars.length) - 1; ; kept--) {
    const cut = `${chars.slice(0, Math.ceil(kept / 2)).join('')}…${chars.slice(chars.length - (kept >> 1)).join('')}`
    if (widthOf(cut) <= width) return cut
  }
}
