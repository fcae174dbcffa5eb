// A user's expression as a job's code. The text is kept as written, except that fields are read from `record`,
// and converted where their use shows what they must be.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import type { Fields } from '../plan/fields.js'
import { childrenOf, declaredIn, parseExpression, type SyntaxNode } from '../plan/syntax.js'
import { parseTime } from '../plan/times.js'
import { functionCall, GLOBALS } from './functions.js'
import { binary } from './operators.js'
import {
  arithmetic,
  asCondition,
  asDate,
  asNumber,
  asOperand,
  choiceTerm,
  type Term,
  type TermType,
  valueCode,
} from './terms.js'

const CONSTANTS: Record<string, TermType> = { undefined: 'nothing', NaN: 'number', Infinity: 'number' }
const NUMBER_METHOD = /^to(?:Fixed|Precision|Exponential)$/
const LOCAL_GETTER = /^get(FullYear|Month|Date|Day|Hours|Minutes|Seconds)$/

/** What the names in an expression mean. */
export interface Scope {
  readonly fields: Fields
  readonly timeZone?: string
  /** Given in `--agg`, where fields may appear only inside such calls. Returns undefined for any other function. */
  aggregate?(name: string, args: () => Term[], text: string): Term | undefined
}

/** Compiles the text of one expression of the option `flag`. */
export function compileExpression(flag: string, text: string, scope: Scope): Term {
  const root = parseExpression(flag, text)
  return new Compiler(flag, text, scope, new Set(declaredIn(root))).term(root)
}

class Compiler {
  constructor(
    private readonly flag: string,
    private readonly text: string,
    private readonly scope: Scope,
    private readonly declared: ReadonlySet<string>,
  ) {}

  term(node: SyntaxNode): Term {
    const name = this.textOf(node)
    const path = this.pathOf(node)
    if (path) {
      if (this.scope.aggregate) this.refuse(`${name} must be inside an aggregate, as in sum(${name})`)
      return this.scope.fields.read(path)
    }
    const typed = (type: TermType, code = this.spliced(node)): Term => ({ code, type, name })
    switch (node.type) {
      case 'Identifier':
        // The suffix keeps the user's own variables from hiding the job's.
        return this.declared.has(name) ? typed('any', `${name}_`) : typed(CONSTANTS[name] ?? 'any')
      case 'Literal':
        return typed(literalType(node))
      case 'TemplateLiteral':
        return typed('string')
      case 'ChainExpression':
        return this.term(node.expression)
      case 'ParenthesizedExpression': {
        const inner = this.term(node.expression)
        return { ...inner, code: `(${inner.code})` }
      }
      case 'Property': {
        const key = node.computed ? `[${this.code(node.key)}]` : this.textOf(node.key)
        return typed('any', `${key}: ${this.code(node.value)}`)
      }
      case 'MemberExpression':
        return typed(node.property.name === 'length' ? 'numeric' : 'any', this.member(node))
      case 'CallExpression':
        return this.call(node) ?? typed('any')
      case 'NewExpression': {
        if (!GLOBALS.has(node.callee.name)) this.refuse(`there is no class ${this.textOf(node.callee)}`)
        const args = node.arguments.map((argument: SyntaxNode) => this.term(argument))
        if (node.callee.name === 'Date' && args.length === 1 && !args[0].type.startsWith('num'))
          return typed('date', asDate(args[0]))
        return typed('any', `new ${node.callee.name}(${args.map(valueCode).join(', ')})`)
      }
      case 'BinaryExpression': {
        const [left, right] = this.withTimes(this.term(node.left), this.term(node.right), node)
        return binary(node.operator, left, right, name, this.scope.fields.isText)
      }
      case 'LogicalExpression': {
        const [left, right] = [this.term(node.left), this.term(node.right)]
        const first = node.operator === '??' ? `present(${valueCode(left)})` : this.condition(left)
        return choiceTerm(`${first} ${node.operator} ${valueCode(right)}`, name, [left, right])
      }
      case 'ConditionalExpression': {
        const [test, yes, no] = childrenOf(node).map((child) => this.term(child))
        return choiceTerm(`${this.condition(test)} ? ${valueCode(yes)} : ${valueCode(no)}`, name, [yes, no])
      }
      case 'UnaryExpression': {
        if (node.operator === '!') return typed('boolean', `!${this.condition(this.term(node.argument))}`)
        if (!'+-~'.includes(node.operator)) return typed(node.operator === 'typeof' ? 'string' : 'boolean')
        const operand = asOperand(this.term(node.argument))
        return arithmetic(`${node.operator}${operand.code}`, name, [operand])
      }
      case 'AssignmentExpression':
        if (!this.declared.has(node.left.name)) this.refuse(`${name} assigns. To compare, write ==`)
    }
    return typed('any')
  }

  private code(node: SyntaxNode): string {
    return valueCode(this.term(node))
  }

  private condition(term: Term): string {
    return asCondition(term, this.scope.fields.isText)
  }

