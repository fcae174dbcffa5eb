// From the syntax of a user's expression to the plan's: names become fields, and uses show what those must be.

import type {
  BinaryExpression,
  CallExpression,
  Literal,
  MemberExpression,
  NewExpression,
  Node,
  UnaryExpression,
} from 'acorn'
import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import type { TimeOptions } from '../../formats/time/reader.js'
import { OPERATORS } from '../runtime/arithmetic.js'
import type { Aggregates } from './aggregates.js'
import { call, constant, type Expression, read, script, type ValueType } from './expression.js'
import type { Fields } from './fields.js'
import { argumentParts, functionCall, GLOBALS, mathCall, methodCall, methodMistake } from './functions.js'
import { chainedComparison, listedValues, mistakeIn } from './habits.js'
import {
  arithmetic,
  asText,
  comparison,
  condition,
  EQUALITY,
  eitherOf,
  logical,
  not,
  type OperatorContext,
  ORDER,
} from './operators.js'
import { childrenOf, declaredBy, parseExpression, type SyntaxNode } from './syntax.js'

const CONSTANTS: Record<string, unknown> = { undefined, NaN: Number.NaN, Infinity }
const TAKES_FUNCTION = /^(?:map|flatMap|filter|find|some|every)$/

/** The columns of a query's result. */
export interface ResultColumns {
  /** The one that has this name, or was asked for by this text. */
  find(text: string): Expression | undefined
  /** What is wrong with naming a field that is none of them. */
  problemWith(field: string): string
}

/** What the names in an expression mean. */
export interface Scope {
  readonly times: TimeOptions
  readonly fields: Fields
  /** Given in `--agg` and `--having`, where fields may appear only inside such calls. */
  readonly aggregates?: Aggregates
  /** Given in `--having`. */
  readonly columns?: ResultColumns
  /** Called for code whose time and memory the engine cannot bound. */
  onUnbounded(): void
}

/** The expression that `text`, in the option `flag`, is. */
export function bind(flag: string, text: string, scope: Scope): Expression {
  return new Binder(flag, text, scope, new Set()).expression(parseExpression(flag, text))
}

const nameOf = (node: SyntaxNode) => (node.type === 'Identifier' ? node.name : '')

class Binder implements OperatorContext {
  readonly areText: boolean
  readonly hasDecimals?: boolean
  readonly times: TimeOptions

  constructor(
    readonly flag: string,
    private readonly text: string,
    private readonly scope: Scope,
    private readonly declared: ReadonlySet<string>,
  ) {
    this.areText = scope.fields.areText
    this.hasDecimals = scope.fields.format.isColumnar
    this.times = scope.times
  }

  readonly expression = (node: SyntaxNode): Expression => {
    const name = this.textOf(node)
    const path = this.pathOf(node)
    const { columns } = this.scope
    const mayBeColumn = node.type !== 'Literal' && !this.declared.has(name)
    const column = mayBeColumn && columns?.find(path?.[0] === 'r' && path.length === 2 ? path[1] : name)
    if (column) return { ...column, name }
    if (path) {
      if (columns) this.refuse(columns.problemWith(name))
      if (this.scope.aggregates) this.refuse(`${name} must be inside an aggregate, as in sum(${name})`)
      return this.scope.fields.at(path)
    }
    this.refuseIfAny(mistakeIn(node, this.textOf))
    switch (node.type) {
      case 'Identifier':
        // The suffix keeps the user's own variables from hiding the job's.
        return this.declared.has(name) ? script([`${name}_`], 'any', name) : constant(CONSTANTS[name])
      case 'Literal':
        return node.regex ? this.spliced(node) : constant(literalValue(node), name)
      case 'TemplateLiteral':
        return this.spliced(node, 'string', (child) =>
          child.type === 'TemplateElement' ? this.expression(child) : asText(this.expression(child)),
        )
      case 'TaggedTemplateExpression':
      case 'ClassExpression':
        return this.refuse(`${name} cannot be part of a query`)
      case 'ChainExpression':
        return this.expression(node.expression)
      case 'ParenthesizedExpression': {
        const inner = this.expression(node.expression)
        return inner.node === 'script' ? { ...inner, parts: ['(', ...inner.parts, ')'], isAtom: true } : inner
      }
      case 'Property': {
        if (node.method || node.kind !== 'init') this.refuse(`${name} cannot be part of a query`)
        const key = node.computed ? ['[', this.expression(node.key), ']'] : [this.textOf(node.key)]
        return script([...key, ': ', this.expression(node.value)], 'any', name)
      }
      case 'MemberExpression':
        return this.member(node)
      case 'CallExpression':
        return this.call(node)
      case 'NewExpression':
        return this.construction(node)
      case 'UnaryExpression':
        return this.unary(node)
      case 'BinaryExpression':
        return this.binary(node)
      case 'LogicalExpression': {
        const left = this.expression(node.left)
        const first =
          node.operator === '??'
            ? call('present', [left], left.type, left.name)
            : condition(left, this.areText)
        return logical(
          node.operator,
          { ...first, isComputed: left.isComputed },
          this.expression(node.right),
          name,
        )
      }
      case 'ConditionalExpression': {
        const [test, yes, no] = childrenOf(node).map(this.expression)
        return { node: 'choice', test: condition(test, this.areText), yes, no, name, ...eitherOf(yes, no) }
      }
      case 'AssignmentExpression':
        if (!this.declared.has(nameOf(node.left))) this.refuse(`${name} assigns. To compare, write ==`)
        break
      case 'UpdateExpression':
        if (!this.declared.has(nameOf(node.argument)))
          this.refuse(`${name} assigns, and a record cannot change`)
    }
    const declared = new Set([...this.declared, ...declaredBy(node)])
    return new Binder(this.flag, this.text, this.scope, declared).spliced(node)
  }

