// What a file's path says about its records: `_file`, and a field for each folder named `name=value`.

import { folderValuesOf } from '../../storage/hive-folders.js'

export const FILE_FIELD = '_file'

/** A name whose folder stands for no value is there, with undefined. */
export type PathValues = ReadonlyMap<string, string | undefined>

export function pathValuesOf(file: string): PathValues {
  return folderValuesOf(file).set(FILE_FIELD, file)
}
