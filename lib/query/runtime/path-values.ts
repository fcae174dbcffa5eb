// What a file's path says about its records: `_file`, and a field for each folder named `name=value`.

import { posix } from 'node:path'
import { readHiveFolder } from '../../storage/hive-folders.js'

export const FILE_FIELD = '_file'

/** A name whose folder stands for no value is there, with undefined. */
export type PathValues = ReadonlyMap<string, string | undefined>

/** Outermost first. Of two folders with one name, the inner gives the value. */
export function folderValuesOf(file: string): Map<string, string | undefined> {
  const values = new Map<string, string | undefined>()
  if (!file.includes('=')) return values
  for (const folder of posix.normalize(file).split('/').slice(0, -1)) {
    const field = readHiveFolder(folder)
    if (field) values.set(...field)
  }
  return values
}

export function pathValuesOf(file: string): PathValues {
  return folderValuesOf(file).set(FILE_FIELD, file)
}