  readonly refuse = (problem: string): never => {
    throw new UsageError(`${this.flag}: ${printable(problem)}.`)
  }

  private refuseIfAny(problem: string | undefined): void {
    if (problem) this.refuse(problem)
  }

  private readonly textOf = ({ start, end }: Node): string => this.text.slice(start, end)

  /** A node's own text, around the expressions of its children. */
  private spliced(node: SyntaxNode, type: ValueType = 'any', bindChild = this.expression): Expression {
    if (node.type !== 'ArrayExpression' && node.type !== 'ObjectExpression') this.scope.onUnbounded()
    const parts: (string | Expression)[] = []
    let at = node.start
    for (const child of childrenOf(node)) {
      parts.push(this.text.slice(at, child.start), bindChild(child))
      at = child.end
    }
    // Only these may need brackets, and the rest may be no expressions at all.
    const isAtom =
      !/^(?:Binary|Unary|Update|Assignment|Sequence|ArrowFunction|Function|Class)Expression$/.test(node.type)
    return script([...parts, this.text.slice(at, node.end)], type, this.textOf(node), isAtom)
  }

  /** The names in `user.id` or `r["a b"]`, if a node is nothing more. */
  private pathOf(node: SyntaxNode): string[] | undefined {
    if (node.type === 'ThisExpression') return ['this']
    if (node.type === 'Identifier')
      return this.declared.has(node.name) || Object.hasOwn(CONSTANTS, node.name) ? undefined : [node.name]
    if (node.type !== 'MemberExpression' || this.isGlobalMember(node)) return undefined
    const { computed, property } = node
    const last = computed ? property.type === 'Literal' && property.value : nameOf(property)
    const path = typeof last === 'string' ? this.pathOf(node.object) : undefined
    return path && (last !== 'length' || path.join() === 'r') ? [...path, last as string] : undefined
  }

  /** `Date.parse` is JavaScript's, but `Date.slice` is a method of a column named Date. */
  private isGlobalMember({ object, property }: MemberExpression): boolean {
    return GLOBALS.has(nameOf(object)) && nameOf(property) in Reflect.get(globalThis, nameOf(object))
  }

  /** Uses `?.`, so that a member of an absent field is absent, not an error. */
  private member(node: MemberExpression, object?: Expression): Expression {
    const name = this.textOf(node)
    if (this.isGlobalMember(node)) return script([name], 'any', name)
    const property = node.computed ? ['[', this.expression(node.property), ']'] : [nameOf(node.property)]
    const type = property[0] === 'length' ? 'number' : 'any'
    const owner = object ?? this.expression(node.object)
    if (typeof property[1] === 'object' && property[1].type === 'number') this.scope.fields.usedAsList(owner)
    // It may be a Map, whose entries are no properties. A method is still its own.
    if (!object && this.scope.fields.format.isColumnar)
      return call(
        'at',
        [owner, typeof property[1] === 'object' ? property[1] : constant(property[0])],
        type,
        name,
      )
    return script([owner, '?.', ...property], type, name)
  }