  private textOf({ start, end }: SyntaxNode): string {
    return this.text.slice(start, end)
  }

  private refuse(problem: string): never {
    throw new UsageError(`${this.flag}: ${printable(problem)}.`)
  }

  /** A node's own text, around the code of its children. */
  private spliced(node: SyntaxNode): string {
    let code = ''
    let at = node.start
    for (const child of childrenOf(node)) {
      code += this.text.slice(at, child.start) + this.code(child)
      at = child.end
    }
    return code + this.text.slice(at, node.end)
  }

  /** The names in `user.id` or `r["a b"]`, if a node is nothing more. */
  private pathOf(node: SyntaxNode): string[] | undefined {
    if (node.type === 'Identifier') {
      return this.declared.has(node.name) || Object.hasOwn(CONSTANTS, node.name) ? undefined : [node.name]
    }
    if (node.type !== 'MemberExpression' || this.isGlobalMember(node)) return undefined
    const last = node.computed ? node.property.type === 'Literal' && node.property.value : node.property.name
    const path = typeof last === 'string' ? this.pathOf(node.object) : undefined
    return path && (last !== 'length' || path.join() === 'r') ? [...path, last] : undefined
  }

  /** `Date.parse` is JavaScript's, but `Date.slice` is a method of a column named Date. */
  private isGlobalMember({ object, property }: SyntaxNode): boolean {
    return GLOBALS.has(object.name) && property.name in Reflect.get(globalThis, object.name)
  }

  /** Uses `?.`, so that a member of an absent field is absent, not an error. */
  private member(node: SyntaxNode): string {
    if (this.isGlobalMember(node)) return this.textOf(node)
    const object = this.term(node.object)
    const isNeverAbsent = object.type === 'string' || /Literal|ArrayExpression/.test(node.object.type)
    if (node.computed) return `${valueCode(object)}${isNeverAbsent ? '' : '?.'}[${this.code(node.property)}]`
    return `${valueCode(object)}${isNeverAbsent ? '.' : '?.'}${node.property.name}`
  }

  private call(node: SyntaxNode): Term | undefined {
    const name = this.textOf(node)
    const { callee } = node
    const terms = (compiler: Compiler = this): Term[] =>
      node.arguments.map((item: SyntaxNode) => compiler.term(item))
    if (callee.type === 'Identifier' && !this.declared.has(callee.name)) {
      const scope = { ...this.scope, aggregate: undefined }
      const inside = new Compiler(this.flag, this.text, scope, this.declared)
      return (
        this.scope.aggregate?.(callee.name, () => terms(inside), name) ??
        functionCall(node, name, terms(), (problem) => this.refuse(problem))
      )
    }
    if (callee.type !== 'MemberExpression') return undefined
    const { object, property } = callee
    if (object.name === 'Math' && node.arguments.every(({ type }: SyntaxNode) => type !== 'SpreadElement')) {
      const operands = terms().map(asOperand)
      const codes = operands.map(({ code }) => code)
      return arithmetic(`${this.textOf(callee)}(${codes.join(', ')})`, name, operands)
    }
    if (LOCAL_GETTER.test(property.name)) {
      const code = `wall(${asDate(this.term(object))})?.${property.name.replace('get', 'getUTC')}()`
      return { code, type: 'numeric', name }
    }
    if (NUMBER_METHOD.test(property.name)) {
      const code = `(${asNumber(this.term(object))})?.${property.name}(${terms().map(valueCode).join(', ')})`
      return { code, type: 'any', name }
    }
    const isNumberList = object.elements?.every(
      (element: SyntaxNode | null) => typeof element?.value === 'number',
    )
    const args = node.arguments.map((argument: SyntaxNode) => {
      if (GLOBALS.has(argument.name) && /^(?:map|flatMap|filter|find|some|every)$/.test(property.name))
        return argument.name
      return isNumberList && property.name === 'includes'
        ? asNumber(this.term(argument))
        : this.code(argument)
    })
    return { code: `${this.member(callee)}(${args.join(', ')})`, type: 'any', name }
  }

  /** A string literal that is compared as a time is parsed here, not for each record. */
  private withTimes(left: Term, right: Term, node: SyntaxNode): Term[] {
    const read = (term: Term, { value }: SyntaxNode, other: Term): Term => {
      const isOrdered =
        other.type === 'any' && /^[<>]=?$/.test(node.operator) && /^\d{4}-\d\d-\d\d/.test(value)
      if (typeof value !== 'string' || !(isOrdered || (other.type === 'date' && node.operator !== '+')))
        return term
      return { ...term, type: 'date', code: String(parseTime(this.flag, value, this.scope.timeZone)) }
    }
    return [read(left, node.left, right), read(right, node.right, left)]
  }
}

function literalType({ value, raw }: SyntaxNode): TermType {
  if (raw === 'null') return 'nothing'
  const type = typeof value
  if (type === 'bigint') return 'number'
  return type === 'number' || type === 'string' || type === 'boolean' ? type : 'any'
}
