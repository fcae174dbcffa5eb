// Joins the compiled modules that jobs and queries load into a few scripts, each with its bytecode. Node takes about
// a millisecond for each module in each thread, and longer to compile its functions as they are called. Each module
// keeps its path in dist/, where it is left as a list of re-exports.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { setFlagsFromString } from 'node:v8'
import { Script } from 'node:vm'
import { build } from 'rolldown'
import { cacheOf, frameNameOf } from '../dist/lib/base/linked-script.js'
import { asScript, isScript, LINKED, usingScripts, withoutReexports } from './module-to-script.js'

const DIST = resolve('dist')

const COMMON_FORMATS = ['access-log/access-log', 'csv/csv', 'lines', 'logfmt', 'ndjson'].map(
  (name) => `lib/formats/${name}.js`,
)
const OPERATORS = ['map-reduce', 'merge-sorted', 'read', 'sort-by', 'write'].map(
  (name) => `lib/operators/${name}.js`,
)
/** Every query loads these, and runs little of them. Their bytecode would cost more to load than it saves. */
const COMPILED_WHEN_CALLED = ['logs']

/** Each script takes its roots and all that they import, but for what an earlier one has. */
const ROOTS = {
  launcher: ['lib/cli/launch.js'],
  base: ['lib/workers/supervisor.js'],
  task: ['lib/workers/worker.js', 'codecs/lz4-blocks.js'],
  // `--state` knows the frames of listing.js by their file.
  listing: ['lib/input/listing.js'],
  command: ['lib/cli/main.js', 'lib/cli/run-job.js', 'lib/cli/common-options.js'],
  job: ['lib/job/job.js', 'lib/runners/local/local-runner.js'],
  formats: ['lib/query/runtime/kit.js', 'lib/job/define.js', ...COMMON_FORMATS],
  logs: ['lib/formats/built-in.js'],
  syntax: ['lib/task/record-use.js'],
  query: ['lib/cli/query.js', 'lib/query/recognise.js'],
  parquet: ['lib/formats/parquet/reader.js'],
  // As modules, these would be opened all at once by every worker, which 128 open files do not allow.
  s3: ['lib/storage/s3/s3.js'],
  drafts: ['lib/query/runtime/draft-rows.js'],
  operators: [...OPERATORS, 'lib/output/formats/parquet/parquet.js'],
  describe: ['lib/query/describe/describe.js'],
  state: ['lib/state/phase.js', 'lib/state/methods.js'],
}

/** These stay modules: two act as soon as they are loaded, and the third is a root only to share the linked parser. */
const OWN_FILES = ['lib/workers/supervisor.js', 'lib/workers/worker.js', 'lib/task/record-use.js'].map(
  (path) => join(DIST, path),
)
/** Left as it is, so that a job's bundler still sees which file has each name. */
const FORMAT_LIST = 'lib/formats/built-in.js'
/** The packages that are linked, each with its script. */
const PACKAGES = { commander: 'command', acorn: 'acorn', aws4: 's3', '@rgrove/parse-xml': 's3' }

const RELATIVE_IMPORT = /^(?:import|export) .* from '(\.[^']+)';$/gm

function importsOf(path) {
  return [...readFileSync(path, 'utf8').matchAll(RELATIVE_IMPORT)].map(([, name]) =>
    join(dirname(path), name),
  )
}

/** For each module that a root leads to: the name of its script. */
function assignModules() {
  const scriptOf = new Map()
  for (const [name, roots] of Object.entries(ROOTS)) {
    const pending = roots.map((path) => join(DIST, path))
    for (const path of pending) {
      if (scriptOf.has(path)) continue
      // Other scripts would see only its first value.
      if (/^export let /m.test(readFileSync(path, 'utf8')))
        throw new Error(`${path} is linked, so it cannot export a variable.`)
      scriptOf.set(path, name)
      pending.push(...importsOf(path))
    }
  }
  return scriptOf
}

function isIn(script, path) {
  const name = Object.keys(PACKAGES).find((one) => path.includes(join(sep, 'node_modules', one, sep)))
  return (name ? PACKAGES[name] : scriptOf.get(path)) === script && !OWN_FILES.includes(path)
}

function isExternal(specifier, importer, isResolved) {
  if (isResolved || importer === undefined || Object.hasOwn(PACKAGES, specifier)) return false
  if (!importer.startsWith(DIST)) return specifier.startsWith('node:')
  return !scriptOf.has(resolve(dirname(importer), specifier))
}

function licencesIn(file) {
  return Object.entries(PACKAGES)
    .filter(([, script]) => file === `${LINKED}/${script}.js`)
    .map(([name]) => `/* Includes ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`)}*/\n`)
    .join('')
}

/** Of every function, and not only those that V8 would compile before they are called. */
function bytecodeOf(source, file) {
  if (!COMPILED_WHEN_CALLED.includes(basename(file, '.js'))) setFlagsFromString('--no-lazy')
  const script = new Script(source, { filename: frameNameOf(file) })
  setFlagsFromString('--lazy') // a cache is used only under the flags that it was saved with
  return script.createCachedData()
}

const scriptOf = assignModules()
const { output } = await build({
  input: Object.fromEntries(
    [...scriptOf.keys()].map((path) => [relative(DIST, path).replace(/\.js$/, ''), path]),
  ),
  external: isExternal,
  platform: 'node',
  preserveEntrySignatures: 'allow-extension',
  write: false,
  output: {
    dir: DIST,
    // As deep as lib/base/engine-files.js, which finds the engine from its own place.
    chunkFileNames: `${LINKED}/[name].js`,
    minifyInternalExports: false,
    codeSplitting: {
      includeDependenciesRecursively: false,
      groups: [...new Set([...Object.keys(ROOTS), ...Object.values(PACKAGES)])].map((name) => ({
        name,
        test: (path) => isIn(name, path),
      })),
    },
  },
})

const modules = new Map(output.map(({ fileName, code }) => [fileName, withoutReexports(code)]))
mkdirSync(join(DIST, LINKED), { recursive: true })
for (const file of modules.keys()) {
  if (file === FORMAT_LIST) continue
  const path = join(DIST, file)
  const source = isScript(file) ? asScript(file, modules) + licencesIn(file) : usingScripts(file, modules)
  writeFileSync(path, source)
  if (isScript(file))
    writeFileSync(path.replace(/js$/, 'cache'), cacheOf(Buffer.from(source), bytecodeOf(source, file)))
}
