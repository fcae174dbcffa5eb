// Rewrites a module so that, inside a bundle, it still resolves files and imports relative to its source file.

import Module from 'node:module'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { AnyNode } from 'acorn'
import type { Loader, transform } from 'esbuild'
import { MODULE_COMPILE } from '../../codecs/private-apis.js'
import { NEIGHBOUR_SUFFIX } from '../base/neighbour.js'

const USES_SOURCE_PATH = /\bimport\.meta\b|\b__(?:dir|file)name\b|\brequire\.resolve\b/
const COMPUTED_LOAD = /(?<![\w$]|(?<!\.\.)\.)(?:require|import)\((?!\s*(?:(['"`])[^'"`$]*\1\s*[,)]|\)))/
const PASSES_REQUIRE = /[=(,:?]\s*require\s*(?:[;,):}]|$)/m

/** Patterns whose every match esbuild can bundle, without searching the module's whole folder. */
const NARROW_PATTERN = /^(?:\.\.?\/)+[^.*].*\.(?:[cm]?js|json)$|^\.\.?\/.*\.(?:[cm]?ts|[jt]sx)$/

// These two are the same length as `require` and `import`, so the source map stays valid when one replaces the other.
const SOURCE_REQUIRE = '$$quire'
const SOURCE_IMPORT = '$$port'

/** Whether a module may use the path of its own file. It can give false positives. */
export const usesSourcePath = (source: string): boolean => USES_SOURCE_PATH.test(source)

/** Whether a module may import by specifiers computed at run time. It can give false positives. */
export const computesImports = (source: string): boolean =>
  COMPUTED_LOAD.test(source) || PASSES_REQUIRE.test(source)

/** The module as JavaScript. The bundle must define `__requireFrom`, as Node's `createRequire`. */
export async function keepSourcePath(
  esbuild: { transform: typeof transform },
  source: string,
  path: string,
  loader: Loader,
): Promise<string> {
  const isComputing = computesImports(source)
  if (isComputing || source.includes('import.meta')) MODULE_COMPILE.assertIn(Module.prototype)
  const { code } = await esbuild.transform(source, {
    loader,
    banner: preludeFor(path),
    define: {
      'import.meta': '$$meta',
      __dirname: JSON.stringify(dirname(path)),
      __filename: JSON.stringify(path),
      ...(isComputing ? { require: SOURCE_REQUIRE } : { 'require.resolve': `${SOURCE_REQUIRE}.resolve` }),
    },
    sourcefile: path,
    sourcemap: 'inline',
    target: 'node20.19',
    supported: { 'import-attributes': true },
  })
  return isComputing ? routeImports(code) : code
}

/**
 * Node resolves an import only from the module that asks, and has no public way to name another. So a module of
 * one line is compiled, when first needed, as if it were in the source file's folder.
 */
function preludeFor(path: string): string {
  const json = JSON.stringify
  const neighbour =
    'export const resolve = import.meta.resolve, load = (name, options) => import(name, options)'
  return `var ${SOURCE_REQUIRE} = __requireFrom(${json(path)}), $$neighbour;
function $$beside() {
  if (!$$neighbour) {
    $$neighbour = new (__requireFrom(${json(path)})('node:module'))('');
    $$neighbour._compile(${json(neighbour)}, ${json(path + NEIGHBOUR_SUFFIX)}, 'module');
  }
  return $$neighbour.exports;
}
var ${SOURCE_IMPORT} = (...args) => $$beside().load(...args);
var $$meta = {
  url: ${json(pathToFileURL(path).href)}, dirname: ${json(dirname(path))}, filename: ${json(path)},
  resolve: (specifier) => $$beside().resolve(specifier),
};`
}

/** Leaves the imports that the bundler can follow to it, and has Node resolve the rest at run time. */
async function routeImports(code: string): Promise<string> {
  const { parse } = await import('acorn')
  const program = parse(code, {
    ecmaVersion: 'latest',
    allowImportExportEverywhere: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
  })
  let routed = code
  const put = (word: string, at: number) => {
    routed = routed.slice(0, at) + word + routed.slice(at + word.length)
  }
  for (const node of nodesOf(program)) {
    if (node.type === 'ImportExpression' && !canBeBundled(node.source)) put(SOURCE_IMPORT, node.start)
    if (node.type !== 'CallExpression' || node.callee.type !== 'Identifier') continue
    if (node.callee.name === SOURCE_REQUIRE && canBeBundled(node.arguments[0]))
      put('require', node.callee.start)
  }
  return routed
}

function* nodesOf(node: AnyNode): Generator<AnyNode> {
  yield node
  for (const child of Object.values(node).flat()) if (typeof child?.type === 'string') yield* nodesOf(child)
}

function canBeBundled(specifier: AnyNode | undefined): boolean {
  if (specifier?.type === 'ConditionalExpression')
    return canBeBundled(specifier.consequent) && canBeBundled(specifier.alternate)
  const pattern = patternOf(specifier)
  return !pattern.includes('*') || NARROW_PATTERN.test(pattern)
}

/** A specifier's text, with `*` for each part that is computed. */
function patternOf(node: AnyNode | undefined): string {
  if (node?.type === 'Literal') return String(node.value)
  if (node?.type === 'TemplateLiteral') return node.quasis.map(({ value }) => value.cooked).join('*')
  if (node?.type === 'BinaryExpression' && node.operator === '+')
    return patternOf(node.left) + patternOf(node.right)
  return '*'
}
