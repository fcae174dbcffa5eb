// A job file and all that it imports, as one ES module that every worker can load.
// The engine stays external, so that a job imports the one that is running it. So do packages that need their
// files: native ones, those with computed imports and, for another machine, any that uses its own path.

import { readFileSync, realpathSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { basename, dirname, extname, resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import type { BuildFailure, BuildOptions, Loader, OnResolveArgs, Plugin } from 'esbuild'
import { ENGINE_FOLDER, engineFile } from '../base/engine-files.js'
import { UsageError } from '../base/errors.js'
import { printable, printableLines } from '../base/text.js'
import type { JobSource } from '../scheduler/submitted-job.js'
import { scratchFailure } from '../scratch/scratch.js'
import { dependenciesOf, isNativePackage, packageRootOf } from './installed.js'
import { computesImports, keepSourcePath, usesSourcePath } from './source-paths.js'

export type { JobSource }

/** For a bundle that will run elsewhere: the specifier by which it imports an external file. */
export type Relocate = (file: string) => string

interface BundleOptions {
  readonly relocate?: Relocate
  /** Includes the sources, and stops before the first line so that a debugger can set its breakpoints in them. */
  readonly isDebugged?: boolean
}

const ENGINE_ENTRY = engineFile('lib/index.js')
/** These only name other modules, so bundling them drops those that the job does not use. */
const REEXPORTS = [ENGINE_ENTRY, engineFile('lib/formats/built-in.js')]

type Esbuild = typeof import('esbuild')

let activeBuilds = 0

const markExternal = (packages: ReadonlySet<string>, relocate?: Relocate): Plugin => ({
  name: 'mark-external',
  setup(build) {
    const external = (file: string, { kind }: OnResolveArgs) => ({
      path: relocate?.(file) ?? (kind.startsWith('require') ? file : pathToFileURL(file).href),
      external: true,
    })
    build.onResolve({ filter: /^riffle-mr$/ }, () => ({ path: ENGINE_ENTRY, sideEffects: false }))
    build.onResolve({ filter: /^\./ }, (request) => {
      if (!REEXPORTS.includes(request.importer)) return undefined
      const path = resolve(request.resolveDir, request.path)
      return { ...(REEXPORTS.includes(path) ? { path } : external(path, request)), sideEffects: false }
    })
    build.onResolve({ filter: /^[^.]|\.(?:node|js)$/ }, async (request) => {
      const { path, kind, importer, resolveDir, pluginData } = request
      if (pluginData === 'resolving' || kind === 'entry-point') return undefined
      const specifier = path.startsWith('file:') ? fileURLToPath(path) : path
      const found = await build.resolve(specifier, { kind, importer, resolveDir, pluginData: 'resolving' })
      if (found.errors.length > 0 || found.external) return undefined
      const root = packageRootOf(found.path)
      const needsItsFile = found.path.startsWith(ENGINE_FOLDER) || found.path.endsWith('.node')
      if (needsItsFile || (root && isNativePackage(root))) return external(found.path, request)
      if (!root || !packages.has(root)) return found
      if (kind.startsWith('require') || (await isEsModule(build.esbuild, found.path)))
        return external(found.path, request)
      return { path: found.path, namespace: 'required' }
    })
    // Through `require`, any export of CommonJS can be imported by name, as it can from a bundled package.
    build.onLoad({ filter: /^/, namespace: 'required' }, ({ path }) => ({
      contents: `module.exports = require(${JSON.stringify(path)})`,
      resolveDir: dirname(path),
    }))
  },
})

async function isEsModule(esbuild: Pick<Esbuild, 'build'>, file: string): Promise<boolean> {
  if (!/\.m?js$/.test(file)) return false
  const { metafile } = await esbuild.build({
    entryPoints: [file],
    write: false,
    metafile: true,
    logLevel: 'silent',
  })
  return Object.values(metafile.inputs)[0].format === 'esm'
}

/** Rewrites modules that use their own path. A package for which that cannot work is added to `externals`. */
const keepSourcePaths = (externals: Set<string>, job: string | JobSource, willMove: boolean): Plugin => ({
  name: 'keep-source-paths',
  setup(build) {
    const known = new Set(externals)
    const jobRoot = typeof job === 'string' ? packageRootOf(realpathSync(job)) : undefined
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => {
      const source = readFileSync(path, 'utf8')
      const isComputing = computesImports(source)
      if (!isComputing && !usesSourcePath(source)) return undefined
      const loader = extname(path).replace(/^\.[cm]?/, '') as Loader
      const root = packageRootOf(path)
      const canBeExternal = root && root !== jobRoot && !known.has(root) && loader === 'js'
      if (canBeExternal && (isComputing || willMove)) {
        addWithDependencies(externals, root)
        return { contents: '' }
      }
      return { contents: await keepSourcePath(build.esbuild, source, path, loader), loader: 'js' }
    })
  },
})

/** Dependencies are external too, or the job and the package would each have a copy of one that both use. */
function addWithDependencies(packages: Set<string>, root: string): void {
  if (packages.has(root)) return
  packages.add(root)
  for (const dependency of dependenciesOf(root).values()) addWithDependencies(packages, dependency)
}

/** Bundles a job into `outfile`. Returns the specifiers of what it still imports. */
export async function bundleJob(
  job: string | JobSource,
  outfile: string,
  options: BundleOptions = {},
): Promise<Set<string>> {
  const esbuild: Esbuild = createRequire(import.meta.url)('esbuild')
  activeBuilds++
  try {
    const { metafile, outputFiles } = await buildUntilStable(esbuild, job, options)
    await writeFile(outfile, outputFiles[0].contents).catch((error) => {
      throw scratchFailure(error, dirname(outfile))
    })
    return new Set(Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path)))
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>
    if (!errors) throw error
    const name = typeof job === 'string' ? job : job.name
    throw new UsageError(`Cannot build ${printable(name)}: ${await describeErrors(esbuild, errors)}`)
  } finally {
    // esbuild's helper process would count against the job's memory.
    if (--activeBuilds === 0) await esbuild.stop()
  }
}

