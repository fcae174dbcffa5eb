// Fails if a folder imports from one that comes after it, or from the local runner.
// docs/architecture.md says what each holds.

import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'

const LAYERS =
  `codecs base kernel bytes scratch storage input formats shuffle output combiners watch task workers
  scheduler state runners report job operators query hadoop sort check cli index.ts`.split(/\s+/)

/** Only the registry may name it. What other code needs of it belongs in `workers` or `scheduler`. */
const LOCAL_RUNNER = join('lib', 'runners', 'local', sep)
const REGISTRY = join('lib', 'runners', 'registry.ts')

const RELATIVE_IMPORT = /(?:from |import\()'(\.[^']*)'/g

function layerOf(path) {
  const [root, folder] = path.split(sep)
  const layer = LAYERS.indexOf(root === 'lib' ? folder.replace(/\.js$/, '.ts') : root)
  if (layer < 0) throw new Error(`${path} is in no layer. Add its folder to scripts/check-layers.js.`)
  return layer
}

const sources = ['codecs', 'lib']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
  .filter((path) => path.endsWith('.ts'))

function problemWith(path, imported) {
  if (layerOf(imported) > layerOf(path)) return 'is in a later layer'
  const mayUseLocalRunner = path.startsWith(LOCAL_RUNNER) || path === REGISTRY
  return imported.startsWith(LOCAL_RUNNER) && !mayUseLocalRunner
    ? 'is private to the local runner'
    : undefined
}

for (const path of sources) {
  for (const [, specifier] of readFileSync(path, 'utf8').matchAll(RELATIVE_IMPORT)) {
    const problem = problemWith(path, join(dirname(path), specifier))
    if (!problem) continue
    console.error(`${path} imports ${specifier}, which ${problem}.`)
    process.exitCode = 1
  }
}
