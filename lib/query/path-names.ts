// The names of the fields that the folders of a query's input give.

import { posix } from 'node:path'
import type { InputFile } from '../input/split.js'
import { folderValuesOf } from '../storage/hive-folders.js'
import { withSlashes } from '../storage/paths.js'

/** Each list is in the order in which the names first occur. */
export interface FolderNames {
  /** Those that a query can name. */
  readonly all: readonly string[]
  /** Those that a whole record gains: not the ones that were typed only to say where the input is. */
  readonly added: readonly string[]
}

export const NO_FOLDERS: FolderNames = { all: [], added: [] }

/** The folders and file that every input begins with. */
function sharedParts(inputs: readonly string[]): string[] {
  const [first = [], ...others] = inputs.map((input) => posix.normalize(withSlashes(input)).split('/'))
  const end = first.findIndex((part, at) => others.some((other) => other[at] !== part))
  return end < 0 ? first : first.slice(0, end)
}

/** `files` were listed from `inputs`. */
export function folderNamesOf(files: readonly InputFile[], inputs: readonly string[]): FolderNames {
  const shared = sharedParts(inputs)
  const all = new Set<string>()
  const added = new Set<string>()
  for (const { name: file } of files) {
    if (!file.includes('=')) continue
    const parts = posix.normalize(file).split('/')
    const typed = parts.findIndex((part, at) => part !== shared[at])
    for (const name of folderValuesOf(file).keys()) all.add(name)
    if (typed >= 0) for (const name of folderValuesOf(parts.slice(typed).join('/')).keys()) added.add(name)
  }
  return { all: [...all], added: [...added] }
}
