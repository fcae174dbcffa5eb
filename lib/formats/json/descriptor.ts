// The flags of `json()`, and how its files are told from NDJSON.

import type { FileHead, FormatDescriptor } from '../descriptor.js'
import { isJsonLine } from '../ndjson.js'
import { cloudTrailKind, JOURNAL_TIME, knownTimeField } from './known.js'
import type { JsonOptions } from './options.js'
import { firstFault } from './walker.js'

const WALKED_CHARS = 256 << 10
/** A shorter object that is not closed may be a line of NDJSON that is being written. */
const LONG_LINE_CHARS = 32 << 10
/** NDJSON whose first line is cut is well-formed up to its third. */
const WALKED_LINES = 3
/** This is JSON even if a fault follows, which the reader can then point to. */
const SURE_OPENING = /^[[{]$|^\[\s*\{\s*(?:"|$)/

function opensAsJson(lines: readonly string[]): boolean {
  const start = lines.slice(0, WALKED_LINES).map((line) => line.slice(0, WALKED_CHARS))
  const bytes = Buffer.from(start.join('\n').slice(0, WALKED_CHARS))
  return !firstFault(bytes, 0, bytes.length)
}

function isJson({ lines }: FileHead): boolean {
  const first = lines[0].trim()
  if (!/^[[{]/.test(first)) return false
  if (cloudTrailKind(first) && lines.some((line) => cloudTrailKind(line) === 'log')) return true
  if (lines.length === 1) {
    if (first[0] === '[') return SURE_OPENING.test(first) || opensAsJson([first.slice(0, LONG_LINE_CHARS)])
    return (
      (first.length > LONG_LINE_CHARS || /\}\s*\{/.test(first)) && !isJsonLine(first) && opensAsJson(lines)
    )
  }
  // jq writes an empty value on one line, even among indented ones.
  const rest = lines.slice(
    Math.max(
      0,
      lines.findIndex((line) => !/^(?:\[\]|\{\})\s*$/.test(line)),
    ),
  )
  if (isJsonLine(rest[0])) return false
  return (
    opensAsJson(rest) ||
    (SURE_OPENING.test(rest[0].trim()) && !(rest[0].length > 1 && isJsonLine(rest[1] ?? '')))
  )
}

const hasObjectLines = ({ lines }: FileHead) => /^\s*\{/.test(lines[0])

export const jsonDescriptor: FormatDescriptor<[JsonOptions]> = {
  name: 'json',
  summary: "a JSON array, indented JSON documents, or CloudTrail's files",
  example: '[\n  { "user": { "id": 1 }, "ms": 12 },\n  { "user": { "id": 2 }, "ms": 7 }\n]\n',
  shape: 'object',
  flags: {
    '--records': {
      value: '<path>',
      help: 'the array that holds the records, as in data.items',
      selects: true,
    },
    '--documents': { help: 'each value at the top is one record, even an array', selects: true },
  },
  args: ({ flags }) => [
    { records: flags['--records'], documents: '--documents' in flags ? true : undefined },
  ],
  recognise: (head) => (isJson(head) ? 'signature' : undefined),
  refines: ['ndjson'],
  alsoReads: (head, name) => (name === 'ndjson' || name === 'journal') && hasObjectLines(head),
  timeField: knownTimeField,
}

export const journalDescriptor: FormatDescriptor<[JsonOptions]> = {
  name: 'journal',
  summary: 'the output of journalctl -o json',
  example: `{"${JOURNAL_TIME}":"1709287200000000","PRIORITY":"6","MESSAGE":"Started"}\n`,
  shape: 'object',
  args: () => [{ lines: true }],
  strongest: 'most lines',
  recognise: (head) =>
    head.tryLines((line) => line.includes(JOURNAL_TIME) && JOURNAL_TIME in JSON.parse(line)) === 'most lines'
      ? 'most lines'
      : undefined,
  refines: ['ndjson'],
  alsoReads: (_head, name) => name === 'ndjson',
  timeField: knownTimeField,
}
