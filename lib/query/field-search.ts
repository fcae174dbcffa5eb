// Makes sure that some record has each field that a query names, where the format does not fix them.
// This is done before the job, so that a mistyped name gives no output, and the job's code depends on no sample.

import { mapConcurrent } from '../base/concurrency.js'
import { UsageError } from '../base/errors.js'
import type { Counters } from '../base/metrics.js'
import { maybeYield } from '../base/pacing.js'
import { sampleOf } from '../base/text.js'
import { agreedTypes, type Type } from '../formats/columns/declared-types.js'
import type { OutlineBatch } from '../formats/columns/offers.js'
import { columnNamed } from '../formats/csv/header.js'
import { TableHeader } from '../formats/csv/table-header.js'
import { openingTimeText } from '../formats/time/opening.js'
import { fetchingAhead } from '../input/fetched-objects.js'
import type { InputFormat } from '../input/format.js'
import type { InputFile } from '../input/split.js'
import { searchSource } from './code/job-source.js'
import { NoSuchField } from './plan/fields.js'
import type { Plan } from './plan/plan.js'
import { noTimeField } from './plan/query.js'
import type { Preview } from './preview.js'
import { seenCounter } from './runtime/unseen-fields.js'
import { CONTEXT, member } from './runtime/values.js'

const RECORDS_LISTED = 200
const MAX_NAMES = 1000
const MAX_DEPTH = 3
const CONCURRENT_FOOTERS = 4
/** This many take about as long to read here as a job takes to start. */
const MAX_BATCHES_HERE = 40

/** Names of which a record must have one. */
type Wanted = readonly string[]

/** What reads some fields: a plan, or a lookup's table. */
type SearchedPlan = Pick<Plan, 'format' | 'times' | 'fields' | 'pathFields' | 'period' | 'fileConditions'>

export interface SearchHooks {
  /** The first records lack a field, and the rest may take a while. */
  onSearch(name: string): void
  /** Runs a job on the query's input, passing over bad records, until it ends or its counters are enough. */
  runJob(
    source: string,
    areEnough: (counters: Counters) => boolean,
    sideFiles?: Plan['sideFiles'],
  ): Promise<Counters>
}

function addNames(names: Set<string>, record: unknown, prefix = '', depth = 1): void {
  if (typeof record !== 'object' || record === null || Array.isArray(record) || ArrayBuffer.isView(record))
    return
  if (CONTEXT in record && record[CONTEXT] instanceof TableHeader)
    for (const name of record[CONTEXT].names) if (names.size < MAX_NAMES) names.add(name)
  for (const [name, value] of record instanceof Map ? record : Object.entries(record)) {
    if (names.size < MAX_NAMES) names.add(prefix + name)
    if (depth < MAX_DEPTH) addNames(names, value, `${prefix}${name}.`, depth + 1)
  }
}

/** Text has a `time` only near the start of its first line. */
const fieldsOfText = (line: unknown) => (openingTimeText(String(line)) ? { line, time: '' } : { line })

async function firstBatchOf(
  preview: Preview,
  file: InputFile,
  reader: InputFormat,
): Promise<OutlineBatch | undefined> {
  for await (const batch of preview.wholeBatches(file, reader)) if (batch.records.length > 0) return batch
  return undefined
}

/** Of each sampled file. A format that is not text starts at a file's end, which is not fetched ahead. */
async function* firstBatches(
  preview: Preview,
  reader: InputFormat,
): AsyncGenerator<OutlineBatch | undefined> {
  const { sampledFiles } = preview
  const firstOf = (file: InputFile) => firstBatchOf(preview, file, reader)
  if (!reader.text) yield* await mapConcurrent(sampledFiles, CONCURRENT_FOOTERS, firstOf)
  else for (const file of fetchingAhead(sampledFiles, (one) => one)) yield firstOf(file)
}

/** The names of the fields in the first records, nested ones as `user.id`. */
export async function fieldsFound(preview: Preview, reader: InputFormat): Promise<string[]> {
  const names = new Set<string>()
  for await (const batch of firstBatches(preview, reader))
    for (const record of batch?.records.slice(0, RECORDS_LISTED) ?? []) addNames(names, record)
  return [...names]
}

