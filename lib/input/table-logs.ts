// A Delta or Hudi table keeps the files that it has replaced, and only its hidden log says which are current.
// Read as a folder, it would give deleted rows, and changed ones twice.

import { UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { nameInside } from '../storage/paths.js'

export const isTableLog = (name: string) => name === '_delta_log' || name === '.hoodie'

/** Throws if any Parquet lies in one of `tables`, which are the folders that were found to have a log. */
export function refuseTables(tables: Iterable<string>, files: readonly { name: string }[]): void {
  for (const table of tables) {
    const folder = nameInside(table, '')
    if (!files.some(({ name }) => name.startsWith(folder) && name.endsWith('.parquet'))) continue
    throw new UsageError(
      printable(
        `${table} is a Delta or Hudi table, which keeps rows that have been deleted or changed. ` +
          `Export it as plain Parquet or, if it was only ever added to, name its files: '${folder}**/*.parquet'.`,
      ),
    )
  }
}
