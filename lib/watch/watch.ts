// Under --state, a worker watches what job code reads, from before the job is loaded. No other job loads this.
// It is there to catch ordinary dependencies. It is no sandbox, and code that means to get round it can.

import { realpathSync } from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { dirname, sep } from 'node:path'
import { ReadLog } from './read-log.js'
import { type IsInKey, watchFiles } from './watch-files.js'
import { watchHazards } from './watch-hazards.js'
import { watchModules } from './watch-modules.js'
import { watchProcess } from './watch-process.js'

const isWithin = (path: string, roots: readonly string[]) =>
  roots.some((root) => path === root || path.startsWith(root + sep)) && !path.includes(`${sep}..`)

/** Starts this thread's log. Call it once. */
export async function watchJobCode(bundle: string, sideFiles: readonly string[]): Promise<ReadLog> {
  const log = new ReadLog()
  const realBundle = realpathSync(bundle)
  // The bundle's folder has another name in each run. Of what job code can find, it holds only side files.
  const staging = [dirname(bundle), dirname(realBundle)]
  const isInKey: IsInKey = (question, path) =>
    isWithin(path, staging) || (question === 'content' && isWithin(path, sideFiles))

  await watchFiles(log, isInKey)
  watchModules(log, realBundle, isInKey)
  watchProcess(log)
  watchHazards(log)
  syncBuiltinESMExports()
  return log
}
