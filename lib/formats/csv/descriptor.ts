// The flags of tables, and how a table is recognised.

import { parseCount } from '../../base/units.js'
import type { Evidence, FileHead, FormatDescriptor, FormatFlag, FormatRequest } from '../descriptor.js'
import { timeOptionsOf } from '../time/flags.js'
import { opensWithTime } from '../time/opening.js'
import { headerIndex } from './header.js'
import { type CsvOptions, csvSettings, SPACES } from './options.js'
import { sampleFrom } from './sample.js'
import { isFlowLog, mayBeSpaced, spacedEvidence, TIME_NAME } from './spaced.js'

const DECIMAL_MARKS = ['.', ','] as const
/** Not the descriptor's `extensions`, because `read('a.csv')` gives lines. */
const TABLE_FILE = /\.([ct]sv)(?:\.\w+)?$/i

const tableFlags = (selects: boolean): Record<string, FormatFlag> => ({
  '--separator': { value: '<char>', help: 'between fields (default: found for each file)', selects },
  '--columns': { value: '<names>', help: 'the names of the columns, if there is no header', selects },
  '--header': { help: 'the first row is the header, whatever it looks like', selects },
  '--skip-lines': { value: '<n>', help: 'how many lines stand above the header', selects },
  '--decimal': { value: '<mark>', help: 'the decimal mark', choices: DECIMAL_MARKS },
  '--pad-rows': { help: 'give a short row empty fields' },
  '--no-quotes': { help: '" is an ordinary character' },
})

function optionsFrom({ flags }: FormatRequest): CsvOptions {
  const header = '--header' in flags ? true : undefined
  const skipLines = flags['--skip-lines'] ?? (header && '0')
  return {
    header,
    separator: flags['--separator']?.replace('\\t', '\t'),
    decimal: DECIMAL_MARKS.find((mark) => mark === flags['--decimal']),
    dateOrder: timeOptionsOf({ flags }).dateOrder,
    padRows: '--pad-rows' in flags ? true : undefined,
    quotes: '--no-quotes' in flags ? false : undefined,
    skipLines: skipLines === undefined ? undefined : parseCount('--skip-lines', skipLines),
    columns: flags['--columns']?.split(',').map((column) => column.trim()),
  }
}

/** Which kind of table a file is, if any. The evidence is weak if its first row may be data, not a header. */
function recogniseTable({ name, text, lines }: FileHead): [format: string, evidence: Evidence] | [] {
  const extension = TABLE_FILE.exec(name)?.[1].toLowerCase()
  if (extension) return [extension, 'extension']
  if (opensWithTime(lines[0])) return []
  try {
    const sample = sampleFrom(Buffer.from(text), true, csvSettings({}, ','))
    const { rows, width, rowsOfWidth, dialect } = sample
    const header = headerIndex(sample, [])
    if (width < 2 || rowsOfWidth < 0.75 * (rows.length - header) || rows[header].cells.length !== width)
      return []
    const isName = (cell: string) => cell.length <= 64 && !/^\s*[-+]?[\d.,]+\s*$/.test(cell)
    const hasHeader = rows.length > 1 && rows[header].cells.every(isName)
    return [dialect.separator === '\t' ? 'tsv' : 'csv', hasHeader ? 'structure' : 'weak']
  } catch {
    // Its separator or its header is ambiguous.
    return ['csv', 'weak']
  }
}

/** The descriptor of `csv()` or `tsv()`. */
export function tableDescriptor(name: 'csv' | 'tsv'): FormatDescriptor<[CsvOptions]> {
  const isCsv = name === 'csv'
  return {
    name,
    summary: `a table with a header, separated by ${isCsv ? 'commas, semicolons or bars' : 'tabs'}`,
    example: 'item,price\ntea,1.50\nrice,2.25\n'.replaceAll(',', isCsv ? ',' : '\t'),
    shape: 'table',
    flags: tableFlags(isCsv),
    args: (request) => [optionsFrom(request)],
    strongest: 'extension',
    recognise(head) {
      const [format, evidence] = recogniseTable(head)
      return format === name ? evidence : undefined
    },
    timeField,
  }
}

const timeField = (names: readonly string[]) =>
  isFlowLog(names) && names.includes('start') ? 'start' : undefined

export const spacesDescriptor: FormatDescriptor<[CsvOptions]> = {
  name: SPACES,
  summary: 'a table with a header, separated by spaces, such as a VPC flow log',
  example: 'ITEM  PRICE\ntea    1.50\nrice   2.25\n',
  shape: 'table',
  flags: tableFlags(false),
  args(request) {
    const options = optionsFrom(request)
    return [{ ...options, separator: options.separator ?? SPACES }]
  },
  recognise: ({ lines }) => spacedEvidence(lines),
  refines: ['lines'],
  alsoReads: ({ lines }, name) => name === 'lines' && mayBeSpaced(lines),
  timeField: (names) => timeField(names) ?? names.find((name) => TIME_NAME.test(name)),
}
