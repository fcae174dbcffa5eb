// Compiles a query's options, and a preview of its input, into a plan.

import { printable } from '../base/text.js'
import { zoneNamed } from '../formats/time/calendar.js'
import { assertFieldsExist, fieldsFound, type SearchHooks } from './field-search.js'
import { formatOf, queryFormat } from './formats.js'
import { planOf, type QueryOptions } from './plan/query.js'
import type { Preview } from './preview.js'

async function recognisedFormat(options: QueryOptions, preview: Preview, notify: (note: string) => void) {
  const name = await (await import('./recognise.js')).recognise(preview)
  if (!name && preview.error) throw preview.error
  // Empty input fits any format, so take one that allows any field.
  if (!name) return queryFormat('ndjson', { flags: {} })
  notify(`Format: ${name}, judged from the first records.`)
  return queryFormat(name, { flags: options.flags ?? {}, timeZone: options.tz })
}

/** `notify` is given notes for stderr. `runJob` is called only if the first records lack a field. */
export async function compileQuery(
  options: QueryOptions,
  preview: Preview,
  notify: (note: string) => void,
  runJob: SearchHooks['runJob'],
) {
  zoneNamed(options.tz) // throws if there is no such zone
  const format = formatOf(options) ?? (await recognisedFormat(options, preview, notify))
  const found = format.reader && !format.types ? await fieldsFound(preview, format.reader) : []
  const plan = planOf(options, format, found)
  const onSearch = (name: string) =>
    notify(
      printable(`Looking for a record with "${name}". The first ones have ${found.slice(0, 30).join(', ')}.`),
    )
  await assertFieldsExist(preview, plan, found, { onSearch, runJob })
  return plan
}
