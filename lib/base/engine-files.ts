// Where the engine's own files are. The build joins modules, so `import.meta.url` may not be a module's own path.

import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const ENGINE_FOLDER = fileURLToPath(new URL('../..', import.meta.url))

/** The library as bundlers get it. Nothing that Node runs needs this file. */
export const ONE_MODULE = 'lib/linked/for-bundlers.mjs'

/** The absolute path of a built file, such as `lib/workers/worker.js`. */
export function engineFile(path: string): string {
  return join(ENGINE_FOLDER, path)
}
