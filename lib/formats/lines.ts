import { checkOptions, TEXT } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { delimiterOf, overlapsItself } from '../input/byte-batches.js'
import type { InputFormat } from '../input/format.js'
import { parseLines, readLines } from '../input/read-lines.js'
import { offerColumns } from './columns/offers.js'
import { columnReader, flatScans } from './columns/scanned-lines.js'
import { describeFormat } from './descriptor.js'
import { ZONE_NAMES } from './time/zone-names.js'

/** Options of `lines()`. */
export interface LinesOptions {
  /** What ends a record, in place of LF, CRLF and CR. */
  delimiter?: string
}

/** Options of `keyValues()`. */
export interface KeyValuesOptions extends LinesOptions {
  /** What stands between key and value. A tab by default. */
  separator?: string
}

function framing(options: LinesOptions): { text: true; splittable: boolean; delimiter?: Buffer } {
  if (options.delimiter === undefined) return { text: true, splittable: true }
  const delimiter = delimiterOf(options.delimiter)
  return { text: true, delimiter, splittable: !overlapsItself(delimiter) }
}

/** A query's one field in plain text is the time that opens a line. */
const { named } = flatScans((names) => ({
  kind: 'plain',
  timeColumn: names.indexOf('time') + 1,
  zoneNames: ZONE_NAMES,
}))
const read = offerColumns((source) => readLines(source), {
  columns: (names) => columnReader(() => (line) => line, named(names)),
})

/** Each line as a string, without its terminator. */
export function lines(options: LinesOptions = {}): InputFormat<string> {
  checkOptions('lines', options, { delimiter: TEXT })
  const traits = framing(options)
  return {
    name: 'lines',
    ...traits,
    read: traits.delimiter ? (source) => readLines(source, traits.delimiter) : read,
  }
}

describeFormat(lines, {
  name: 'lines',
  summary: 'any text, a record on each line',
  example: 'Call me\nIshmael\n',
  shape: 'line',
  args: () => [],
  // Any text fits, so this makes every other weak match ambiguous.
  recognise: () => 'weak',
  // One file of a folder of text may look like a table by chance.
  alsoReads: (_head, name) => name === 'spaces',
})

/** Each line as `[key, value]`, cut at its first tab. With no tab, the value is empty. */
export function keyValues(options: KeyValuesOptions = {}): InputFormat<[key: string, value: string]> {
  checkOptions('keyValues', options, { separator: TEXT, delimiter: TEXT })
  const { separator = '\t' } = options
  if (separator === '') throw new UsageError('The separator is empty. Leave it out to cut at a tab.')
  const traits = framing(options)
  function parse(line: string): [string, string] {
    const cut = line.indexOf(separator)
    return cut < 0 ? [line, ''] : [line.slice(0, cut), line.slice(cut + separator.length)]
  }
  return { name: 'keyValues', ...traits, read: (source) => parseLines(source, parse, traits.delimiter) }
}
