// How much input is too little to start a process for.

import { readdirSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** One thread maps this much in less time than a worker takes to start. */
export const SMALL_INPUT_BYTES = 2 << 20
export const SMALL_INPUT_FILES = 32

const GLOB = /[^/\\]*[*?[{].*/

/** A guess, from arguments that have not been parsed yet. A wrong one costs only time. */
export function namesSmallInput(args: readonly string[]): boolean {
  const inputs = args.filter((word, at) => !word.startsWith('-') && !args[at - 1]?.startsWith('-'))
  // A glob is judged by its folder.
  const pending = inputs.map((word) => word.replace(GLOB, '.'))
  let bytes = 0
  try {
    for (const path of pending) {
      const stats = statSync(path)
      if (stats.isFile()) bytes += stats.size
      else for (const name of readdirSync(path)) pending.push(join(path, name))
      if (bytes > SMALL_INPUT_BYTES || pending.length > SMALL_INPUT_FILES + inputs.length) return false
    }
  } catch {
    return false // a pipe, a URL or a mistake
  }
  return inputs.length > 0
}
