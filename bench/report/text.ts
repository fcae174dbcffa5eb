// Figures and tables as text, for every benchmark.
import type { Statistics } from '../measure.js'
import type { RaceResult } from '../results.js'

/** Stands for a figure that was not measured. */
export const NO_FIGURE = '–'

/** To about three significant digits. */
export const formatSeconds = (seconds: number) => seconds.toFixed(seconds < 1 ? 3 : seconds < 10 ? 2 : 1)

export const formatRatio = (ratio: number) => `${ratio.toFixed(2)}×`

export const formatMebibytes = (bytes?: number) =>
  bytes === undefined ? NO_FIGURE : (bytes / 2 ** 20).toFixed(0)

/** The median, and the range in brackets. */
export function formatSpread(stats: Statistics | undefined, digits: number): string {
  if (!stats) return NO_FIGURE
  const [median, min, max] = [stats.median, stats.min, stats.max].map((value) => value.toFixed(digits))
  return `${median} (${min}–${max})`
}

/** A race's name, with the size of its input before compression unless that is tiny. */
export function raceTitle({ name, inputBytes = 0 }: RaceResult): string {
  return inputBytes < 1e5 ? name : `${name} (${Number((inputBytes / 1e6).toPrecision(3))} MB)`
}

/** A Markdown table, padded to read well in a terminal too. The columns after `textColumns` align right. */
export function markdownTable(headings: string[], rows: string[][], textColumns = 1): string {
  const cells = [headings, ...rows].map((row) => row.map((cell) => cell.replaceAll('|', '\\|')))
  const widths = headings.map((_, at) => Math.max(3, ...cells.map((row) => row[at].length)))
  const pad = (cell: string, at: number) =>
    at < textColumns ? cell.padEnd(widths[at]) : cell.padStart(widths[at])
  const [head, ...body] = cells.map((row) => row.map(pad))
  const rule = widths.map((width, at) => '-'.repeat(width - 1) + (at < textColumns ? '-' : ':'))
  return [head, rule, ...body].map((row) => `| ${row.join(' | ')} |`).join('\n')
}
