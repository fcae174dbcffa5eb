// Rewrites a module so that, from inside a bundle, it finds files from where its source lies.

import Module from 'node:module'
import { dirname } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { AnyNode } from 'acorn'
import type { Loader, transform } from 'esbuild'
import { MODULE_COMPILE } from '../../codecs/private-apis.js'
import { NEIGHBOUR_SUFFIX } from '../base/neighbour.js'

const ASKS_WHERE_IT_IS = /\bimport\.meta\b|\b__(?:dir|file)name\b|\brequire\.resolve\b/
const COMPUTED_LOAD = /(?<![\w$]|(?<!\.\.)\.)(?:require|import)\((?!\s*(?:(['"`])[^'"`$]*\1\s*[,)]|\)))/
const PASSES_REQUIRE = /[=(,:?]\s*require\s*(?:[;,):}]|$)/m

/** Patterns whose every match esbuild can bundle, without searching all that lies beside the module. */
const NARROW_PATTERN = /^(?:\.\.?\/)+[^.*].*\.(?:[cm]?js|json)$|^\.\.?\/.*\.(?:[cm]?ts|[jt]sx)$/

// These two are as long as the words that they stand for, so the source map holds when one replaces the other.
const OWN_REQUIRE = '$$quire'
const OWN_IMPORT = '$$port'

/** Whether a module may name files by its own place. It errs towards yes. */
export const asksWhereItIs = (source: string): boolean => ASKS_WHERE_IT_IS.test(source)

/** Whether a module may load others by names that only running it reveals. It errs towards yes. */
export const computesImports = (source: string): boolean =>
  COMPUTED_LOAD.test(source) || PASSES_REQUIRE.test(source)

/** The module as JavaScript. The bundle must define `__requireFrom`, as Node's `createRequire`. */
export async function keepOwnPlace(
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
      ...(isComputing ? { require: OWN_REQUIRE } : { 'require.resolve': `${OWN_REQUIRE}.resolve` }),
    },
    sourcefile: path,
    sourcemap: 'inline',
    target: 'node20.19',
    supported: { 'import-attributes': true },
  })
  return isComputing ? divideLoads(code) : code
}

/**
 * Node resolves an import only from the module that asks, and has no public way to name another. So a module of
 * one line is compiled, when first needed, as if it lay beside this one.
 */
function preludeFor(path: string): string {
  const json = JSON.stringify
  const neighbour =
    'export const resolve = import.meta.resolve, load = (name, options) => import(name, options)'
  return `var ${OWN_REQUIRE} = __requireFrom(${json(path)}), $$neighbour;
function $$beside() {
  if (!$$neighbour) {
    $$neighbour = new (__requireFrom(${json(path)})('node:module'))('');
    $$neighbour._compile(${json(neighbour)}, ${json(path + NEIGHBOUR_SUFFIX)}, 'module');
  }
  return $$neighbour.exports;
}
var ${OWN_IMPORT} = (...args) => $$beside().load(...args);
var $$meta = {
  url: ${json(pathToFileURL(path).href)}, dirname: ${json(dirname(path))}, filename: ${json(path)},
  resolve: (specifier) => $$beside().resolve(specifier),
};`
}

/** Leaves to the bundler the loads that it can follow, and gives the others to Node. */
async function divideLoads(code: string): Promise<string> {
  const { parse } = await import('acorn')
  const program = parse(code, {
    ecmaVersion: 'latest',
    allowImportExportEverywhere: true,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
  })
  let divided = code
  const put = (word: string, at: number) => {
    divided = divided.slice(0, at) + word + divided.slice(at + word.length)
  }
  for (const node of nodesOf(program)) {
    if (node.type === 'ImportExpression' && !canBeBundled(node.source)) put(OWN_IMPORT, node.start)
    if (node.type !== 'CallExpression' || node.callee.type !== 'Identifier') continue
    if (node.callee.name === OWN_REQUIRE && canBeBundled(node.arguments[0])) put('require', node.callee.start)
  }
  return divided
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