  private call(node: CallExpression): Expression {
    const name = this.textOf(node)
    const { callee } = node
    const args = (binder: Binder = this) => node.arguments.map(binder.expression)
    if (callee.type === 'Identifier' && !this.declared.has(callee.name)) {
      const inside = new Binder(
        this.flag,
        this.text,
        { ...this.scope, aggregates: undefined, columns: undefined },
        this.declared,
      )
      const total = this.scope.aggregates?.call(callee.name, () => args(inside), name, this.flag)
      if (GLOBALS.has(callee.name)) this.scope.onUnbounded()
      return total ?? functionCall(callee.name, args, name, this.refuse)
    }
    if (callee.type !== 'MemberExpression') return this.spliced(node)

    const method = callee.computed ? '' : nameOf(callee.property)
    const isGlobal = this.isGlobalMember(callee)
    const isSpread = node.arguments.some(({ type }) => type === 'SpreadElement')
    for (const argument of node.arguments)
      if (argument.type === 'SpreadElement') this.scope.fields.usedAsList(this.expression(argument.argument))
    if (isGlobal && nameOf(callee.object) === 'Math' && !isSpread) return mathCall(method, args(), name)
    const listed =
      callee.object.type === 'ArrayExpression' && method === 'includes' && listedValues(callee.object)
    if (listed && node.arguments.length === 1 && !isSpread) return this.oneOf(args()[0], listed, name)

    const object = isGlobal ? undefined : this.expression(callee.object)
    const given = node.arguments.map((argument) =>
      GLOBALS.has(nameOf(argument)) && TAKES_FUNCTION.test(method)
        ? script([nameOf(argument)], 'any', name)
        : this.expression(argument),
    )
    if (object) this.refuseIfAny(methodMistake(object, method, given, name))
    if (object && Object.hasOwn(Array.prototype, method)) this.scope.fields.usedAsList(object)
    const known = object && methodCall(object, method, given, name)
    if (!known) this.scope.onUnbounded()
    return known ?? script([this.member(callee, object), ...argumentParts(given)], 'any', name)
  }

  private construction(node: NewExpression): Expression {
    const name = this.textOf(node)
    const callee = nameOf(node.callee)
    if (!GLOBALS.has(callee)) this.refuse(`there is no class ${this.textOf(node.callee)}`)
    const args = node.arguments.map(this.expression)
    if (callee === 'Date' && args.length === 1 && args[0].type !== 'number')
      return { ...read('time', args[0]), name }
    this.scope.onUnbounded()
    return script([`new ${callee}`, ...argumentParts(args)], 'any', name)
  }

  private unary(node: UnaryExpression): Expression {
    const name = this.textOf(node)
    const { operator } = node
    if (!'!+-~'.includes(operator)) return this.spliced(node, operator === 'typeof' ? 'string' : 'any')
    const operand = this.expression(node.argument)
    if (operator === '!') return not(condition(operand, this.areText), name)
    if (operator === '+') return { ...read('number', operand), name }
    if (operator === '~') return arithmetic('^', operand, constant(-1), name)
    if (operand.node === 'constant' && operand.type === 'number')
      return constant(-(operand.value as number), name)
    return { ...arithmetic('-', constant(0), operand, name), isComputed: operand.isComputed }
  }

  private binary(node: BinaryExpression): Expression {
    const name = this.textOf(node)
    const { operator } = node
    if (operator === 'instanceof')
      return script(
        [this.expression(node.left), ` instanceof ${this.classIn(node.right)}`],
        'boolean',
        name,
        false,
      )
    // A large integer can be shifted to any size.
    if (operator === '<<') this.scope.onUnbounded()
    const listed = operator === 'in' && listedValues(node.right)
    if (listed) return this.oneOf(this.expression(node.left), listed, name)
    const [left, right] = [node.left, node.right].map(this.expression)
    if (OPERATORS.includes(operator)) return arithmetic(operator, left, right, name)
    if (operator === 'in' && left.type === 'number') this.scope.fields.usedAsList(right)
    if (![...ORDER, ...EQUALITY].includes(operator)) return call('isIn', [left, right], 'boolean', name)
    const earlier = chainedComparison(node)
    if (!earlier) return comparison(operator, left, right, name, this)
    return logical('&&', left, comparison(operator, this.expression(earlier.right), right, name, this), name)
  }

  private classIn(node: SyntaxNode): string {
    return GLOBALS.has(nameOf(node)) ? nameOf(node) : this.refuse(`there is no class ${this.textOf(node)}`)
  }

  private oneOf(value: Expression, listed: readonly SyntaxNode[], name: string): Expression {
    return anyOf(
      listed.map((node) => comparison('==', value, this.expression(node), name, this)),
      name,
    )
  }
}

/** A balanced tree, so that a long list does not nest deeply. */
function anyOf(tests: readonly Expression[], name: string): Expression {
  if (tests.length <= 1) return { ...(tests[0] ?? constant(false)), name }
  const half = tests.length >> 1
  return logical('||', anyOf(tests.slice(0, half), name), anyOf(tests.slice(half), name), name)
}

/** An integer that a float would round is a bigint. */
function literalValue({ value, raw = '' }: Literal): unknown {
  return /^\d+$/.test(raw) && !Number.isSafeInteger(value) ? BigInt(raw) : value
}
