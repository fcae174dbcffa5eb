// `--partition-by`. The last cells of a row name its folders, and the cells before them are written there.

import { DAY_MS } from '../../formats/time/calendar.js'
import type { OutputFormat } from '../../output/format.js'
import { dateOf, folderFor, spellingOnce, withFolders } from '../../output/partitioned.js'
import type { Clock } from './clock.js'

export interface PartitionColumn {
  readonly name: string
  /** Whether its times are known to be whole days, or known not to be. If neither, midnight is a whole day. */
  readonly areDays?: boolean
  /** Whether it is from a format of text, which has no other way to leave a value out than a blank. */
  readonly isText?: boolean
}

export function inPartitions(
  clock: Clock,
  columns: readonly PartitionColumn[],
  format: OutputFormat,
): OutputFormat {
  const names = columns.map(({ name }) => name)
  const spellers = columns.map((column) => spellerOf(clock, column))
  return withFolders(format, (_key, row) => {
    const cells = row as unknown[]
    const first = cells.length - columns.length
    return folderFor(
      names,
      spellers.map((spell, at) => spell(cells[first + at])),
    )
  })
}

function spellerOf(clock: Clock, { areDays, isText }: PartitionColumn): (cell: unknown) => unknown {
  const spell = spellingOnce((time) => {
    const wall = clock.wall(time) as Date
    return (areDays ?? wall.getTime() % DAY_MS === 0) ? dateOf(wall) : clock.iso(time)
  })
  return (cell) => (cell instanceof Date ? spell(cell.getTime()) : isText && cell === '' ? null : cell)
}
