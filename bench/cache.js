// Generated data and installed peers are large and outlive a checkout, so they are kept outside it.
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

const userCache = process.env.XDG_CACHE_HOME || join(homedir(), '.cache')
const root = resolve(process.env.RIFFLE_BENCH_CACHE || join(userCache, 'riffle', 'bench'))

/** A path inside the benchmark's cache folder. */
export function cachePath(...names) {
  return join(root, ...names)
}
