// Output in folders named `name=value`, as Hive, Spark, DuckDB and Riffle's own queries read them.

import { checkKind, FUNCTION, hasMethods } from '../base/arguments.js'
import { RiffleError, UsageError } from '../base/errors.js'
import { describe, printable } from '../base/text.js'
import type { Key } from '../bytes/keys.js'
import { isPlainObject } from '../bytes/value-kinds.js'
import { DAY_MS } from '../formats/time/calendar.js'
import { hiveFolder } from '../storage/hive-folders.js'
import type { OutputFormat } from './format.js'

/** The limit of most disks. S3 allows 1,024 bytes for a whole key. */
const MAX_FOLDER_BYTES = 255
const MAX_KNOWN_TIMES = 1 << 14

/** What can name a partition. Null and undefined name Hive's folder for no value. */
export type PartitionValue = string | number | bigint | boolean | Date | null | undefined

/**
 * Writes each pair, in `format`, under the folders that `partitionOf` gives it: `{ day, status }` becomes
 * `day=2024-01-31/status=200/`. A Date at midnight in UTC is written as its date. Parquet leaves a column of the
 * same name to the folder.
 */
// biome-ignore lint/suspicious/noExplicitAny: a job's output does not know the types of its pairs
export function partitioned<K = any, V = any>(
  format: OutputFormat,
  partitionOf: (key: K, value: V) => Readonly<Record<string, PartitionValue>>,
): OutputFormat {
  checkKind("partitioned()'s format", format, [
    (given) => hasMethods(given, 'open') && !Object(given).partitioning,
    'an OutputFormat with no partitions of its own, such as toCsv() with its brackets',
  ])
  checkKind("partitioned()'s second argument", partitionOf, FUNCTION)
  return withFolders(format, (key, value) => {
    const partition: unknown = partitionOf(key as K, value as V)
    const names = isPlainObject(partition) ? Object.keys(partition) : []
    if (names.length > 0 && !names.includes('')) return folderFor(names, Object.values(partition as object))
    throw new RiffleError(
      `partitioned()'s function returned ${describe(partition)}. It must return an object of names and values, as in ({ day }).`,
    )
  })
}

export function withFolders(
  format: OutputFormat,
  folderOf: (key: Key, value: unknown) => string,
): OutputFormat {
  return {
    name: `partitioned ${format.name}`,
    partitioning: { format, folderOf },
    open() {
      throw new UsageError(
        "partitioned() writes folders, so it can only be a job's output, with an output folder.",
      )
    },
  }
}

/** The path of a partition, with slashes. */
export function folderFor(names: readonly string[], values: readonly unknown[]): string {
  let path = checked(names[0], partitionText(values[0], names[0]))
  for (let at = 1; at < names.length; at++)
    path += `/${checked(names[at], partitionText(values[at], names[at]))}`
  return path
}

function checked(name: string, text: string | undefined): string {
  const folder = hiveFolder(name, text)
  if (!folder.isWellFormed()) throw cannotName(name, text, 'It has half of a surrogate pair.')
  if (3 * folder.length <= MAX_FOLDER_BYTES || Buffer.byteLength(folder) <= MAX_FOLDER_BYTES) return folder
  throw cannotName(name, text, `Once escaped, a folder's name can have ${MAX_FOLDER_BYTES} bytes.`)
}

/** As a folder spells it, before that is escaped. */
export function partitionText(value: unknown, name: string): string | undefined {
  if (value === null || value === undefined) return undefined
  if (['string', 'number', 'bigint', 'boolean'].includes(typeof value)) return String(value)
  if (!(value instanceof Date) || Number.isNaN(value.getTime()))
    throw cannotName(name, value, 'Give a string, a number, a boolean, a Date or null.')
  return utcText(value.getTime())
}

/** In UTC. */
export function dateOf(time: Date): string {
  return time.toISOString().slice(0, -'T00:00:00.000Z'.length)
}

/** Spells each time once, since millions of pairs share a few and spelling one is slow. */
export function spellingOnce(spell: (time: Date) => string): (ms: number) => string {
  const known = new Map<number, string>()
  return (ms) => {
    let text = known.get(ms)
    if (text === undefined) {
      if (known.size === MAX_KNOWN_TIMES) known.clear()
      text = spell(new Date(ms))
      known.set(ms, text)
    }
    return text
  }
}

const utcText = spellingOnce((time) => (time.getTime() % DAY_MS === 0 ? dateOf(time) : time.toISOString()))

function cannotName(name: string, value: unknown, reason: string): RiffleError {
  return new RiffleError(`${describe(value)} cannot name a partition of ${printable(name)}. ${reason}`)
}
