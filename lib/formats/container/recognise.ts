// Whether a file is a container's log. Compose's prefix needs most care, since a table's first column looks the same.

import type { FileHead } from '../descriptor.js'
import { structureParser } from '../structure.js'
import { dockerEntry, fromBare, fromCompose, fromCri, fromKubectl, hasNanoseconds } from './wrappers.js'

const DOCKER_KEYS = ['log', 'stream', 'time', 'attrs']
const DOCKER_PIECE_BYTES = 16 << 10
const TABLE_FILE = /\.[cpt]sv(?:\.\w+)?$/i
const ATTACHING = /^Attaching to [\w.-]/
/** Compose's `web-1` and `web_1`, and Swarm's `web.1.ID@NODE`. */
const REPLICA = /[-_]\d+$|@/
const LEVEL = /^(?:trace|debug|info|notice|warn|warning|error|fatal|critical)$/i
const COLUMN_NAME = /^[\p{L}\p{Sc}\d\s_()%#,./?-]*$/u
const MOST_WORDS_IN_NAME = 3

/** A line with Compose's prefix. */
interface Row {
  readonly line: string
  readonly container: string
  readonly message: string
  readonly time?: string
}

const isMost = <T>(items: readonly T[], test: (item: T) => unknown) =>
  2 * items.filter(test).length >= items.length
const isSentence = (text: string) =>
  text.trim().split(' ', MOST_WORDS_IN_NAME + 1).length > MOST_WORDS_IN_NAME

/** A collector's output has more keys, or has taken the line breaks off, and is better read as NDJSON. */
function isDocker(lines: readonly string[]): boolean {
  if (!lines.slice(0, 2).some((line) => line.includes('"log"') && dockerEntry(line))) return false
  const entries = lines.flatMap((line) => dockerEntry(line) ?? [])
  return (
    2 * entries.length >= lines.length &&
    entries.every((entry) => Object.keys(entry).every((key) => DOCKER_KEYS.includes(key))) &&
    entries.some(({ log }) => log.endsWith('\n') || Buffer.byteLength(log) >= DOCKER_PIECE_BYTES)
  )
}

function isCompose({ name, lines }: FileHead): boolean {
  const rows = lines.flatMap((line): Row[] => {
    const { container, message = '', time } = fromCompose(line) ?? {}
    return container ? [{ line, container, message, time }] : []
  })
  if (lines.some((line) => ATTACHING.test(line))) return rows.length > 0
  if (2 * rows.length < lines.length || TABLE_FILE.test(name) || opensWithHeader(rows)) return false
  if (rows.some(({ container }) => LEVEL.test(container) || !/[a-z]/i.test(container))) return false

  // A table's widest cell has one space after it, where Compose mostly leaves two.
  const isPadded = rows.every(({ line }) => line.includes('  |'))
  const areReplicas = rows.every(({ container }) => REPLICA.test(container))
  const fieldsOf = structureParser()
  const hasLogs =
    rows.some(({ time, message }) => hasNanoseconds(time) || fieldsOf(message)) ||
    (new Set(rows.map(({ container }) => container)).size < rows.length / 2 &&
      isMost(rows, ({ message }) => isSentence(message)))
  const hasWords = rows.some(({ message }) => /\p{L}/u.test(message))
  const hasMoreColumns = rows.every(({ message }) => message.includes('|'))
  if (hasMoreColumns) return isPadded && (areReplicas || hasLogs)
  return hasLogs || (hasWords && (isPadded || areReplicas))
}

function opensWithHeader([{ container, message }, ...rest]: readonly Row[]): boolean {
  const cells = message.split('|')
  return (
    !REPLICA.test(container) &&
    cells.every((cell) => COLUMN_NAME.test(cell) && !isSentence(cell)) &&
    rest.every((row) => row.container !== container && row.message.split('|').length >= cells.length)
  )
}

/** Of `--timestamps` with no prefix. `accepts` judges what follows the time. */
function isTimestamped(lines: readonly string[], accepts: (message: string) => unknown): boolean {
  return isMost(lines, (line) => {
    const { time, message = '' } = fromBare(line) ?? {}
    return hasNanoseconds(time) && accepts(message)
  })
}

export function isContainerLog(head: FileHead): boolean {
  const { lines } = head
  // The head's lines were cut at each CR too, so one progress bar can be most of them.
  if (fromCri(lines[0]) || isMost(lines, fromCri) || isMost(lines, fromKubectl)) return true
  // Before plain text, a time may as well be the program's own.
  return isDocker(lines) || isCompose(head) || isTimestamped(lines, structureParser())
}

/** Whether a file that shows too little by itself may be one, as others beside it are. */
export function mayBeContainerLog({ lines }: FileHead): boolean {
  return lines.every(dockerEntry) || isTimestamped(lines, () => true)
}
