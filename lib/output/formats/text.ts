// The two tab-separated outputs: toTsv() escapes, and toLines() writes text as it is, as Hadoop does.

import type { ByteWriter, Memory } from '../../bytes/byte-writer.js'
import { ESCAPE as KEY_ESCAPE, STRING_KEY } from '../../bytes/keys.js'
import { STRING_VALUE } from '../../bytes/values.js'
import { cannotHold, cellText, writeText } from '../cells.js'
import type { OutputFormat, PairWriter } from '../format.js'

const TAB = 0x09
const LF = 0x0a
const NEEDS_ESCAPE = /[\t\n\r\\]/
const ESCAPES: Record<string, string> = { '\t': '\\t', '\n': '\\n', '\r': '\\r', '\\': '\\\\' }

/** Copies `[start, end)`, unless it holds a refused byte. Only words that might are looked at bytewise. */
function copyPlainText(
  out: ByteWriter,
  from: Memory,
  start: number,
  end: number,
  refused: Uint8Array,
): boolean {
  const length = end - start
  out.reserve(length + 1)
  const { view, at } = out
  const source = from.view
  for (let done = 0; done < length; done += 4) {
    const word = source.getInt32(start + done, true)
    view.setInt32(at + done, word, true)
    const backslashes = word ^ 0x5c5c5c5c
    const suspects = ((word - 0x0e0e0e0e) & ~word) | ((backslashes - 0x01010101) & ~backslashes)
    if (
      (suspects & 0x80808080) !== 0 &&
      hasAny(from.bytes, start + done, Math.min(end, start + done + 4), refused)
    )
      return false
  }
  out.at = at + length
  return true
}

function hasAny(bytes: Buffer, start: number, end: number, refused: Uint8Array): boolean {
  for (let at = start; at < end; at++) if (refused[bytes[at]]) return true
  return false
}

/**
 * The fast path of a sort: a string key, with a string value or none, is never decoded.
 * `special` lists what the format cannot write as it is: backslash, or characters up to CR.
 */
function copyStringPair(out: ByteWriter, special: string): NonNullable<PairWriter['writeEncoded']> {
  const refused = new Uint8Array(256)
  for (const byte of [KEY_ESCAPE, ...Buffer.from(special)]) refused[byte] = 1
  return (from, keyAt, keyEnd, valueAt, end) => {
    const { bytes } = from
    if (bytes[keyAt] !== STRING_KEY || (valueAt < end && bytes[valueAt] !== STRING_VALUE)) return false
    const start = out.at
    let plain = copyPlainText(out, from, keyAt + 1, keyEnd - 1, refused)
    if (plain && valueAt < end) {
      out.bytes[out.at++] = TAB
      plain = copyPlainText(out, from, valueAt + 1, end, refused)
    }
    if (plain) out.bytes[out.at++] = LF
    else out.at = start
    return plain
  }
}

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
export function toTsv(): OutputFormat {
  return {
    name: 'tsv',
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
        writeEncoded: copyStringPair(out, '\t\n\r\\'),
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
export function toLines(): OutputFormat {
  return {
    name: 'lines',
    open: (out) => ({
      write(key, value) {
        writeColumns(out, key, writeVerbatim)
        if (value !== undefined && value !== null) {
          if (key !== null) out.byte(TAB)
          writeColumns(out, value, writeVerbatim)
        }
        out.byte(LF)
      },
      writeEncoded: copyStringPair(out, '\n\r'),
    }),
  }
}
