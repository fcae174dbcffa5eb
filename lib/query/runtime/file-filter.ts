// Decides from a file's path alone that none of its records can pass a query's filter.

import type { InputFile } from '../../input/split.js'
import { Field } from './field.js'
import { type PathValues, pathValuesOf } from './path-values.js'
import type { Fields } from './scanned-record.js'
import type { Spelling } from './spelling.js'
import { CONTEXT, type ValueSource } from './values.js'

/** A condition that each record must meet, and the fields of its path that are all it reads. */
export interface FileTest {
  readonly of: readonly string[]
  where(fields: Fields, record: ValueSource): unknown
}

/** Returns whether a file need not be read. */
export function skipping(spelling: Spelling, tests: readonly FileTest[]): (file: InputFile) => boolean {
  const host = { row: 0, spelling, notation: () => undefined, countMark() {} }
  const record = { [CONTEXT]: host }
  let values: PathValues
  const fields = Object.fromEntries(
    tests.flatMap(({ of }) => of).map((name) => [name, new Field(name, host, host, () => values.get(name))]),
  )
  function fails({ of, where }: FileTest): boolean {
    try {
      // Where the path lacks a field, the records may have it.
      return of.every((name) => values.has(name)) && !where(fields, record)
    } catch {
      return false // the query meets the same error at the first record, and reports it
    }
  }
  return ({ name, isStream }) => {
    values = pathValuesOf(name)
    return !isStream && tests.some(fails)
  }
}
