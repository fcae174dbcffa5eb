// `--partition-by`: which columns name folders. They move to the end of the row, and are left out of the files.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import type { OutputColumn, Plan } from './plan.js'
import { listItems } from './syntax.js'

/** `find` gives the column that a text names, which need not be among `columns` yet. */
export function withPartitions(
  lists: readonly string[] | undefined,
  columns: readonly OutputColumn[],
  find: (text: string) => OutputColumn | undefined,
): Pick<Plan, 'columns' | 'partitions'> {
  const partitions = listItems('--partition-by', lists).map((text) => {
    const column = find(text)
    if (column) return column
    const names = columns.map(({ name }) => name).join(', ')
    throw new UsageError(
      printable(`--partition-by: there is no column ${text}. Add it to the columns, which are ${names}.`),
    )
  })
  const written = columns.filter((column) => !partitions.includes(column))
  if (written.length === 0)
    throw new UsageError(
      '--partition-by has every column, which leaves nothing to write in the files. Add another.',
    )
  return { columns: [...written, ...partitions], partitions: partitions.length }
}
