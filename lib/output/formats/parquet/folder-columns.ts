// A column that has the name of one of its file's folders is left to that folder, since pyarrow refuses a field that
// is in both. The footer notes its type, so that `parquet()` gives it back as it was.

import { RiffleError } from '../../../base/errors.js'
import { describe, printable } from '../../../base/text.js'
import type { Struct } from '../../../formats/columns/declared-types.js'
import { FOLDER_TYPE_KEY } from '../../../formats/parquet/folder-fields.js'
import { folderValuesOf } from '../../../storage/hive-folders.js'
import { partitionText } from '../../partitioned.js'
import type { Row } from './rows.js'

/** What one file holds of a table. */
export interface FileLayout {
  readonly schema: Struct
  /** The footer's keys and values. */
  readonly notes: readonly (readonly [string, string])[]
  rowOf(row: Row): Row
}

export function layoutIn(folder: string | undefined, table: Struct): FileLayout {
  const texts = folderValuesOf(`${folder ?? ''}/`)
  const kept = table.fields.filter(([name]) => !texts.has(name))
  const left = table.fields.flatMap(([name, { kind }], at) => (texts.has(name) ? { name, kind, at } : []))
  // A file needs a column.
  if (left.length === 0 || kept.length === 0) return { schema: table, notes: [], rowOf: (row) => row }
  const keptAt = kept.map((field) => table.fields.indexOf(field))
  function cellOf(row: Row, at: number): unknown {
    const [name] = table.fields[at]
    return Array.isArray(row) ? row[at] : Object.hasOwn(row, name) ? row[name] : undefined
  }
  return {
    schema: { kind: 'struct', fields: kept },
    notes: left.map(({ name, kind }) => [FOLDER_TYPE_KEY + name, kind]),
    rowOf(row) {
      for (const { name, at } of left) {
        const cell = cellOf(row, at)
        if (cell === null || cell === undefined || partitionText(cell, name) === texts.get(name)) continue
        throw new RiffleError(
          `The column ${printable(name)} has ${describe(cell)}, but its folder has another value, and readers would lose one. Name them apart.`,
        )
      }
      return keptAt.map((at) => cellOf(row, at))
    },
  }
}
