// A job file and all that it imports, as one ES module that every worker can load.
// The engine stays outside, so that a job gets the one that is running it. So do native packages.

import { existsSync, readFileSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { dirname, extname, join, resolve } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import type { BuildFailure, Loader, OnResolveArgs, Plugin } from 'esbuild'
import { UsageError } from '../base/errors.js'
import { printable, printableLines } from '../base/text.js'
import { scratchFailure } from '../scratch/scratch.js'

/** A job that has no file. Its imports are resolved from the working folder. */
export interface JobSource {
  /** What the status calls it. */
  readonly name: string
  /** The text of a job file, in TypeScript or JavaScript. */
  readonly source: string
  /** Set by `riffle query`: the command that the source was made from, for the job's reports. */
  readonly query?: string
}

/** For a bundle that will run elsewhere: the specifier under which it is to find a file that stays outside. */
export type Relocate = (file: string) => string

/** The folder of the running engine's modules. */
export const ENGINE_FOLDER = fileURLToPath(new URL('../..', import.meta.url))
const ENGINE_ENTRY = join(ENGINE_FOLDER, 'lib/index.js')
const ASKS_WHERE_IT_IS = /\bimport\.meta\.(?:url|dirname|filename)\b|\b__(?:dir|file)name\b/
const LOADS_ADD_ONS = /^(?:bindings|node-gyp-build.*|prebuild-install|node-addon-api|nan|.*node-pre-gyp)$/
const PLATFORM_PACKAGE = /(?:linux|darwin)-(?:x64|arm64)/

let bundlesUnderWay = 0

/** The folder of the installed package that holds a file. */
export function packageRootOf(file: string): string | undefined {
  return /^.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(file)?.[0]
}

function isNativePackage(file: string): boolean {
  const root = packageRootOf(file)
  if (!root || !existsSync(join(root, 'package.json'))) return false
  const {
    dependencies = {},
    optionalDependencies = {},
    gypfile,
  } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  return (
    gypfile === true ||
    Object.keys(dependencies).some((name) => LOADS_ADD_ONS.test(name)) ||
    Object.keys(optionalDependencies).some((name) => PLATFORM_PACKAGE.test(name))
  )
}

const leaveOutside = (relocate?: Relocate): Plugin => ({
  name: 'leave-outside',
  setup(build) {
    const external = (file: string, { kind }: OnResolveArgs) => ({
      path: relocate?.(file) ?? (kind.startsWith('require') ? file : pathToFileURL(file).href),
      external: true,
    })
    build.onResolve({ filter: /^riffle-mr$/ }, () => ({ path: ENGINE_ENTRY, sideEffects: false }))
    // The entry only names other modules, so bundling it drops those that the job does not use.
    build.onResolve({ filter: /^\./ }, (request) => {
      if (request.importer !== ENGINE_ENTRY) return undefined
      return { ...external(resolve(request.resolveDir, request.path), request), sideEffects: false }
    })
    build.onResolve({ filter: /^[^.]|\.(?:node|js)$/ }, async (request) => {
      const { path, kind, importer, resolveDir, pluginData } = request
      if (pluginData === 'resolving' || kind === 'entry-point') return undefined
      const specifier = path.startsWith('file:') ? fileURLToPath(path) : path
      const found = await build.resolve(specifier, { kind, importer, resolveDir, pluginData: 'resolving' })
      if (found.errors.length > 0 || found.external) return undefined
      const staysOutside =
        found.path.startsWith(ENGINE_FOLDER) || found.path.endsWith('.node') || isNativePackage(found.path)
      return staysOutside ? external(found.path, request) : found
    })
  },
})

/** Code that finds files beside itself must keep finding them from inside the bundle. */
const keepOwnPaths: Plugin = {
  name: 'keep-own-paths',
  setup(build) {
    build.onLoad({ filter: /\.[cm]?[jt]s$/, namespace: 'file' }, async ({ path }) => {
      const source = readFileSync(path, 'utf8')
      if (!ASKS_WHERE_IT_IS.test(source)) return undefined
      const [url, folder, file] = [pathToFileURL(path).href, dirname(path), path].map((text) =>
        JSON.stringify(text),
      )
      const loader: Loader = extname(path).endsWith('ts') ? 'ts' : 'js'
      const define = {
        'import.meta.url': url,
        'import.meta.dirname': folder,
        'import.meta.filename': file,
        __dirname: folder,
        __filename: file,
      }
      const { code } = await build.esbuild.transform(source, {
        loader,
        define,
        sourcefile: path,
        sourcemap: 'inline',
        target: 'node20.19',
      })
      return { contents: code, loader: 'js' }
    })
  },
}

type Esbuild = typeof import('esbuild')

/** Lends esbuild, and afterwards stops its helper process, which would count against the job's memory. */
export async function withEsbuild<T>(work: (esbuild: Esbuild) => Promise<T>): Promise<T> {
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

async function build(esbuild: Esbuild, job: string | JobSource, outfile: string, relocate?: Relocate) {
  const home = relocate ? 'import.meta.url' : JSON.stringify(typeof job === 'string' ? job : resolve('job'))
  const entry =
    typeof job === 'string'
      ? { entryPoints: [job] }
      : {
          stdin: {
            contents: job.source,
            loader: 'ts' as const,
            sourcefile: job.name,
            resolveDir: process.cwd(),
          },
        }
  try {
    const { metafile, outputFiles } = await esbuild.build({
      ...entry,
      // Seen from the root, the source map names the job's own files wherever the bundle is taken.
      outfile: resolve('/job.mjs'),
      sourceRoot: pathToFileURL('/').href,
      write: false,
      bundle: true,
      platform: 'node',
      format: 'esm',
      target: 'node20.19',
      sourcemap: 'inline',
      sourcesContent: false,
      metafile: true,
      logLevel: 'silent',
      // CommonJS packages call `require` for Node's own modules.
      banner: {
        js: `import { createRequire as __requireFrom } from 'node:module'; const require = __requireFrom(${home});`,
      },
      plugins: [leaveOutside(relocate), keepOwnPaths],
    })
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
