// The engine's one line scanner.

import { INPUT_AT, INPUT_BYTES, OUTPUT_AT, sharedKernel } from './shared-instance.js'

/** A delimiter shares the input region with the bytes that are searched for it. */
export const MAX_DELIMITER_BYTES = 4 << 10

const WINDOW_BYTES = INPUT_BYTES - MAX_DELIMITER_BYTES
const DELIMITER_AT = INPUT_AT + WINDOW_BYTES
const NON_ASCII_AT = OUTPUT_AT + 8 * INPUT_BYTES
const CR = 0x0d
const NO_LINES = new Int32Array()

/** The complete lines in some bytes. */
export interface Lines {
  readonly count: number
  /** Line `n` is `[bounds[2n], bounds[2n + 1])`. What follows the last terminator starts at `bounds[2 * count]`. */
  readonly bounds: Int32Array
  /** The lines that may hold something other than ASCII, in order. */
  readonly nonAscii: Int32Array
  /** Where several lines were joined into one: the number of the first in each, and of the one after them all. */
  readonly firstLines?: Int32Array
}

interface ScanOptions {
  /** In place of LF, CRLF and CR. It is matched from the left, without overlap. */
  readonly delimiter?: Uint8Array
  /** Where to start looking for terminators. The first line still starts at 0. */
  readonly from?: number
  /** Whether more bytes may follow, so that a CR at the very end may be half of a CRLF, and is left. */
  readonly isOpen?: boolean
}

export function scanLines(bytes: Uint8Array, { delimiter, from = 0, isOpen }: ScanOptions = {}): Lines {
  const windows: Lines[] = []
  for (let start = from, lineStart = 0; ; ) {
    const end = Math.min(bytes.length, start + WINDOW_BYTES)
    const cutsCrlf = !delimiter && bytes[end - 1] === CR && (isOpen || end < bytes.length)
    const lines = scanWindow(bytes, lineStart, start, Math.max(start, cutsCrlf ? end - 1 : end), delimiter)
    windows.push(lines)
    if (end === bytes.length) return windows.length === 1 ? lines : joined(windows)
    lineStart = lines.bounds[2 * lines.count]
    start = Math.max(lineStart, end - (delimiter?.length ?? 1))
  }
}

function scanWindow(
  bytes: Uint8Array,
  lineStart: number,
  start: number,
  end: number,
  delimiter?: Uint8Array,
) {
  const { bytes: memory, exports } = sharedKernel()
  memory.set(bytes.subarray(start, end), INPUT_AT)
  if (delimiter) memory.set(delimiter, DELIMITER_AT)
  const to = INPUT_AT + end - start
  const delimiterBytes = delimiter?.length ?? 0
  const count = exports.scanLines(
    INPUT_AT,
    to,
    DELIMITER_AT,
    delimiterBytes,
    lineStart,
    start,
    OUTPUT_AT,
    NON_ASCII_AT,
  )
  const nonAsciiCount = exports.secondResult.value
  return {
    count,
    bounds: new Int32Array(memory.buffer, OUTPUT_AT, 2 * count + 1).slice(),
    nonAscii:
      nonAsciiCount === 0 ? NO_LINES : new Int32Array(memory.buffer, NON_ASCII_AT, nonAsciiCount).slice(),
  }
}

function joined(windows: readonly Lines[]): Lines {
  const bounds = new Int32Array(1 + 2 * windows.reduce((total, { count }) => total + count, 0))
  const nonAscii: number[] = []
  let count = 0
  for (const window of windows) {
    bounds.set(window.bounds, 2 * count)
    for (const line of window.nonAscii) nonAscii.push(count + line)
    count += window.count
  }
  return { count, bounds, nonAscii: Int32Array.from(nonAscii) }
}
