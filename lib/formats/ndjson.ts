import { checkNoOptions } from '../base/arguments.js'
import { messageOf } from '../base/errors.js'
import type { InputFormat } from '../input/format.js'
import { scannedLines } from './columns/scanned-lines.js'
import { dottedKeys, nestedKeys } from './columns/wanted-keys.js'
import { describeFormat } from './descriptor.js'
import { parseExactJson } from './exact-json.js'
import { knownTimeField } from './json/known.js'

function notJson(line: string, cause: unknown): Error {
  const isFragment = /[[{,]$/.test(line.trimEnd())
  const advice = isFragment
    ? '. NDJSON has one whole value on each line; the format json reads any other layout'
    : ''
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

/** Whether a line is one whole object or array. */
export function isJsonLine(line: string): boolean {
  if (!/^\s*[{[]/.test(line)) return false
  try {
    parseJsonLine(line)
    return true
  } catch {
    return false
  }
}

/**
 * One JSON value on each line. Integers too large for a number to hold exactly arrive as bigints.
 * `R` says what the lines hold, and is not checked.
 */
// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller knows the type.
export function ndjson<R = any>(...none: []): InputFormat<R> {
  checkNoOptions('ndjson', none)
  const read = scannedLines(() => parseJsonLine, { named: dottedKeys, members: nestedKeys })
  return { name: 'ndjson', text: true, splittable: true, read } as InputFormat<R>
}

describeFormat(ndjson, {
  name: 'ndjson',
  summary: 'a JSON value on each line',
  example: '{"user":{"id":1},"ms":12}\n{"user":{"id":2},"ms":7}\n',
  shape: 'object',
  args: () => [],
  strongest: 'most lines',
  recognise: (head) => head.tryLines(isJsonLine),
  alsoReads: ({ lines }, name) => name === 'json' && lines.every(isJsonLine),
  timeField: knownTimeField,
})
