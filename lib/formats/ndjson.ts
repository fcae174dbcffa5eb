import { messageOf } from '../base/errors.js'
import type { InputFormat } from '../input/format.js'
import { scannedLines } from './columns/scanned-lines.js'
import { dottedKeys, nestedKeys } from './columns/wanted-keys.js'
import { describeFormat } from './descriptor.js'
import { parseExactJson } from './exact-json.js'

const INDENTED_JSON = /^[[{]$|^\[\s*\{\s*(?:"|$)/

function notJson(line: string, cause: unknown): Error {
  const isFragment = /[[{,]$/.test(line.trimEnd())
  const advice = isFragment ? '. NDJSON has one whole value on each line; `jq -c` rewrites JSON that way' : ''
  return new Error(`it is not JSON (${messageOf(cause)})${advice}`, { cause })
}

/** A line's value, or undefined if it is blank. Throws if it is not JSON. */
export function parseJsonLine(line: string): unknown {
  if (line[0] !== '{' && line.trim() === '') return undefined
  try {
    return parseExactJson(line)
  } catch (cause) {
    // Files that were joined with cat keep their byte order marks.
    if (/^\ufeff[^\ufeff]/.test(line)) return parseJsonLine(line.slice(1))
    throw notJson(line, cause)
  }
}

/**
 * One JSON value on each line. Integers too large for a number to hold exactly arrive as bigints.
 * `R` says what the lines hold, and is not checked.
 */
// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller knows the type.
export function ndjson<R = any>(): InputFormat<R> {
  const read = scannedLines(() => parseJsonLine, { named: dottedKeys, members: nestedKeys })
  return { name: 'ndjson', text: true, splittable: true, read } as InputFormat<R>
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
