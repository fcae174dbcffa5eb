// The readers of a format that has a record on each line, and whose lines the kernel can scan.

import { BULK_BATCH_BYTES } from '../../input/byte-batches.js'
import type { Batch } from '../../input/format.js'
import { type LineParser, parseLines, validLines } from '../../input/read-lines.js'
import { ScanProgram } from '../../kernel/field-scanner.js'
import type { LineSyntax } from '../../kernel/line-syntax.js'
import { type ColumnBatch, columnBatches, type FieldScan } from './column-batch.js'
import { type MemberPath, offerColumns, type Reader } from './offers.js'
import { type MemberScan, recordBuilder } from './partial-records.js'

/** How a format is scanned for a query's names, and for a job's members. */
export interface Scans {
  named(names: readonly string[]): FieldScan
  members(paths: readonly MemberPath[]): MemberScan
}

/** For records with no nesting. `syntaxFor` takes different names, and gives the first of them column 1. */
export function flatScans(syntaxFor: (names: readonly string[]) => LineSyntax): Scans {
  function scanFor(wanted: readonly string[]): MemberScan {
    const names = [...new Set(wanted)]
    return {
      program: new ScanProgram(syntaxFor(names), names.length + 1),
      columnOf: wanted.map((name) => names.indexOf(name) + 1),
      members: names.map((name, at) => ({ name, column: at + 1 })),
    }
  }
  return { named: scanFor, members: (paths) => scanFor(paths.map(([name]) => name)) }
}

/** A `read` that gives whole records, with its offer of columns. Each split has a parser of its own. */
export function scannedLines<R>(parser: () => LineParser<R>, scans: Scans): Reader<R> {
  return offerColumns((source) => parseLines(source, parser()), {
    columns: (names) => columnReader(parser, scans.named(names)),
    partial: (paths) => partialReader(parser, scans.members(paths)),
  })
}

/** Yields each ColumnBatch, or else the records that `build` makes of it. */
export function columnReader(
  parser: () => LineParser<unknown>,
  scan: FieldScan,
  build?: (batch: ColumnBatch) => Batch<unknown>,
): Reader {
  if (!scan.program.fits) return (source) => parseLines(source, parser())
  return (source) => {
    const parse = parser()
    return validLines(
      source,
      function* (lines, firstLine = 0) {
        for (const batch of columnBatches(source, lines, firstLine, scan, parse))
          yield build?.(batch) ?? batch
      },
      undefined,
      build ? undefined : BULK_BATCH_BYTES,
    )
  }
}

export function partialReader(parser: () => LineParser<unknown>, scan: MemberScan): Reader {
  return columnReader(parser, scan, recordBuilder(scan))
}
