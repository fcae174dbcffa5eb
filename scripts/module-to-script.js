// Rewrites the modules that rolldown makes for scripts/link.js, so that lib/base/linked-script.ts can run them.

import { posix } from 'node:path'
import { parse } from 'acorn'

export const LINKED = 'lib/linked'
const LOADER = 'lib/base/linked-script.js'

const pathFrom = (file, specifier) => posix.join(posix.dirname(file), specifier)

export const isScript = (file) => posix.dirname(file) === LINKED

const ONLY_REEXPORTS = /^(?:(?:import|export) .*;\n?)*$/
const REEXPORT = /^export (\{.*\}) from (".*");$/gm

/** With each re-export as an import and an export, so that only those two need rewriting. */
export function withoutReexports(code) {
  return code.replace(
    REEXPORT,
    (_, names, from) => `import ${names} from ${from};\nexport ${names.replace(/[\w$]+ as /g, '')};`,
  )
}

/** `code` with each node for which `replace` returns text replaced by it. */
function rewrite(code, replace) {
  const edits = []
  function visit(node) {
    const text = replace(node)
    if (text !== undefined) return void edits.push([node, text])
    for (const child of Object.values(node).flat()) if (child?.type) visit(child)
  }
  visit(parse(code, { ecmaVersion: 'latest', sourceType: 'module' }))
  edits.sort(([a], [b]) => b.start - a.start)
  return edits.reduce((text, [{ start, end }, edit]) => text.slice(0, start) + edit + text.slice(end), code)
}

/** An import as constants, if it is of a script or of Node's own. */
function importAsConstants(file, { source, specifiers }) {
  const isBuiltIn = source.value.startsWith('node:')
  const path = pathFrom(file, source.value)
  if (!isBuiltIn && !isScript(path)) return undefined
  const exported = isBuiltIn ? `process.getBuiltinModule(${source.raw})` : `$link('${posix.basename(path)}')`
  const named = specifiers
    .filter((one) => one.imported)
    .map((one) => `${one.imported.name}: ${one.local.name}`)
  const whole = specifiers
    .filter((one) => !one.imported)
    .map((one) => `const ${one.local.name} = ${exported};`)
  return `${whole.join(' ')}const { ${named.join(', ')} } = ${exported};`
}

/** A function's body that returns the module's exports. `modules` has the code of every file of the build. */
function bodyOf(file, modules) {
  const exported = []
  const body = rewrite(modules.get(file), (node) => {
    if (node.type === 'ImportDeclaration') {
      const text = importAsConstants(file, node)
      if (text === undefined) throw new Error(`${file} is linked, so it cannot import ${node.source.value}.`)
      return text
    }
    if (node.type === 'ExportNamedDeclaration') {
      exported.push(...node.specifiers.map((one) => `${one.exported.name}: ${one.local.name}`))
      return ''
    }
    if (node.type === 'MetaProperty' && node.meta.name === 'import') return '$meta'
    if (node.type !== 'ImportExpression') return undefined
    const path = node.source.value?.startsWith('.') && pathFrom(file, node.source.value)
    if (path && isScript(path)) return `(async () => $link('${posix.basename(path)}'))()`
    if (modules.has(path) && ONLY_REEXPORTS.test(modules.get(path)))
      return `(async () => {\n${bodyOf(path, modules)}})()`
    return `$import(${modules.get(file).slice(node.source.start, node.source.end)})`
  })
  return `${body}\nreturn { ${exported.join(', ')} };\n`
}

/** A file in lib/linked/, as a script whose value is a function that returns its exports. */
export function asScript(file, modules) {
  return `(function ($link, $meta, $import) { 'use strict';\n${bodyOf(file, modules)}})\n`
}

/** Any other file stays a module, but takes from the scripts what it imported from them. */
export function usingScripts(file, modules) {
  const code = rewrite(modules.get(file), (node) =>
    node.type === 'ImportDeclaration' ? importAsConstants(file, node) : undefined,
  )
  const loader = posix.relative(posix.dirname(file), LOADER)
  return `import { linkedScript as $link } from './${loader}';\n${code}`
}
