// Compiles a query's options, and a preview of its input, into a plan.

import { RiffleError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { isCloudTrailMember } from '../formats/json/known.js'
import { zoneNamed } from '../formats/time/calendar.js'
import { withFieldAdvice } from './field-advice.js'
import { assertFieldsExist, fieldsFound, type SearchHooks, typesDeclared } from './field-search.js'
import { anyFormat, formatOf, queryFormat } from './formats.js'
import { assertKeysCanMatch } from './lookup/key-kinds.js'
import { checkTables, type PreviewedTable, previewTables, sideFilesFor } from './lookup/tables.js'
import { keepsTypes } from './plan/output.js'
import type { Plan } from './plan/plan.js'
import { planOf, type QueryOptions } from './plan/query.js'
import type { Preview } from './preview.js'
import { Selection } from './skipping.js'

/** Whether a query names `level`, and no field that an application's log lacks. */
function isAboutLevels(options: QueryOptions, { folders }: Preview): boolean {
  try {
    const format = queryFormat('app', { flags: options.flags ?? {}, timeZone: options.tz })
    return !folders.all.includes('level') && planOf(options, format, [], folders).fields.includes('level')
  } catch (error) {
    if (error instanceof RiffleError) return false
    throw error
  }
}

async function recognisedName(
  { kept, skipped }: Selection,
  options: QueryOptions,
): Promise<string | undefined> {
  const { recognise } = await import('./recognise.js')
  const formatIn = (files: Preview) => recognise(files, () => isAboutLevels(options, files))
  const name = await formatIn(kept)
  if (!name && kept.error) throw kept.error
  if (name || skipped.files.length === 0) return name
  // Nothing is left to show whether records have fields of their own by the folders' names.
  return formatIn(skipped.only(() => true, 1)).catch(() => undefined)
}

/** The format of the files that will be read, and the fields of their paths that their records hide. */
async function survey(options: QueryOptions, preview: Preview) {
  const given = formatOf(options)
  for (const hidden: string[] = []; ; ) {
    const selection = Selection.of(preview, options, given ?? anyFormat(), hidden)
    const name = given ? undefined : await recognisedName(selection, options)
    const format = name
      ? queryFormat(name, { flags: options.flags ?? {}, timeZone: options.tz })
      : (given ?? anyFormat())
    const more = await selection.hiddenIn(format)
    if (more.length === 0) return { format, name, hidden, selection }
    hidden.push(...more)
  }
}

/** Whether a query on JSON speaks of what is around the records, as `--unnest 'Records as e'` does. */
function isAboutDocuments({ format, fields, takesRecordAsList }: Plan, found: readonly string[]): boolean {
  const isOfDocument = (name: string) => !found.includes(name) && isCloudTrailMember(name)
  return format.name === 'json' && (takesRecordAsList || fields.some(isOfDocument))
}

/** `notify` is given notes for stderr. `runJob` is called only if the first records lack a field. */
export async function compileQuery(
  given: QueryOptions,
  preview: Preview,
  notify: (note: string) => void,
  runJob: SearchHooks['runJob'],
): Promise<Plan> {
  zoneNamed(given.tz) // throws if there is no such zone
  const tables = await previewTables(given, preview)
  return checkedPlan({ ...given, tables }, preview, notify, runJob).catch((error) => {
    throw withFieldAdvice(error, given, tables)
  })
}

async function checkedPlan(
  options: QueryOptions & { tables: readonly PreviewedTable[] },
  preview: Preview,
  notify: (note: string) => void,
  runJob: SearchHooks['runJob'],
): Promise<Plan> {
  const { tables } = options
  const { format, name, hidden, selection: surveyed } = await survey(options, preview)
  if (name) notify(`Format: ${name}, judged from the first records.`)
  const sample = surveyed.kept.files.length > 0 ? surveyed.kept : surveyed.skipped.only(() => true, 1)
  const found = format.reader && !format.types ? await fieldsFound(sample, format.reader) : []
  let whole: Plan
  try {
    whole = planOf(options, format, found, preview.folders)
  } catch (error) {
    // A format that only a skipped file suggests must not refuse the query.
    if (!name || sample === surveyed.kept) throw error
    whole = planOf(options, anyFormat(), [], preview.folders)
  }
  if (name && isAboutDocuments(whole, found)) {
    notify(
      'The query speaks of whole documents, so each is one record. For their elements, add --format json.',
    )
    return checkedPlan(
      { ...options, flags: { ...options.flags, '--documents': '' } },
      preview,
      notify,
      runJob,
    )
  }
  const selection = new Selection(preview, surveyed.conditions.length > 0 ? whole : undefined, hidden)
  const plan: Plan = { ...whole, fileConditions: selection.conditions, sideFiles: sideFilesFor(tables) }
  await checkTables(tables, plan, [...(format.types?.keys() ?? found), ...preview.folders.all])
  for (const field of hidden) notify(`The records have their own ${printable(field)}, so it skips no files.`)
  if (selection.conditions.length > 0) notify(selection.note)
  const onSearch = (name: string) =>
    notify(
      printable(`Looking for a record with "${name}". The first ones have ${found.slice(0, 30).join(', ')}.`),
    )
  const unseen = await assertFieldsExist(selection.kept, plan, found, { onSearch, runJob }, selection.skipped)
  // With no whole record yet, nothing suggests a mistake.
  for (const [name] of found.length > 0 ? (unseen ?? []) : [])
    notify(printable(`No record so far has "${name}". They have ${found.slice(0, 30).join(', ')}.`))
  await assertKeysCanMatch(plan, selection.kept, runJob)
  const declared =
    keepsTypes(plan.to) && format.isColumnar && format.reader && (await typesDeclared(sample, format.reader))
  return { ...plan, unseen, format: declared ? { ...plan.format, declared } : plan.format }
}
