// `--partition-by`: which columns name folders. They move to the end of the row, and are left out of the files.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import { columnNamed } from '../../formats/csv/header.js'
import { FILE_FIELD } from '../runtime/path-values.js'
import { fieldNameOf, underlying } from './expression.js'
import type { Fields } from './fields.js'
import type { OutputColumn, Plan } from './plan.js'
import { listItems } from './syntax.js'

/** `find` gives the column that a text names, which need not be among `columns` yet. */
export function partitionsOf(
  lists: readonly string[] | undefined,
  columns: readonly OutputColumn[],
  find: (text: string) => OutputColumn | undefined,
): OutputColumn[] {
  return listItems('--partition-by', lists).map((text) => {
    const column = find(text)
    if (column) return column
    const names = columns.map(({ name }) => name).join(', ')
    throw new UsageError(
      printable(`--partition-by: there is no column ${text}. Add it to the columns, which are ${names}.`),
    )
  })
}

export function withPartitions(
  columns: readonly OutputColumn[],
  partitions: readonly OutputColumn[],
): Pick<Plan, 'columns' | 'partitions'> {
  const written = columns.filter((column) => !partitions.includes(column))
  if (written.length === 0)
    throw new UsageError(
      '--partition-by has every column, which leaves nothing to write in the files. Add another.',
    )
  assertNamesAreFree(partitions, [...written.map(({ name }) => name), FILE_FIELD])
  return { columns: [...written, ...partitions], partitions: partitions.length }
}

/** With no `--select`, a folder takes the place of the field that it holds. `names` are the records' own fields. */
export function recordsInPartitions(
  columns: readonly OutputColumn[],
  partitions: readonly OutputColumn[],
  to: Plan['to'],
  { format, folders }: Fields,
  names: readonly string[],
): Pick<Plan, 'columns' | 'partitions' | 'wholeRecords'> {
  const isTable = format.shape === 'table'
  const spelling = (name: string) => (isTable && names[columnNamed(name, names)]) || name
  const fieldOf = ({ value }: OutputColumn) => fieldNameOf(underlying(value))
  // Only as JSON does a record keep the field of an input's folder that a new folder stands in for.
  const isJson = to === 'json' || (to === 'text' && format.isColumnar)
  const kept = isJson ? [...names, ...folders.added] : names
  const computed = partitions.filter((column) => fieldOf(column) !== column.name)
  assertNamesAreFree(computed, kept)

  const inFolders = partitions
    .filter((column) => !computed.includes(column) || folders.added.includes(column.name))
    .map(({ name }) => spelling(name))
  const written = columns.filter((column) => !inFolders.some((name) => name === fieldOf(column)))
  const header = isTable ? names : []
  const [{ value }] = columns
  const isWhole = to === 'parquet' && value.node === 'field' && value.place === 'whole'
  return { ...withPartitions(written, partitions), wholeRecords: isWhole ? { inFolders, header } : undefined }
}

/** Of a folder and a field with one name, Riffle reads the field, DuckDB the folder in any letter case, and pyarrow neither. */
function assertNamesAreFree(partitions: readonly OutputColumn[], fields: readonly string[]): void {
  for (const { name } of partitions) {
    const taken = fields.find((field) => field.toLowerCase() === name.toLowerCase())
    if (taken !== undefined)
      throw new UsageError(
        printable(
          `--partition-by: the folders ${name}=… would clash with the field ${taken}. Rename them, as in "x as y".`,
        ),
      )
  }
}
