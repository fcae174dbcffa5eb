// The two tab-separated outputs: toTsv() escapes, and toLines() writes text as it is, as Hadoop does.

import { checkNoOptions } from '../../base/arguments.js'
import type { ByteWriter } from '../../bytes/byte-writer.js'
import { PRINT_ESCAPED, PRINT_VERBATIM } from '../../kernel/constants.js'
import { printRecords } from '../../kernel/print.js'
import { cannotHold, cellText, writeText } from '../cells.js'
import type { OutputFormat } from '../format.js'

const TAB = 0x09
const LF = 0x0a
const NEEDS_ESCAPE = /[\t\n\r\\]/
const ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\' }

function writeColumns(
  out: ByteWriter,
  value: unknown,
  writeCell: (out: ByteWriter, cell: unknown) => void,
): void {
  if (!Array.isArray(value)) {
    writeCell(out, value)
    return
  }
  for (let index = 0; index < value.length; index++) {
    if (index > 0) out.byte(TAB)
    writeCell(out, value[index])
  }
}

function writeEscaped(out: ByteWriter, cell: unknown): void {
  const text = cellText(cell)
  const plain = typeof cell === 'number' || !NEEDS_ESCAPE.test(text)
  writeText(out, plain ? text : text.replace(/[\t\n\r\\]/g, (char) => ESCAPES[char]))
}

/**
 * Key, tab, value, with no header. An array takes a column per element, null is empty, a Date is ISO and an
 * object is JSON. Tab, LF, CR and backslash are escaped with a backslash.
 */
export function toTsv(...none: []): OutputFormat {
  checkNoOptions('toTsv', none)
  return {
    name: 'tsv',
    extension: '.tsv',
    open(out) {
      function write(key: unknown, value: unknown): void {
        writeColumns(out, key, writeEscaped)
        if (value !== undefined) {
          out.byte(TAB)
          writeColumns(out, value, writeEscaped)
        }
        out.byte(LF)
      }
      const cellsOf = fixedColumns()
      return {
        write,
        writeRow: (row) => write(cellsOf(row), undefined),
        writeEncoded: (...records) => printRecords(out, PRINT_ESCAPED, ...records),
      }
    },
  }
}

/** Lays rows out in the first one's columns, so that the order of a row's fields does not matter. */
function fixedColumns(): (row: Record<string, unknown>) => unknown[] {
  let columns: Set<string> | undefined
  return (row) => {
    columns ??= new Set(Object.keys(row))
    for (const name in row) {
      if (!columns.has(name))
        throw cannotHold('TSV', row, `The first row had no field ${JSON.stringify(name)}.`)
    }
    return Array.from(columns, (name) => (Object.hasOwn(row, name) ? row[name] : undefined))
  }
}

function writeVerbatim(out: ByteWriter, cell: unknown): void {
  const text = cell instanceof Uint8Array ? undefined : cellText(cell)
  const breaksLine =
    text === undefined
      ? (cell as Uint8Array).includes(LF) || (cell as Uint8Array).includes(0x0d)
      : text.includes('\n') || text.includes('\r')
  if (breaksLine)
    throw cannotHold('toLines()', cell, 'It has a line break; toTsv() and toNdjson() escape those.')
  if (text === undefined) out.append(cell as Uint8Array)
  else writeText(out, text)
}

/** Hadoop's text output: the key as it is, then a tab and the value unless that is null or absent. */
export function toLines(...none: []): OutputFormat {
  checkNoOptions('toLines', none)
  return {
    name: 'lines',
    extension: '.txt',
    open: (out) => ({
      write(key, value) {
        writeColumns(out, key, writeVerbatim)
        if (value !== undefined && value !== null) {
          if (key !== null) out.byte(TAB)
          writeColumns(out, value, writeVerbatim)
        }
        out.byte(LF)
      },
      writeEncoded: (...records) => printRecords(out, PRINT_VERBATIM, ...records),
    }),
  }
}
