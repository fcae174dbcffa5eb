// Where the benchmarks find the project's files and keep their own.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

const userCache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
const cache = resolve(process.env.RIFFLE_BENCH_CACHE || join(userCache, 'riffle', 'bench'))

/** A path in the cache. Generated data and installed peers are large, so they are kept outside the checkout. */
export const cachePath = (...names: string[]) => join(cache, ...names)

/** The absolute path of a file, given from the project's root. */
export const projectFile = (path: string) => fileURLToPath(new URL(`../${path}`, import.meta.url))

/** The absolute path of a compiled file of bench/, such as `floor.js`. */
export const compiledFile = (path: string) => fileURLToPath(new URL(path, import.meta.url))

/** Makes a folder that is removed on exit. It is in the cache by default, because /tmp may be in memory. */
export function makeWorkFolder(prefix = cachePath('work-')): string {
  mkdirSync(dirname(prefix), { recursive: true })
  const folder = mkdtempSync(prefix)
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }))
  process.on('SIGINT', () => process.exit(130))
  return folder
}
