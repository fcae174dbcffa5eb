// A job file and all that it imports, as one ES module that every worker can load.
// The engine stays outside, so that a job gets the one that is running it. So do the packages that need
// to be files: native ones, those that compute what they import and, on another machine, any that reads its own.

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
import { asksWhereItIs, computesImports, keepOwnPlace } from './own-place.js'

export type { JobSource }

/** For a bundle that will run elsewhere: the specifier under which it is to find a file that stays outside. */
export type Relocate = (file: string) => string

const ENGINE_ENTRY = engineFile('lib/index.js')
/** These only name other modules, so bundling them drops those that the job does not use. */
const REEXPORTS = [ENGINE_ENTRY, engineFile('lib/formats/built-in.js')]

let bundlesUnderWay = 0

const leaveOutside = (packages: ReadonlySet<string>, relocate?: Relocate): Plugin => ({
  name: 'leave-outside',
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
      if (
        found.path.startsWith(ENGINE_FOLDER) ||
        found.path.endsWith('.node') ||
        (root && isNativePackage(root))
      )
        return external(found.path, request)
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

/** Code must keep finding the files beside it. A package that cannot from inside the bundle is added to `outside`. */
const keepOwnPlaces = (outside: Set<string>, job: string | JobSource, willMove: boolean): Plugin => ({
  name: 'keep-own-places',
  setup(build) {
    const leftBefore = new Set(outside)
    const jobsRoot = typeof job === 'string' ? packageRootOf(realpathSync(job)) : undefined
    build.onLoad({ filter: /\.[cm]?[jt]sx?$/, namespace: 'file' }, async ({ path }) => {
      const source = readFileSync(path, 'utf8')
      const isComputing = computesImports(source)
      if (!isComputing && !asksWhereItIs(source)) return undefined
      const loader = extname(path).replace(/^\.[cm]?/, '') as Loader
      const root = packageRootOf(path)
      const canLeave = root && root !== jobsRoot && !leftBefore.has(root) && loader === 'js'
      if (canLeave && (isComputing || willMove)) {
        addWithDependencies(outside, root)
        return { contents: '' }
      }
      return { contents: await keepOwnPlace(build.esbuild, source, path, loader), loader: 'js' }
    })
  },
})

/** Its dependencies go with a package, or the job and the package would each have a copy of one that both use. */
function addWithDependencies(packages: Set<string>, root: string): void {
  if (packages.has(root)) return
  packages.add(root)
  for (const dependency of dependenciesOf(root).values()) addWithDependencies(packages, dependency)
}

type Esbuild = typeof import('esbuild')

/** Lends esbuild, and afterwards stops its helper process, which would count against the job's memory. */
async function withEsbuild<T>(work: (esbuild: Esbuild) => Promise<T>): Promise<T> {
  const esbuild: Esbuild = createRequire(import.meta.url)('esbuild')
  bundlesUnderWay++
  try {
    return await work(esbuild)
  } finally {
    if (--bundlesUnderWay === 0) await esbuild.stop()
  }
}

/** Bundles a job into `outfile`. Returns the specifiers of what it still imports. */
export function bundleJob(
  job: string | JobSource,
  outfile: string,
  relocate?: Relocate,
): Promise<Set<string>> {
  return withEsbuild((esbuild) => build(esbuild, job, outfile, relocate))
}

async function entryOf(esbuild: Esbuild, job: string | JobSource): Promise<BuildOptions> {
  if (typeof job === 'string') return { entryPoints: [job] }
  const { name, source } = job
  const needsPlace = computesImports(source) || asksWhereItIs(source)
  const contents = needsPlace ? await keepOwnPlace(esbuild, source, resolve(basename(name)), 'ts') : source
  // A query's source is in no file, and the brackets keep errors from pointing into it.
  const sourcefile = job.query ? `<${name}>` : name
  return { stdin: { contents, loader: 'ts', sourcefile, resolveDir: process.cwd() } }
}

/** Builds again whenever a build comes upon packages that must stay outside. */
async function settledBuild(esbuild: Esbuild, job: string | JobSource, relocate?: Relocate) {
  const home = relocate ? 'import.meta.url' : JSON.stringify(typeof job === 'string' ? job : resolve('job'))
  const entry = await entryOf(esbuild, job)
  const outside = new Set<string>()
  for (;;) {
    const known = new Set(outside)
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
      sourcesContent: false,
      metafile: true,
      logLevel: 'silent',
      // CommonJS packages call `require` for Node's own modules.
      banner: {
        js: `import { createRequire as __requireFrom } from 'node:module'; const require = __requireFrom(${home});`,
      },
      plugins: [leaveOutside(known, relocate), keepOwnPlaces(outside, job, relocate !== undefined)],
    })
    await Promise.allSettled([building])
    if (outside.size === known.size) return building
  }
}

async function build(esbuild: Esbuild, job: string | JobSource, outfile: string, relocate?: Relocate) {
  try {
    const { metafile, outputFiles } = await settledBuild(esbuild, job, relocate)
    await writeFile(outfile, outputFiles[0].contents).catch((error) => {
      throw scratchFailure(error, dirname(outfile))
    })
    return new Set(Object.values(metafile.outputs).flatMap(({ imports }) => imports.map(({ path }) => path)))
  } catch (error) {
    const { errors } = error as Partial<BuildFailure>
    if (!errors) throw error
    const shown = await esbuild.formatMessages(
      errors.slice(0, 3).map((one) => ({ ...one, notes: [] })),
      { kind: 'error' },
    )
    const problems = shown
      .join('')
      .replaceAll('\t', ' ')
      .replace(/^. \[ERROR\] /gmu, '')
      .trimEnd()
    throw new UsageError(
      `Cannot build ${printable(typeof job === 'string' ? job : job.name)}: ${printableLines(problems)}`,
    )
  }
}
