// Where a file's table starts, and what its columns are called.
// Invariant: the layout depends only on the file's first bytes, so every split finds the same one.

import { isUtf8 } from 'node:buffer'
import type { ByteStream } from '../../../codecs/codec.js'
import { formatOption, message, option } from '../../base/message.js'
import { formatBytes } from '../../base/text.js'
import { FormatError } from '../../input/format.js'
import { LULL, wholeLines } from '../../input/pauses.js'
import { type Peeked, peek } from '../../input/peek.js'
import { headerIndex, usedWidth } from './header.js'
import { looksLikeData } from './headless.js'
import type { CsvSettings } from './options.js'
import type { Dialect } from './rows.js'
import { errorAt, type SampleRow, sampleFrom } from './sample.js'

export const SAMPLE_BYTES = 64 << 10
const MAX_SAMPLE_BYTES = 16 << 20

/** How to read one file. */
export interface TableLayout {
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

/** Finds a file's layout, and returns its bytes unread. The caller must read them all or close them. */
export async function findLayout(file: ByteStream, settings: CsvSettings) {
  let peeked: Peeked | undefined
  try {
    for (let size = SAMPLE_BYTES; size <= MAX_SAMPLE_BYTES; size *= 4) {
      const start = await peekTable(peeked?.bytes ?? file, size, settings)
      peeked = start
      const layout = start.layout()
      if (layout) return { layout, bytes: peeked.bytes }
    }
    throw new FormatError(
      `no row ends in the first ${formatBytes(MAX_SAMPLE_BYTES)}. Look for a quote that is never closed.`,
    )
  } catch (error) {
    await peeked?.bytes.return()
    throw error
  }
}

/** A table's first `size` bytes, and its layout if they show it. Of a slow pipe, a header and one row will do. */
export async function peekTable(file: ByteStream, size: number, settings: CsvSettings) {
  let early: TableLayout | undefined
  const peeked = await peek(file, size, (chunk, head) => {
    if (chunk === LULL) early = layoutSoFar(wholeLines(head()), size, settings)
    return early !== undefined
  })
  return { ...peeked, layout: () => early ?? layoutIn(peeked.head, size, settings) }
}

function layoutSoFar(lines: Buffer, size: number, settings: CsvSettings): TableLayout | undefined {
  try {
    const layout = layoutIn(lines, size, settings)
    return layout?.examples.length ? layout : undefined
  } catch (error) {
    // More rows may settle it.
    if (error instanceof FormatError) return undefined
    throw error
  }
}

/** The layout, unless it takes more than the first `size` bytes to find. A shorter `head` is the whole file. */
function layoutIn(head: Buffer, size: number, settings: CsvSettings): TableLayout | undefined {
  const isWhole = head.length < size
  const sample = sampleFrom(head.subarray(0, size), isWhole, settings)
  const { dialect, rows } = sample
  // A first row that is too long need not be seen, if the options give the columns or the separator.
  const isKnown = size === MAX_SAMPLE_BYTES && !settings.header && (settings.columns ?? settings.separator)
  if (!isWhole && rows.length === 0 && !isKnown) return undefined

  const declared = settings.columns ? [] : Object.keys(settings.types ?? {})
  const hasHeader = settings.header && rows.length > 0
  const index = hasHeader ? (settings.skipLines === undefined ? headerIndex(sample, declared) : 0) : -1
  const header = hasHeader ? rows[index] : undefined
  const { next: dataAt, nextLine: dataLine } = header ?? sample.start
  const examples = rows.slice(index + 1).flatMap(({ cells, fault }) => (fault ? [] : [cells]))
  const names = settings.columns ?? (header && namesIn(header, examples))
  if (header?.fault) {
    const advice = message`If quotes are ordinary characters here, pass ${formatOption('quotes', false)}.`
    throw errorAt(header, message`the header has a fault: ${header.fault}. ${advice}`)
  }
  if (header && settings.isHeaderAssumed && declared.length === 0 && looksLikeData(header.cells, examples))
    throw mayBeData(header, index > 0)
  // One row with an extra field may have a separator in its text. If all have it, it is a trailing separator.
  const usualWidth = examples.every((cells) => cells.length > (names?.length ?? 0)) ? examples[0]?.length : 0
  const maxWidth = Math.max(header?.cells.length ?? 0, sample.width, usualWidth ?? 0)
  return { dialect, names, maxWidth, dataAt, dataLine, examples }
}

function mayBeData(row: SampleRow, isBelowTitle: boolean): FormatError {
  const [columns, header] = [formatOption('columns', undefined), formatOption('header', true)]
  const below = isBelowTitle ? message`, either with ${formatOption('skipLines', row.line)}` : ''
  return errorAt(
    row,
    message`this row looks like data, not like a header. Name the columns with ${columns}, or pass ${header} if it is one${below}.`,
  )
}

/** An empty name becomes `column3`, a second `id` becomes `id_2`, and empty columns at the end are dropped. */
function namesIn(header: SampleRow, examples: string[][]): string[] {
  if (!isUtf8(header.bytes))
    throw errorAt(
      header,
      message`the header is not valid UTF-8. Name the encoding of the file with ${option('encoding')}.`,
    )
  const used = Math.max(1, usedWidth(header.cells), ...examples.map(usedWidth))
  const given = header.cells.slice(0, used).map((cell) => cell.trim())
  const taken = new Set(given)
  const copies = new Map<string, number>()
  return given.map((cell, index) => {
    const base = cell || `column${index + 1}`
    let copy = (copies.get(base) ?? 0) + 1
    const name = () => (copy === 1 ? base : `${base}_${copy}`)
    while (name() !== cell && taken.has(name())) copy++
    copies.set(base, copy)
    taken.add(name())
    return name()
  })
}
