// Reads the entries under one header: by a plain parser, which defines them, and by the kernel's scan.

import { InputError } from '../../base/errors.js'
import { formatOption, message } from '../../base/message.js'
import { sampleOf } from '../../base/text.js'
import { DATE_AND_TIME_ITEM, ENDS_AT_LINE_END, ENDS_AT_NEXT, NO_ESCAPES } from '../../kernel/constants.js'
import type { AccessParser } from '../access-log/plain-path.js'
import { type AccessValue, timestamp } from '../access-log/variables.js'
import { flatScans, type Scans } from '../columns/scanned-lines.js'
import { setField } from '../log-text.js'
import { TimeReader } from '../time/reader.js'
import { columnsOf } from './columns.js'
import { type Dialect, dialectOf, valuesOf } from './dialects.js'
import { type Header, isBlank } from './header.js'

const UTC = new TimeReader()

const NO_FIELDS = message`no #Fields line stands above it. If the log's header was cut off, give its names, as in ${formatOption('fieldNames', 'date time c-ip')}`

const namesIn = ({ fields }: Header) => fields.toLowerCase().split(' ')

function timeOf(date: string, clock: string): Date | null {
  if (date === '-' || clock === '-') return null
  if (date === '') throw new Error('it has a time but no date, and no #Date line stands above it')
  const [time] = timestamp.read(`${date} ${clock}`, UTC) ?? []
  if (!time) throw new Error(`its date and time, "${sampleOf(`${date} ${clock}`)}", are not a time`)
  return time as Date
}

function parserIn(dialect: Dialect, header: Header): AccessParser {
  const names = namesIn(header)
  const columns = columnsOf(names, dialect)
  const [dateAt, clockAt] = [names.indexOf('date'), names.indexOf('time')]
  return (line) => {
    const values = valuesOf(line, dialect, names.length)
    if (values.length !== names.length)
      throw new Error(`it has ${values.length} values, but the #Fields line above it names ${names.length}`)
    const record: Record<string, AccessValue> = {}
    if (dateAt >= 0 || clockAt >= 0)
      record.time = timeOf(values[dateAt] ?? header.date, values[clockAt] ?? '00:00:00')
    for (let at = 0; at < columns.length; at++) {
      const { name, kind, fields } = columns[at]
      const parts = kind.read(values[at], UTC)
      if (!parts) throw new Error(`its ${name}, "${sampleOf(values[at])}", is not ${kind.expected}`)
      for (let part = 0; part < fields.length; part++) {
        const field = fields[part]
        if (field !== undefined) setField(record, field, parts[part])
      }
    }
    return record
  }
}

/** For lines that are not directives. */
export function entryParser(header: Header): AccessParser {
  const [withSpaces, withTabs] = [' ', '\t'].map((sample) => parserIn(dialectOf(header, sample), header))
  return (line) => {
    if (isBlank(line)) return undefined
    if (header.fields === '') throw new InputError(NO_FIELDS)
    return line.includes('\t') ? withTabs(line) : withSpaces(line)
  }
}

/** Undefined unless the entries are those of IIS or CloudFront, and begin as theirs do. */
export function entryScans(header: Header): Scans | undefined {
  const dialect = dialectOf(header, '\t')
  const { separator } = dialect
  const [date, time, ...others] = columnsOf(namesIn(header), dialect)
  if (!separator || date.name !== 'date' || time?.name !== 'time') return undefined
  const values = [{ kind: { item: DATE_AND_TIME_ITEM }, fields: ['time'] }, ...others]
  return flatScans((names) => ({
    kind: 'template',
    escaping: NO_ESCAPES,
    items: values.map(({ kind, fields }, at) => ({
      before: at === 0 ? '' : separator,
      kind: kind.item,
      stop: separator,
      ending: at === others.length ? ENDS_AT_LINE_END : ENDS_AT_NEXT,
      closer: '',
      isList: false,
      isOptional: false,
      columns: fields.map((field) => (field === undefined ? 0 : names.indexOf(field) + 1)),
    })),
  }))
}
