// Fails if a folder imports from one that comes after it. docs/architecture.md says what each holds.

import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'

const LAYERS =
  `codecs base kernel bytes scratch storage input formats shuffle output combiners watch task workers state
  runners report job operators query hadoop sort check cli index.ts`.split(/\s+/)

/** It lists all that a worker can be asked to do, and that includes the tasks of --state. */
const EXEMPT = join('lib', 'workers', 'methods.ts')

const RELATIVE_IMPORT = /(?:from |import\()'(\.[^']*)'/g

function layerOf(path) {
  const [root, folder] = path.split(sep)
  const layer = LAYERS.indexOf(root === 'lib' ? folder.replace(/\.js$/, '.ts') : root)
  if (layer < 0) throw new Error(`${path} is in no layer. Add its folder to scripts/check-layers.js.`)
  return layer
}

const sources = ['codecs', 'lib']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((name) => join(root, name)))
  .filter((path) => path.endsWith('.ts') && path !== EXEMPT)

for (const path of sources) {
  for (const [, specifier] of readFileSync(path, 'utf8').matchAll(RELATIVE_IMPORT)) {
    if (layerOf(join(dirname(path), specifier)) <= layerOf(path)) continue
    console.error(`${path} imports ${specifier}, which is in a later layer.`)
    process.exitCode = 1
  }
}
