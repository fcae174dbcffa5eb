// From a query's options and a look at its input to a job.

import { printable } from '../base/text.js'
import { zoneNamed } from '../formats/time/calendar.js'
import type { JobSource } from '../runners/bundle.js'
import { jobSource } from './code/job-source.js'
import { assertFieldsExist, fieldsFound } from './field-search.js'
import { formatOf, queryFormat } from './formats.js'
import { type Query, type QueryOptions, queryOf } from './plan/query.js'
import type { Preview } from './preview.js'

async function recognisedFormat(options: QueryOptions, preview: Preview, notify: (note: string) => void) {
  const name = await (await import('./recognise.js')).recognise(preview)
  if (!name && preview.error) throw preview.error
  // With no text to go by, take a format that allows any field.
  if (!name) return queryFormat('ndjson', { flags: {} })
  notify(`Format: ${name}, judged from the first records.`)
  return queryFormat(name, { flags: options.flags ?? {}, timeZone: options.tz })
}

/** Compiles a query. `notify` is given notes for stderr. */
export async function compileQuery(
  options: QueryOptions,
  preview: Preview,
  notify: (note: string) => void,
): Promise<{ query: Query; job: JobSource }> {
  zoneNamed(options.tz) // refuses one that does not exist
  const format = formatOf(options) ?? (await recognisedFormat(options, preview, notify))
  const found = format.reader && !format.types ? await fieldsFound(preview, format.reader) : []
  const query = queryOf(options, format, found)
  await assertFieldsExist(preview, format, query.fields.paths, found, (name) =>
    notify(
      printable(`Looking for a record with "${name}". The first ones have ${found.slice(0, 30).join(', ')}.`),
    ),
  )
  return { query, job: { name: 'query', source: jobSource(query) } }
}
