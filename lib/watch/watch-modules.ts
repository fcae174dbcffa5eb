// Notes the modules that job code loads at run time, and so are not in its bundle: what each request resolved
// to, if anything, and that file's content.

import fs from 'node:fs'
import Module, { isBuiltin } from 'node:module'
import { dirname, isAbsolute, resolve, sep } from 'node:path'
import { pathToFileURL } from 'node:url'
import { MODULE_RESOLVE } from '../../codecs/private-apis.js'
import { ENGINE_FOLDER } from '../base/engine-files.js'
import { NEIGHBOUR_SUFFIX } from '../base/neighbour.js'
import { pathOfModule } from './callers.js'
import type { ModuleRequest } from './facts.js'
import type { Resolved } from './import-hooks.js'
import type { ReadLog } from './read-log.js'
import type { IsInKey } from './watch-files.js'
import { watchImports } from './watch-imports.js'

const ENGINE_URL = pathToFileURL(ENGINE_FOLDER).href
const SCRIPT = /\.[cm]?[jt]s$/
const IMPORTS_AT_RUN_TIME = /\bimport\s*\(|\bimport\.meta\.resolve\b/
const STATIC_IMPORT = /\b(?:from|import)\s*["']([^"'\n]+)["']/g
/** These open files without `fs`. */
const NATIVE_BUILT_IN = /["']node:(?:sqlite|wasi)["']/

/** `bundle` is a real path. */
export function watchModules(log: ReadLog, bundle: string, isInKey: IsInKey): void {
  const { jobFiles } = log.callers
  const scanned = new Set<string>()
  let watchesImports = false

  function addJobFile(file: string): void {
    if (scanned.has(file)) return
    scanned.add(file)
    jobFiles.add(file)
    if (file.endsWith('.node')) log.hazards.add('UNKEPT_FOR_NATIVE_CODE')
    if (!SCRIPT.test(file) || !fs.existsSync(file)) return
    const source = fs.readFileSync(file, 'utf8')
    if (NATIVE_BUILT_IN.test(source)) log.hazards.add('UNKEPT_FOR_NATIVE_CODE')
    if (watchesImports || !mayImport(source)) return
    watchesImports = true
    watchImports(log, noteImport)
  }

  function note([specifier, importer, paths]: ModuleRequest, file?: string): void {
    if (isBuiltin(specifier) || file?.startsWith(ENGINE_FOLDER)) return
    // A job that has no file finds its modules from the working folder.
    if (!fs.existsSync(importer) && dirname(importer) === process.cwd()) log.add('workingFolder')
    const target = specifier.startsWith('.') && !paths ? resolve(dirname(importer), specifier) : specifier
    const request: ModuleRequest = isAbsolute(target) ? [target, sep] : [target, importer, paths]
    if (!isInKey('resolution', file ?? target)) log.add('resolution', JSON.stringify(request))
    if (file === undefined || !isAbsolute(file)) return
    if (!isInKey('content', file)) log.add('content', file)
    addJobFile(file)
  }

  function noteImport({ specifier, parentURL = '', url }: Resolved): void {
    const importer = pathOfModule(parentURL)
    const isFromJob = jobFiles.has(importer) || importer.endsWith(NEIGHBOUR_SUFFIX)
    if (!isFromJob || specifier.startsWith('data:')) return
    const isUrl = /^(?:[./]|file:)/.test(specifier)
    const target = isUrl ? pathOfModule(new URL(specifier, parentURL).href) : specifier
    note([target, importer], url && pathOfModule(url))
  }

  const loader = MODULE_RESOLVE.assertIn(Module)
  const resolveFilename = loader._resolveFilename
  loader._resolveFilename = (...args) => {
    const [specifier, parent, , options] = args
    let file: string | undefined
    try {
      file = resolveFilename.apply(loader, args)
      return file
    } finally {
      log.ifCalledByJob(() => note([specifier, parent?.filename ?? bundle, options?.paths], file))
    }
  }
  log.unwatched(() => addJobFile(bundle))
}

/** Whether some code might import anything but Node and the engine. Most jobs cannot, and are spared the hooks. */
function mayImport(source: string): boolean {
  const isForeign = (specifier: string) => !isBuiltin(specifier) && !specifier.startsWith(ENGINE_URL)
  return (
    IMPORTS_AT_RUN_TIME.test(source) ||
    [...source.matchAll(STATIC_IMPORT)].some(([, name]) => isForeign(name))
  )
}