async function entryOf(esbuild: Esbuild, job: string | JobSource): Promise<BuildOptions> {
  if (typeof job === 'string') return { entryPoints: [job] }
  const { name, source } = job
  const needsPath = computesImports(source) || usesSourcePath(source)
  const contents = needsPath ? await keepSourcePath(esbuild, source, resolve(basename(name)), 'ts') : source
  // A query's source is in no file, and the brackets keep errors from pointing into it.
  const sourcefile = job.query ? `<${name}>` : name
  return { stdin: { contents, loader: 'ts', sourcefile, resolveDir: process.cwd() } }
}

/** Builds again whenever a build finds more packages that must be external. */
async function buildUntilStable(esbuild: Esbuild, job: string | JobSource, options: BundleOptions) {
  const { relocate, isDebugged = false } = options
  const home = relocate ? 'import.meta.url' : JSON.stringify(typeof job === 'string' ? job : resolve('job'))
  const entry = await entryOf(esbuild, job)
  const externals = new Set<string>()
  for (;;) {
    const known = new Set(externals)
    const building = esbuild.build({
      ...entry,
      // Seen from the root, the source map names the job's own files wherever the bundle is taken.
      outfile: resolve('/job.mjs'),
      sourceRoot: pathToFileURL('/').href,
      write: false,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node20.19',
      // Node could not load the builds that packages offer to bundlers alone.
      conditions: known.size > 0 ? [] : undefined,
      sourcemap: 'inline',
      sourcesContent: isDebugged,
      metafile: true,
      logLevel: 'silent',
      // CommonJS packages call `require` for Node's own modules.
      banner: {
        js: `import { createRequire as __requireFrom } from 'node:module'; const require = __requireFrom(${home});${isDebugged ? '\ndebugger;' : ''}`,
      },
      plugins: [markExternal(known, relocate), keepSourcePaths(externals, job, relocate !== undefined)],
    })
    await Promise.allSettled([building])
    if (externals.size === known.size) return building
  }
}

async function describeErrors(esbuild: Esbuild, errors: BuildFailure['errors']): Promise<string> {
  const firstFew = errors.slice(0, 3).map((error) => ({ ...error, notes: [] }))
  const text = (await esbuild.formatMessages(firstFew, { kind: 'error' })).join('').replaceAll('\t', ' ')
  return printableLines(text.replace(/^. \[ERROR\] /gmu, '').trimEnd())
}
