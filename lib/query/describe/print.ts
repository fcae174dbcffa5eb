// Descriptions as text for people, or as rows for programs. With rows, the sentences go to stderr.

import type { Writable } from 'node:stream'
import { partsOf } from '../../base/errors.js'
import { spell } from '../../base/message.js'
import { formatBytes, formatCount, plural, printable, sampleOf } from '../../base/text.js'
import { OutputBuffer } from '../../output/format.js'
import type { QueryOptions } from '../plan/query.js'
import { type TypedCell, toRows } from '../runtime/to-rows.js'
import { TableView } from '../view/table.js'
import { shortened, widthOf } from '../view/table-cells.js'
import type { Description, Descriptions } from './describe.js'
import { type FieldRow, percent, rowsOf } from './rows.js'

const COLUMNS = ['field', 'kind', 'share', 'example']
const LEAST_EXAMPLE_WIDTH = 24
const FILES_NAMED = 3

type Target = Writable & { readonly columns?: number }

export function printDescriptions(
  descriptions: Descriptions,
  to: Exclude<QueryOptions['to'], 'parquet' | undefined>,
  target: Target,
  notify: (note: string) => void,
): void {
  const { parts } = descriptions
  const say = to === 'table' ? (line: string) => target.write(`${line}\n`) : notify
  if (parts.length === 0) say('The input has no records.')
  if (parts.length > 1) say(mixture(descriptions))
  for (const part of parts) {
    if (parts.length > 1) say('')
    for (const line of summaryOf(part, parts.length > 1)) say(line)
    if (to === 'table' && part.census.records > 0) printTable(rowsOf(part), target)
  }
  if (to !== 'table' && parts.length > 0) printRows(parts, to, target)
}

function mixture({ parts, files }: Descriptions): string {
  const judged = parts.reduce((total, { sample }) => total + sample.preview.files.length, 0)
  const which = judged < files ? `${formatCount(judged)} of the ${formatCount(files)} files` : 'The files'
  return `${which} were judged one by one, and are not all in one format. Query each format by itself.`
}

function summaryOf(part: Description, namesFiles: boolean): string[] {
  const { format, isGiven, doubt, sample, census } = part
  const { files } = sample.preview
  const named = files.slice(0, FILES_NAMED).map(({ name }) => printable(name))
  const others = files.length > FILES_NAMED ? ` and ${formatCount(files.length - FILES_NAMED)} more` : ''
  const unread =
    sample.errors.length > 1 ? `${sample.errors.length} files could not be read to the end. ` : ''
  const lines = [
    [
      'Format',
      doubt
        ? 'not known, so read as lines'
        : format.name + (isGiven ? '' : ', judged from the first records'),
    ],
    ['Files', namesFiles && named.join(', ') + others],
    ['Read', coverage(part)],
    ['Time', census.records > 0 && timeOf(part)],
    ['Note', doubt],
    ['Note', sample.badRecords > 0 && badRecords(part)],
    ['Note', sample.errors.length > 0 && unread + spell(partsOf(sample.errors[0]), 'query')],
    [
      'Note',
      census.isFull && 'Some fields are left out, since there are so many or their names are so long.',
    ],
    [
      'Note',
      format.shape === 'line' && !doubt && 'For more fields, give --regex a pattern with named groups.',
    ],
  ]
  return lines.flatMap(([label, text]) => (text ? `${`${label}:`.padEnd(8)}${text}` : []))
}

function coverage({ sample }: Description): string {
  const { records, filesRead, hasGaps, hasLaterPieces, errors, preview } = sample
  const { files } = preview
  const isPipe = files.length === 1 && files[0].isStream
  const size = formatBytes(files.reduce((total, file) => total + file.size, 0))
  const input = isPipe ? printable(files[0].name) : `${plural(files.length, 'file')} (${size})`
  const count = plural(records, 'record')
  const isWhole = !hasGaps && filesRead === files.length
  if (isWhole) return `${count}, which is all ${errors.length > 0 ? 'that could be read ' : ''}of ${input}`
  const places = !hasGaps ? 'all' : hasLaterPieces ? 'parts' : 'the start'
  const some = filesRead < files.length ? `${formatCount(filesRead)} of ` : ''
  return `a sample of ${count}, from ${places} of ${some}${input}. The rest may have other fields and kinds`
}

function timeOf({ timeFields, timeStandIn, census }: Description): string {
  const alias = timeFields.some(({ name }) => name === timeStandIn)
    ? ', which a query can also call time'
    : ''
  if (timeFields.length > 0) return timeFields.map(({ code }) => printable(code)).join(', or else ') + alias
  const other = census.fields.find(({ kinds, holdsTime }) => holdsTime && kinds.has('time'))
  return other
    ? `no field has a usual name for it. For --since, add --time '${printable(other.code)}'`
    : 'none found'
}

function badRecords({ sample: { badRecords, firstBad, records }, format }: Description): string {
  const where = firstBad && `${printable(firstBad.file)}${firstBad.line ? `:${firstBad.line}` : ''}`
  const example = firstBad
    ? ` The first is in ${where}: ${printable(firstBad.reason).replace(/\.?$/, '.')}\n          ${sampleOf(firstBad.text)}`
    : ''
  const advice =
    badRecords > records
      ? `Try another --format than ${format.name}.`
      : 'A query stops there, unless it has --skip-bad.'
  return `${plural(badRecords, 'bad record')} left out. ${advice}${example}`
}

function printTable(rows: readonly FieldRow[], target: Target): void {
  const width = target.columns || 120
  const widest = (texts: string[]) => Math.max(...texts.map(widthOf))
  const usedWidth = widest(rows.map(({ field }) => field)) + widest(rows.map(({ kind }) => kind)) + 14
  const cellsOf = ({ field, kind, share, examples }: FieldRow): TypedCell[] => {
    const each = Math.floor(Math.max(LEAST_EXAMPLE_WIDTH, width - usedWidth) / examples.length)
    const shown = examples.map((example) => shortened(printable(example), Math.max(8, each - 2)))
    return [
      ['text', field],
      ['text', kind],
      ['number', percent(share)],
      ['text', shown.join(' | ')],
    ]
  }
  target.write('\n')
  const view = new TableView(target, { columns: COLUMNS, width })
  view.write(rows.map((row) => `${JSON.stringify(cellsOf(row))}\n`).join(''))
  view.flush()
}

function printRows(parts: readonly Description[], to: 'tsv' | 'csv' | 'ndjson', target: Target): void {
  const out = new OutputBuffer()
  const writer = toRows(parts[0].clock, to, [...COLUMNS, 'is_time', 'format']).open(out)
  for (const part of parts) {
    for (const { field, kind, share, examples, isTime } of rowsOf(part)) {
      const example = to === 'ndjson' ? examples[0] : printable(examples[0] ?? '')
      writer.write(null, [field, kind, Number(share.toPrecision(6)), example, isTime, part.format.name])
    }
  }
  writer.end?.()
  target.write(Buffer.concat([out.header ?? Buffer.alloc(0), out.written()]))
}