/** The types that the sampled files declare, for the fields on which all that have them agree. */
export async function typesDeclared(preview: Preview, reader: InputFormat): Promise<Map<string, Type>> {
  const lists = []
  for await (const batch of firstBatches(preview, reader)) lists.push(batch?.declared ?? [])
  return agreedTypes(lists)
}

/** How many batches are searched here, before a job takes over. A pipe cannot be given to two jobs. */
export function batchesBeforeJob({ files }: Preview): number {
  return files.some(({ isStream }) => isStream) ? Infinity : MAX_BATCHES_HERE
}

/** Throws if the input has records, and none has some field of the plan. `found` are those known already.
 * The first records of a few `skipped` files are the last resort. With no `hooks`, no job helps.
 * Returns the fields that a slow pipe may yet bring. */
export async function assertFieldsExist(
  preview: Preview,
  plan: SearchedPlan,
  found: readonly string[],
  hooks?: SearchHooks,
  skipped?: Preview,
): Promise<Wanted[] | undefined> {
  const { reader, shape, types, hasOpeningTime } = plan.format
  const isText = shape === 'line' || hasOpeningTime
  const names = new Set(hasOpeningTime ? types?.keys() : found)
  const times = Array.isArray(plan.period?.time) ? plan.period.time : undefined
  const isAmong = (wanted: Wanted, names: readonly string[]) =>
    wanted.some((name) => (shape === 'table' ? columnNamed(name, names) >= 0 : names.includes(name)))
  let missing: Wanted[] = [
    ...plan.fields.filter((name) => !plan.pathFields.includes(name)).map((name) => [name]),
    ...(times ? [times] : []),
  ].filter((wanted) => !isAmong(wanted, [...names]))
  if (!reader || missing.length === 0) return undefined

  const notice = setTimeout(() => hooks?.onSearch(missing[0][0]), 1000)
  // A table has its names in its header.
  const maxBatches = shape === 'table' || !hooks ? Infinity : batchesBeforeJob(preview)
  let batches = 0
  try {
    for await (const batch of batchesOf(preview, reader, shape === 'table')) {
      const records = isText ? batch.map(fieldsOfText) : batch
      addNames(names, records[0])
      missing = missing.filter((wanted) =>
        shape === 'table'
          ? !isAmong(wanted, Object.keys(records[0] as object))
          : !records.some((record) => wanted.some((name) => member(record, name) !== undefined)),
      )
      if (missing.length === 0 || ++batches === maxBatches) break
      await maybeYield()
    }
    if (hooks && batches === maxBatches) missing = await searchByJob(plan, missing, hooks)
  } finally {
    clearTimeout(notice)
  }
  if (missing.length > 0 && batches > 0 && skipped) {
    const elsewhere = await fieldsFound(skipped, reader)
    missing = missing.filter((wanted) => !isAmong(wanted, elsewhere))
  }
  if (missing.length === 0) return undefined
  if (preview.isCutShort && (shape !== 'table' || batches === 0) && shape !== 'line') return missing
  // The field may be in the part that could not be read.
  if (preview.error) throw preview.error
  if (batches === 0) return undefined
  throw missing[0] === times && !isText
    ? noTimeField([...names])
    : new NoSuchField(missing[0][0], [...new Set([...names, ...preview.folders.all])])
}

/** After a job that looked for a plan's `unseen` fields. */
export function assertFieldsWereSeen({ unseen = [] }: Plan, counters: Counters): void {
  const never = unseen.find((_, at) => !counters[seenCounter(at)])
  if (!never || !counters.MAP_INPUT_RECORDS) return
  const what = never.length > 1 ? 'a time. Name its field with --time' : `a field "${sampleOf(never[0])}"`
  throw new UsageError(`No record had ${what}.`)
}

async function* batchesOf(preview: Preview, reader: InputFormat, isFirstOnly: boolean) {
  for (const file of preview.files) {
    for await (const batch of preview.batches(file, reader)) {
      yield batch
      if (isFirstOnly) break
    }
  }
}

/** Returns those that no record has. */
async function searchByJob(
  plan: SearchedPlan,
  wanted: readonly Wanted[],
  { runJob }: SearchHooks,
): Promise<Wanted[]> {
  const unseenIn = (counters: Counters) => wanted.filter((_, at) => !counters[seenCounter(at)])
  return unseenIn(await runJob(searchSource(plan, wanted), (counters) => unseenIn(counters).length === 0))
}
