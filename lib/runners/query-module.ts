// A query's source is plain JavaScript that imports only the engine, so on this machine it needs no bundler.

import { readFileSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { engineFile } from '../base/engine-files.js'
import type { JobSource } from '../scheduler/submitted-job.js'

const ENGINE_IMPORT = /^import \{([\w\s,]+)\} from 'riffle-mr'\n/
const REEXPORT = /^export (?:\*|\{(.*)\}) from '(.*)';$/gm

/** The text of a module that imports each name from the file that has it. Undefined unless the job is a query. */
export function queryModule(job: string | JobSource): string | undefined {
  if (typeof job === 'string' || job.query === undefined) return undefined
  const [line, names] = ENGINE_IMPORT.exec(job.source) ?? []
  if (!line || !names) return undefined
  const index = pathToFileURL(engineFile('lib/index.js'))
  const fileOf = new Map(reexportsOf(index))
  const imports = namesIn(names).map(
    (name) => `import { ${name} } from ${JSON.stringify(fileOf.get(name) ?? index)}\n`,
  )
  // The source is in no file of the user's, and this name keeps errors from pointing into it.
  return `${imports.join('')}${job.source.slice(line.length)}\n//# sourceURL=<query>\n`
}

function namesIn(list: string): string[] {
  return list.match(/\w+/g) ?? []
}

function reexportsOf(file: URL): [name: string, file: URL][] {
  return [...readFileSync(file, 'utf8').matchAll(REEXPORT)].flatMap(([, list, specifier]) => {
    const from = new URL(specifier, file)
    return list === undefined ? reexportsOf(from) : namesIn(list).map((name): [string, URL] => [name, from])
  })
}
