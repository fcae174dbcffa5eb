// The tables of a query's lookups, before its job runs: their files, formats and fields.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { columnNamed } from '../../formats/csv/header.js'
import { assertFieldsExist, fieldsFound } from '../field-search.js'
import { anyFormat, formatOf, queryFormat } from '../formats.js'
import { timeStandIn } from '../plan/fields.js'
import type { LookupRequest } from '../plan/lookups.js'
import type { Plan } from '../plan/plan.js'
import type { QueryOptions } from '../plan/query.js'
import { Preview } from '../preview.js'
import { NO_PIPE, tableError } from '../runtime/lookup/table.js'
import { sideFilesOf } from '../runtime/lookup/table-files.js'
import { FILE_FIELD } from '../runtime/path-values.js'
import { type LookupOption, parseLookup } from './option.js'

const OWN_NAMES = ['r', 'line', 'this', FILE_FIELD]

export interface PreviewedTable extends LookupRequest {
  readonly preview: Preview
  /** The fields of its first rows. */
  readonly found: readonly string[]
}

export async function previewTables(
  { lookup = [], tz }: QueryOptions,
  input: Preview,
): Promise<PreviewedTable[]> {
  const tables: PreviewedTable[] = []
  for (const option of lookup.map(parseLookup)) {
    const { name, from } = option
    if (tables.some((other) => other.name === name))
      throw new UsageError(`--lookup: two tables are called ${name}. Give each its own name.`)
    if (OWN_NAMES.includes(name))
      throw new UsageError(`--lookup: ${name} has a meaning in every query. Call the table something else.`)
    tables.push(await previewTable(option, input, tz).catch(blaming({ name, from })))
  }
  return tables
}

const blaming =
  ({ name, from }: Pick<LookupRequest, 'name' | 'from'>) =>
  (error: unknown): never => {
    throw tableError(name, from, error)
  }

async function previewTable(
  { formatOptions, ...option }: LookupOption,
  { settings }: Preview,
  tz?: string,
): Promise<PreviewedTable> {
  const { from, encoding = settings.encoding } = option
  const { flags = {} } = formatOptions
  const preview = await Preview.of({ ...settings, input: { '': [from] }, encoding, salvage: false })
  if (preview.files.some(({ isStream }) => isStream)) throw new UsageError(NO_PIPE)
  let format = formatOf({ ...formatOptions, tz })
  if (!format) {
    const name = await (await import('../recognise.js')).recognise(preview)
    if (preview.error) throw preview.error
    format = name ? queryFormat(name, { flags, timeZone: tz }) : anyFormat()
  }
  const found = format.reader && !format.types ? await fieldsFound(preview, format.reader) : []
  const { folders } = preview
  const timeField = timeStandIn(format, found, folders)
  return { ...option, dateOrder: flags['--date-order'], format, folders, timeField, preview, found }
}

/** Throws if a table's name would hide a field of the first records, or a table lacks a field that the plan names. */
export async function checkTables(
  tables: readonly PreviewedTable[],
  { format, lookups, times }: Plan,
  recordFields: readonly string[],
): Promise<void> {
  for (const table of tables) {
    const { name, preview, found } = table
    const isOwn =
      format.shape === 'table'
        ? columnNamed(name, recordFields) >= 0
        : recordFields.some((field) => field === name || field.startsWith(`${name}.`))
    if (isOwn) {
      throw new UsageError(
        `--lookup: the records have their own ${name}. Call the table something else, as in '${printable(table.from)} as ${name}_row on …'.`,
      )
    }
    for (const lookup of lookups.filter((one) => one.name === name))
      await assertFieldsExist(preview, { ...lookup, times }, found).catch(blaming(table))
  }
}

/** So the tables reach every runner's tasks, and `--state` sees them change. */
export function sideFilesFor(tables: readonly PreviewedTable[]): Record<string, string> {
  return Object.assign({}, ...tables.map(({ name, preview }) => sideFilesOf(name, preview.files)))
}
