// How a table shows the cells of one column, judged from the first of them.

import stringWidth from 'string-width'
import type { TypedCell } from '../runtime/to-rows.js'

const MAX_DECIMALS = 20
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]\d+)?$/
const TIME = /^(\d{4}-\d\d-\d\d)T(\d\d:\d\d)(:\d\d)(\.\d{3})(?:Z|[-+]\d\d:\d\d)$/

export interface ColumnLayout {
  show: (cell: string) => string
  readonly isNumeric: boolean
  width: number
}

/** Text's width on a terminal. It is measured in pieces, because Node 20 segments text in quadratic time. */
export function widthOf(text: string): number {
  return (text.match(/.{1,256}/gsu) ?? []).reduce((width, piece) => width + stringWidth(piece), 0)
}

/** Numbers with thousands separators, and enough decimals to show four digits of the largest. */
function numberFormat(cells: readonly string[]): ColumnLayout['show'] {
  const largest = Math.max(0, ...cells.map((cell) => Math.abs(+cell)))
  const needed = Math.max(
    0,
    ...cells.map((cell) => (cell.includes('e') ? MAX_DECIMALS : (cell.split('.')[1]?.length ?? 0))),
  )
  const decimals = Math.min(needed, Math.max(2, 3 - Math.floor(Math.log10(largest || 1))))
  const digits = Math.min(decimals, MAX_DECIMALS)
  const { format } = new Intl.NumberFormat('en-US', {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  })
  // Given text, it keeps the digits that a float would lose.
  return (cell) => (NUMBER.test(cell) ? format(cell as Intl.StringNumericLiteral) : cell)
}

/** Times without the parts that are zero in all of them. Offsets are kept if they differ, since an hour may repeat. */
function timeFormat(cells: readonly string[]): ColumnLayout['show'] {
  const partsNeeded = (cell: string) =>
    TIME.exec(cell)?.findLastIndex((part, at) => at > 0 && /[1-9]/.test(part)) ?? 1
  const parts = Math.max(1, ...cells.map(partsNeeded))
  const offsetOf = (cell: string) => /(?:Z|[-+]\d\d:\d\d)$/.exec(cell)?.[0].replace('Z', '+00:00') ?? ''
  const showsOffset = parts > 1 && new Set(cells.map(offsetOf)).size > 1
  return (cell) => {
    const [, day, ...clock] = TIME.exec(cell) ?? [cell, cell]
    return `${day} ${clock.slice(0, Math.max(parts, partsNeeded(cell)) - 1).join('')} ${showsOffset ? offsetOf(cell) : ''}`.trimEnd()
  }
}

export function columnLayout(name: string, all: readonly TypedCell[], isAggregate: boolean): ColumnLayout {
  const filled = all.filter(([, text]) => text !== '')
  const cells = filled.map(([, text]) => text)
  const areAll = (kind: TypedCell[0]) => filled.length > 0 && filled.every(([own]) => own === kind)
  const isNumeric = areAll('number')
  let show: ColumnLayout['show'] = (cell) => cell
  if (isNumeric && isAggregate) show = numberFormat(cells)
  else if (areAll('time')) show = timeFormat(cells)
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
