// Makes sure that some record has each field that a query names, where the format does not fix them.
// This is done before the job, so that a mistyped name gives no output, and the job's code depends on no sample.

import { maybeYield } from '../base/pacing.js'
import { columnNamed } from '../formats/csv/header.js'
import type { InputFormat } from '../input/format.js'
import type { QueryFormat } from './formats.js'
import { noSuchField } from './plan/fields.js'
import type { Preview } from './preview.js'
import { FIRST_TIMESTAMP } from './runtime/clock.js'
import { own } from './runtime/values.js'

const RECORDS_LISTED = 200
const MAX_NAMES = 1000
const MAX_DEPTH = 3

function addNames(names: Set<string>, record: unknown, prefix = '', depth = 1): void {
  if (typeof record !== 'object' || record === null || Array.isArray(record)) return
  for (const [name, value] of Object.entries(record)) {
    if (names.size < MAX_NAMES) names.add(prefix + name)
    if (depth < MAX_DEPTH) addNames(names, value, `${prefix}${name}.`, depth + 1)
  }
}

/** Text has a `time` only if `timeIn` would find one: near the start of its first line. */
const fieldsOfText = (line: unknown) => (FIRST_TIMESTAMP.test(String(line)) ? { line, time: '' } : { line })

/** The names of the fields in the first records, nested ones as `user.id`. */
export async function fieldsFound(preview: Preview, reader: InputFormat): Promise<string[]> {
  const names = new Set<string>()
  for (const file of preview.sampledFiles) {
    for (const record of (await preview.first(file, reader, 1)).slice(0, RECORDS_LISTED))
      addNames(names, record)
  }
  return [...names]
}

/** Reads the input until it has seen every one of `paths`. Calls `onSearch` if that takes over a second. */
export async function assertFieldsExist(
  preview: Preview,
  { reader, shape }: QueryFormat,
  paths: ReadonlyMap<string, readonly string[]>,
  found: readonly string[],
  onSearch: (name: string) => void,
): Promise<void> {
  const isAmong = (name: string, names: readonly string[]) =>
    shape === 'table' ? columnNamed(name, names) >= 0 : names.includes(name)
  let missing = [...paths].filter(([name]) => !isAmong(name, found))
  if (!reader || missing.length === 0) return

  const names = new Set(found)
  const notice = setTimeout(() => onSearch(missing[0][0]), 1000)
  let hasRecords = false
  try {
    for (const file of preview.files) {
      for await (const batch of preview.batches(file, reader)) {
        const records = shape === 'line' ? batch.map(fieldsOfText) : batch
        hasRecords = true
        addNames(names, records[0])
        const has = (name: string, path: readonly string[]) =>
          shape === 'table'
            ? isAmong(name, Object.keys(records[0] as object))
            : records.some(
                (record) => own(record, name) !== undefined || path.reduce(own, record) !== undefined,
              )
        missing = missing.filter(([name, path]) => !has(name, path))
        if (missing.length === 0) return
        if (shape === 'table') break // every row has the same columns
        await maybeYield()
      }
    }
  } finally {
    clearTimeout(notice)
  }
  // The field may be in the part that could not be read.
  if (preview.error) throw preview.error
  if (hasRecords) throw noSuchField(missing[0][0], [...names])
}
