// Where a file's table starts, and what its columns are called.
// Invariant: the layout depends only on the file's first bytes, so every split finds the same one.

import { isUtf8 } from 'node:buffer'
import type { ByteStream } from '../../../codecs/codec.js'
import { formatBytes } from '../../text.js'
import { FormatError } from '../format.js'
import { type Peeked, peek } from '../peek.js'
import type { CsvSettings } from './csv-options.js'
import type { Dialect } from './csv-rows.js'
import { type Sample, type SampleRow, sampleOf } from './csv-sample.js'

const SAMPLE_BYTES = 64 << 10
const MAX_SAMPLE_BYTES = 16 << 20
const MAX_TITLE_ROWS = 30
const FIGURE = /^[-+−($€£]?[.,]?\d[\d\s.,:/+TZ%)-]*$/

/** How to read one file. */
export interface Layout {
  readonly dialect: Dialect
  /** Absent if records are arrays, or if the file has no rows. */
  readonly names?: readonly string[]
  /** A row may have empty fields after its last column, up to this many fields in all. */
  readonly maxWidth: number
  /** How many bytes and lines stand before the first row of data. */
  readonly dataAt: number
  readonly dataLine: number
  /** The first rows of data. */
  readonly examples: string[][]
}

/** Finds a file's layout, and hands back its bytes unread. The caller must finish or return them. */
export async function findLayout(file: ByteStream, settings: CsvSettings) {
  let peeked: Peeked | undefined
  try {
    for (let size = SAMPLE_BYTES; size <= MAX_SAMPLE_BYTES; size *= 4) {
      peeked = await peek(peeked?.bytes ?? file, size)
      const isWhole = peeked.head.length < size
      const sample = sampleOf(peeked.head.subarray(0, size), isWhole, settings)
      if (isWhole || sample.rows.length > 0)
        return { layout: layoutOf(sample, settings), bytes: peeked.bytes }
    }
    throw new FormatError(
      `no row ends in the first ${formatBytes(MAX_SAMPLE_BYTES)}. Look for a quote that is never closed.`,
    )
  } catch (error) {
    await peeked?.bytes.return()
    throw error
  }
}

/** A column's name without what people vary: letter case, spaces, `_` and `-`. */
export function looseName(name: string): string {
  return name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '')
}

function layoutOf(sample: Sample, settings: CsvSettings): Layout {
  const { dialect, rows } = sample
  const hasHeader = settings.header && rows.length > 0
  const index = hasHeader ? (settings.skipLines === undefined ? headerIndex(sample, settings) : 0) : -1
  const header = hasHeader ? rows[index] : undefined
  const { next: dataAt, nextLine: dataLine } = header ?? sample.start
  const examples = rows.slice(index + 1).flatMap(({ cells, fault }) => (fault ? [] : [cells]))
  const names = settings.columns ?? (header && namesIn(header, examples))
  if (header?.fault) {
    const advice = 'If quotes are ordinary characters here, pass { quotes: false }.'
    throw faultAt(header, `the header has a fault: ${header.fault}. ${advice}`)
  }
  // One row with a field too many may have a separator in its text. Many such rows are a habit.
  const habit = examples.every((cells) => cells.length > (names?.length ?? 0)) ? examples[0]?.length : 0
  const maxWidth = Math.max(header?.cells.length ?? 0, sample.width, habit ?? 0)
  return { dialect, names, maxWidth, dataAt, dataLine, examples }
}

function faultAt({ line }: SampleRow, message: string): FormatError {
  return new FormatError(message, { offset: 0, line: line + 1 })
}

const filled = (cells: string[]) => cells.filter((cell) => cell.trim() !== '')
const usedWidth = (cells: string[]) => cells.findLastIndex((cell) => cell.trim() !== '') + 1
const isFigure = (cell: string) => FIGURE.test(cell.trim())

/** Which row is the header. Rows are passed over only where they cannot be the table's own. */
function headerIndex({ rows, width }: Sample, { types = {}, columns }: CsvSettings): number {
  const top = rows.slice(0, MAX_TITLE_ROWS)
  const wanted = columns ? [] : Object.keys(types).map(looseName)
  const named = top.findIndex(({ cells }) => {
    const names = cells.map(looseName)
    return (cells.length === width || wanted.length > 1) && wanted.every((name) => names.includes(name))
  })
  if (wanted.length > 0 && named >= 0) return named

  const body = rows.filter(({ cells }) => cells.length === width)
  const columnCount = Math.max(0, ...body.map(({ cells }) => usedWidth(cells)))
  const isFull = ({ cells }: SampleRow) => cells.length === width && filled(cells).length === columnCount
  const standsApart = (index: number) => rows[index].line > rows[index - 1].nextLine
  const isComment = ({ cells }: SampleRow) => cells[0].startsWith('#')
  const isTitle = (row: SampleRow) =>
    usedWidth(row.cells) === 1 || (isComment(row) && row.cells.length < width)
  if (columnCount < 2 || rows.length < 2) return 0

  const afterTitles = top.findIndex((row) => !isTitle(row))
  const index = afterTitles > 0 ? afterTitles : top.findIndex((row, at) => at > 0 && isFull(row))
  if (index < 0 || rows[index].cells.length < columnCount) return 0
  const above = rows.slice(0, index)
  if (afterTitles > 0 && above.every((row) => isComment(row) && row.cells.length < width)) return index

  const { cells } = rows[index]
  const isWords = !cells.some(isFigure)
  const headsFigures = isWords && cells.some((_, column) => holdsFigures(rows.slice(index + 1), column))
  if (afterTitles > 0 && (headsFigures || (standsApart(index) && (isWords || above[0].cells.length < width))))
    return index

  const firstIsOdd = !isFull(rows[0]) && rows[0].cells[0] !== ''
  const isDoubtful =
    afterTitles > 0
      ? rows[0].cells.length > 1 && isWords
      : headsFigures && (firstIsOdd || (index === 1 && (standsApart(1) || !isFull(rows[0]))))
  if (!isDoubtful || rows[0].cells.length > width) return 0
  throw faultAt(
    rows[0],
    `this could be the header, or a title above the header on line ${rows[index].line + 1}. ` +
      `Pass { skipLines: ${rows[index].line} } if it is a title, or { skipLines: ${rows[0].line} } if not.`,
  )
}

function holdsFigures(rows: SampleRow[], column: number): boolean {
  const cells = filled(rows.map((row) => row.cells[column] ?? ''))
  return cells.length > 0 && cells.every(isFigure)
}

/** An empty name becomes `column3`, a second `id` becomes `id_2`, and empty columns at the end are dropped. */
function namesIn(header: SampleRow, examples: string[][]): string[] {
  if (!isUtf8(header.bytes))
    throw faultAt(header, 'the header is not valid UTF-8. Name the encoding of the file with --encoding.')
  const used = Math.max(1, usedWidth(header.cells), ...examples.map(usedWidth))
  const given = header.cells.slice(0, used).map((cell) => cell.trim())
  const taken = new Set(given)
  const copies = new Map<string, number>()
  return given.map((cell, index) => {
    const base = cell || `column${index + 1}`
    let copy = (copies.get(base) ?? 0) + 1
    const spelled = () => (copy === 1 ? base : `${base}_${copy}`)
    while (spelled() !== cell && taken.has(spelled())) copy++
    copies.set(base, copy)
    taken.add(spelled())
    return spelled()
  })
}
