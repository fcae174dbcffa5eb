// `--lookup` in a plan: the two sides of its `==`, and the table's fields that the query uses.

import { UsageError } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import type { QueryFormat } from '../formats.js'
import type { FolderNames } from '../path-names.js'
import { tableError } from '../runtime/lookup/table.js'
import { bind, type Scope } from './bind.js'
import { constant, type Expression, read, signatureOf } from './expression.js'
import { Fields, type JoinedTable } from './fields.js'

/** A `--lookup`, parsed, and what the start of its table shows. */
export interface LookupRequest {
  readonly name: string
  readonly from: string
  readonly encoding?: string
  readonly dateOrder?: string
  /** The text of each side. */
  readonly recordSide: string
  readonly tableSide: string
  readonly format: QueryFormat
  readonly folders: FolderNames
  /** Stands in for a field called `time`. */
  readonly timeField?: string
}

/** A left join. `key` and `columns` are of the table's rows, and `on` is of the query's records. */
export interface Lookup extends LookupRequest {
  readonly fields: readonly string[]
  readonly pathFields: readonly string[]
  readonly isWholeRead: boolean
  readonly columns: readonly Expression[]
  readonly key: Expression
  readonly on: Expression
}

/** The fields of a table's rows, each of which follows the table's name. */
class TableFields extends Fields {
  constructor(private readonly request: LookupRequest) {
    super(request.format, request.folders, request.timeField)
  }

  override at([first, ...rest]: readonly string[]): Expression {
    const { name, from, format } = this.request
    if (first !== name) {
      const problem = `one side of == must use only the fields of ${name}, but it has ${printable(first)} too`
      throw new UsageError(
        `--lookup: ${problem}. If the records have their own ${name}, call the table something else.`,
      )
    }
    const isLine = rest.join('.') === 'line' && format.shape === 'line'
    let value: Expression
    try {
      value = super.at(isLine ? rest : ['r', ...rest])
    } catch (error) {
      throw tableError(name, from, error)
    }
    return {
      ...value,
      name: [first, ...rest].join('.'),
      isText: value.isText || this.areText,
      isTyped: !this.areText,
    }
  }
}

/** Its sides are bound when it is first used, so that it may come before an `--unnest` or after one. */
class Join implements JoinedTable {
  private readonly fields: TableFields
  private readonly columns = new Map<string, Expression>()
  private sides?: Pick<Lookup, 'key' | 'on'>
  private isBinding = false

  constructor(
    private readonly request: LookupRequest,
    private readonly scope: Scope,
    private readonly onBound: (join: Join) => void,
  ) {
    this.fields = new TableFields(request)
  }

  at(path: readonly string[]): Expression {
    this.bind()
    return this.kept(this.fields.at(path))
  }

  bind(): Pick<Lookup, 'key' | 'on'> {
    if (this.sides) return this.sides
    const { request, scope } = this
    if (this.isBinding)
      throw new UsageError(`--lookup: the key for ${request.name} depends on ${request.name} itself.`)
    this.isBinding = true
    const on = bind('--lookup', request.recordSide, scope)
    const key = bind('--lookup', request.tableSide, { ...scope, fields: this.fields })
    const either = (type: string) => on.type === type || key.type === type
    // As `==` reads its operands. Text that is no number stays, so that a message can show it.
    const convert = either('time')
      ? (one: Expression) => read('time', one)
      : either('number')
        ? asNumber
        : undefined
    this.sides = convert ? { on: convert(on), key: convert(key) } : { on, key }
    this.onBound(this)
    return this.sides
  }

  get lookup(): Lookup {
    const { names, fromPath, isWholeRead } = this.fields
    const columns = [...this.columns.values()]
    return {
      ...this.request,
      ...this.bind(),
      fields: [...names],
      pathFields: [...fromPath],
      isWholeRead,
      columns,
    }
  }

  /** An expression of the table's rows, with a column that is kept in place of its field. */
  private kept(value: Expression): Expression {
    if (value.node === 'read') return { ...value, operand: this.kept(value.operand) }
    if (value.node === 'call') return { ...value, args: value.args.with(0, this.kept(value.args[0])) }
    if (value.node !== 'field') return value
    const signature = signatureOf(value.place)
    this.columns.set(signature, value)
    return {
      ...value,
      place: { table: this.request.name, column: [...this.columns.keys()].indexOf(signature) },
    }
  }
}

function asNumber(value: Expression): Expression {
  if (value.type === 'number') return value
  const { name } = value
  return {
    node: 'call',
    callee: 'natural',
    args: [value, constant(name)],
    takesSource: true,
    type: 'any',
    name,
  }
}

/** Gives a scope the tables' names. The result is called last, and lists each lookup after those that it uses. */
export function joinTables(requests: readonly LookupRequest[], scope: Scope): () => Lookup[] {
  const bound: Join[] = []
  const joins = requests.map((request) => {
    const join = new Join(request, scope, (one) => bound.push(one))
    scope.fields.tables.set(request.name, join)
    scope.onUnbounded()
    return join
  })
  return () => {
    for (const join of joins) join.bind()
    const hidden = scope.fields.unnested.find((name) => scope.fields.tables.has(name))
    if (hidden) throw new UsageError(`--lookup and --unnest both give the name ${hidden}. Change one.`)
    return bound.map(({ lookup }) => lookup)
  }
}
