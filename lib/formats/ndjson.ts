import { messageOf } from '../base/errors.js'
import type { InputFormat } from '../input/format.js'
import { type LineParser, parseLines } from '../input/read-lines.js'
import { describeFormat } from './descriptor.js'
import { closingQuote } from './log-text.js'

/** 2^53 has 16 digits. Spelled out, they let the regex engine skip most of a line. */
const LONG_DIGITS = new RegExp(String.raw`\d`.repeat(16))
const LONG_INTEGER = /(?<=^|[\s:,[])-?\d{16,}(?![\d.eE])/g
const INDENTED_JSON = /^[[{]$|^\[\s*\{\s*(?:"|$)/

type Container = Record<string, unknown>

/** Valid JSON with quotes around each integer that a double may not hold exactly. */
function quoteLargeIntegers(json: string): string {
  let quoted = ''
  let copied = 0
  let nextString = json.indexOf('"')
  let stringEnd = -1
  for (let found = LONG_INTEGER.exec(json); found; found = LONG_INTEGER.exec(json)) {
    const { 0: digits, index } = found
    while (nextString >= 0 && nextString < index) {
      stringEnd = closingQuote(json, nextString + 1)
      nextString = json.indexOf('"', stringEnd + 1)
    }
    if (index < stringEnd || Number.isSafeInteger(Number(digits))) continue
    quoted += `${json.slice(copied, index)}"${digits}"`
    copied = index + digits.length
  }
  return quoted + json.slice(copied)
}

/** Parses again with the large integers quoted. Wherever a number became a string, it becomes a bigint. */
function withExactIntegers(json: string, rounded: unknown): unknown {
  const quoted = quoteLargeIntegers(json)
  if (quoted.length === json.length) return rounded
  const root = { value: rounded }
  const pending: [Container, Container][] = [[root, { value: JSON.parse(quoted) }]]
  for (const [target, quotedCopy] of pending) {
    for (const name of Object.keys(target)) {
      const value = target[name]
      const other = quotedCopy[name]
      if (typeof value === 'number' && typeof other === 'string') target[name] = BigInt(other)
      else if (typeof value === 'object' && value) pending.push([value as Container, other as Container])
    }
  }
  return root.value
}

function notJson(line: string, cause: unknown): Error {
  const isFragment = /[[{,]$/.test(line.trimEnd())
  const advice = isFragment ? '. NDJSON has one whole value on each line; `jq -c` rewrites JSON that way' : ''
  return new Error(`it is not JSON (${messageOf(cause)})${advice}`, { cause })
}

/** A line's value, or undefined if it is blank. Throws if it is not JSON. */
export function parseJsonLine(line: string): unknown {
  if (line[0] !== '{' && line.trim() === '') return undefined
  let value: unknown
  try {
    value = JSON.parse(line)
  } catch (cause) {
    // Files that were joined with cat keep their byte order marks.
    if (/^\ufeff[^\ufeff]/.test(line)) return parseJsonLine(line.slice(1))
    throw notJson(line, cause)
  }
  return LONG_DIGITS.test(line) ? withExactIntegers(line, value) : value
}

/**
 * One JSON value on each line. Integers too large for a number to hold exactly arrive as bigints.
 * `R` says what the lines hold, and is not checked.
 */
// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller knows the type.
export function ndjson<R = any>(): InputFormat<R> {
  const parse = parseJsonLine as LineParser<R>
  return { name: 'ndjson', text: true, splittable: true, read: (source) => parseLines(source, parse) }
}

describeFormat(ndjson, {
  name: 'ndjson',
  summary: 'a JSON value on each line',
  example: '{"user":{"id":1},"ms":12}\n{"user":{"id":2},"ms":7}\n',
  shape: 'object',
  args: () => [],
  recognise(head) {
    // Indented JSON is claimed so that the reader's error can say how to convert it.
    if (INDENTED_JSON.test(head.lines[0].trim())) return 'most lines'
    return head.tryLines((line) => /^\s*[{[]/.test(line) && parseJsonLine(line))
  },
})
