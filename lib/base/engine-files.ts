// Where the engine's own files are. The build joins modules, so another's `import.meta.url` may not be its own path.

import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The folder of the running engine's modules. */
export const ENGINE_FOLDER = fileURLToPath(new URL('../..', import.meta.url))

/** The absolute path of a built file, such as `lib/workers/worker.js`. */
export function engineFile(path: string): string {
  return join(ENGINE_FOLDER, path)
}
