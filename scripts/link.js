// Joins the compiled modules that every job loads into a few files. Node takes about a millisecond for each module
// in each thread, and V8 treats a constant as one only within its own file. Each module keeps its path in dist/,
// where it is left as a list of re-exports.

import { readFileSync, rmSync } from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import { build } from 'rolldown'

const DIST = resolve('dist')
/** As deep as lib/base/engine-files.js, which finds the engine from its own place. */
const LINKED = 'lib/linked'

/** Each file takes all that its roots import, but for what an earlier one has. The roots stay files of their own. */
const ROOTS = {
  launcher: ['lib/workers/supervisor-process.js', 'lib/workers/small-input.js'],
  base: ['lib/workers/supervisor.js'],
  task: ['lib/workers/worker.js'],
  // `--state` knows the frames of listing.js by their file.
  listing: ['lib/input/listing.js'],
  command: ['lib/cli/main.js', 'lib/cli/run-job.js', 'lib/cli/common-options.js'],
  job: ['lib/job/job.js', 'lib/runners/local/local-runner.js'],
  formats: ['lib/formats/built-in.js', 'lib/query/runtime/kit.js', 'lib/job/define.js'],
  query: ['lib/cli/query.js', 'lib/query/recognise.js'],
  state: ['lib/state/phase.js', 'lib/state/methods.js'],
}

const RELATIVE_IMPORT = /^(?:import|export) .* from '(\.[^']+)';$/gm

function importsOf(path) {
  return [...readFileSync(path, 'utf8').matchAll(RELATIVE_IMPORT)].map(([, name]) =>
    join(dirname(path), name),
  )
}

/** For each module that a root leads to: the name of its linked file, or null if it is a root. */
function assignModules() {
  const fileOf = new Map()
  for (const [name, roots] of Object.entries(ROOTS)) {
    const pending = roots.map((path) => join(DIST, path))
    for (const path of pending) fileOf.set(path, null)
    for (const path of pending) {
      const unseen = importsOf(path).filter((imported) => !fileOf.has(imported))
      for (const imported of unseen) fileOf.set(imported, name)
      pending.push(...unseen)
    }
  }
  return fileOf
}

const fileOf = assignModules()
rmSync(join(DIST, LINKED), { recursive: true, force: true })
await build({
  input: Object.fromEntries(
    [...fileOf.keys()].map((path) => [relative(DIST, path).replace(/\.js$/, ''), path]),
  ),
  external: (name, importer) => importer !== undefined && !fileOf.has(resolve(dirname(importer), name)),
  platform: 'node',
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir: DIST,
    chunkFileNames: `${LINKED}/[name].js`,
    minifyInternalExports: false,
    codeSplitting: {
      includeDependenciesRecursively: false,
      groups: Object.keys(ROOTS).map((name) => ({ name, test: (path) => fileOf.get(path) === name })),
    },
  },
})
