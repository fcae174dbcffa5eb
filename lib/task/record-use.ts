// Which members of its record a `map` function can see, judged from its source.
// Invariant: whatever is not known to be a read by a fixed name makes its value whole. Scopes are not tracked: any
// other variable with the record's name is declared somewhere, and that declaration is not such a read.

import type { AnyNode, AssignmentProperty, Function as FunctionNode, MemberExpression } from 'acorn'
import * as acorn from 'acorn'
import type { MemberPath } from '../formats/columns/offers.js'

/** The members that a function can see, each of them whole, or else why it needs the whole record. */
export type RecordUse = { readonly fields: readonly MemberPath[] } | { readonly whyWhole: string }

/** Each node of a function's parameters and body, with the node that holds it. */
type Parents = ReadonlyMap<AnyNode, AnyNode | undefined>

/** These reach the record without naming it. */
const BACK_DOORS = ['arguments', 'eval']

export function recordUseOf(map: (...args: never[]) => unknown): RecordUse {
  const node = parseFunction(Function.prototype.toString.call(map))
  if (!node) return { whyWhole: 'the source of map cannot be read' }
  const parents = parentsWithin([...node.params, node.body])
  const variables = [...parents.keys()].filter((one) => one.type === 'Identifier')
  const backDoor = variables.find(({ name }) => BACK_DOORS.includes(name))
  if (backDoor) return { whyWhole: `map uses ${backDoor.name}` }
  if (node.params.length === 0) return { fields: [] }

  const [first] = node.params
  const record = first.type === 'AssignmentPattern' ? first.left : first
  const paths =
    record.type === 'Identifier'
      ? variables
          .filter((variable) => variable.name === record.name && variable !== record)
          .sort((a, b) => a.start - b.start)
          .flatMap((variable) => pathsReadFrom(variable, [], parents))
      : pathsBoundBy(record, [])
  if (paths.some(({ length }) => length === 0))
    return { whyWhole: 'map does more with its record than read fields by fixed names' }
  return { fields: outermost(paths) }
}

/** A method's source is no expression by itself. That of a bound or native function does not parse at all. */
function parseFunction(source: string): FunctionNode | undefined {
  let node = parseExpression(source) ?? parseExpression(`{${source}}`)
  if (node?.type === 'ObjectExpression' && node.properties[0].type === 'Property')
    node = node.properties[0].value
  return node?.type === 'FunctionExpression' || node?.type === 'ArrowFunctionExpression' ? node : undefined
}

function parseExpression(source: string): AnyNode | undefined {
  try {
    const [statement] = acorn.parse(`(${source})`, { ecmaVersion: 'latest', sourceType: 'module' }).body
    return statement.type === 'ExpressionStatement' ? statement.expression : undefined
  } catch {
    return undefined
  }
}

const isNode = (value: unknown): value is AnyNode => typeof (value as AnyNode | null)?.type === 'string'

/** Leaves out the `b` of `a.b` and of `{ b: a }`, which is no variable. */
function parentsWithin(roots: readonly AnyNode[]): Parents {
  const parents = new Map<AnyNode, AnyNode | undefined>(roots.map((root) => [root, undefined]))
  for (const node of parents.keys()) {
    const isFixed = 'computed' in node && !node.computed
    for (const [role, value] of Object.entries(node)) {
      if (isFixed && (role === 'property' || role === 'key')) continue
      for (const child of [value].flat().filter(isNode)) parents.set(child, node)
    }
  }
  return parents
}

/** What the code around `node`, which is the value at `path`, can see of the record. */
function pathsReadFrom(node: AnyNode, path: MemberPath, parents: Parents): MemberPath[] {
  const parent = parents.get(node)
  switch (parent?.type) {
    case 'ChainExpression':
      return pathsReadFrom(parent, path, parents)
    case 'MemberExpression': {
      const name = parent.object === node ? fixedNameOf(parent) : undefined
      return name === undefined ? [path] : pathsReadFrom(parent, [...path, name], parents)
    }
    case 'VariableDeclarator':
      return parent.init === node ? pathsBoundBy(parent.id, path) : [path]
    // A method gets its owner as `this`.
    case 'CallExpression':
      return [parent.callee === node ? path.slice(0, -1) : path]
    case 'TaggedTemplateExpression':
      return [path.slice(0, -1)]
    default:
      return [path]
  }
}

/** What a pattern takes from the value at `path`. */
function pathsBoundBy(pattern: AnyNode, path: MemberPath): MemberPath[] {
  if (pattern.type === 'AssignmentPattern') return pathsBoundBy(pattern.left, path)
  if (pattern.type !== 'ObjectPattern' || pattern.properties.length === 0) return [path]
  return pattern.properties.flatMap((property) => {
    if (property.type === 'RestElement') return [path]
    const name = fixedNameOf(property)
    return name === undefined ? [path] : pathsBoundBy(property.value, [...path, name])
  })
}

function fixedNameOf(node: MemberExpression | AssignmentProperty): string | undefined {
  const key = node.type === 'Property' ? node.key : node.property
  let name: unknown
  if (key.type === 'Literal') name = typeof key.value === 'number' ? String(key.value) : key.value
  else if (key.type === 'Identifier' && !node.computed) name = key.name
  // A partial record's missing member would hide an inherited one. Half a character has no UTF-8 to scan for.
  return typeof name !== 'string' || name in Object.prototype || /\p{Surrogate}/u.test(name)
    ? undefined
    : name
}

/** Drops repeats, and paths that lie within another. */
function outermost(paths: readonly MemberPath[]): MemberPath[] {
  const holds = (outer: MemberPath, inner: MemberPath) => outer.every((name, at) => name === inner[at])
  return paths.filter(
    (path, index) =>
      !paths.some((other, at) => holds(other, path) && (other.length < path.length || at < index)),
  )
}
