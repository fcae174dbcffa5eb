// A plan as the text of a job file. The last step's values are the output's rows.
//
//   records ─► rows, perhaps sorted                  with no aggregates
//   records ─► groups ─► [top] ─► [sort]
//
// No step holds more than one group, so the shuffle's memory limit is the query's.

import type { InputFile } from '../../input/split.js'
import { type Expression, isAsWritten } from '../plan/expression.js'
import { logical } from '../plan/operators.js'
import { keepsTypes } from '../plan/output.js'
import type {
  Grouping,
  Order,
  OutputColumn,
  Period,
  Plan,
  RecordTime,
  SortKey,
  Unnest,
} from '../plan/plan.js'
import { rowTestsOf } from '../plan/row-tests.js'
import { isTimeName } from '../plan/times.js'
import type { ScanDefinition } from '../runtime/scan-step.js'
import { ExpressionCode, timeLiteral } from './expression.js'
import { definitionOf, emptyTotalOf, groupInputs, isKeyAndTotal } from './group-code.js'
import { indented, literal, method, quote, tuple } from './literals.js'
import { lookupLines } from './lookup-code.js'
import { Module } from './module.js'
import { outputCode } from './output-code.js'

/** A step's name, the function that makes it, and the lines between its braces. */
interface Step {
  readonly name: string
  readonly maker: string
  readonly lines: string[]
}

/** The job file of a plan. It depends on nothing else, so `--state` can reuse an earlier run. */
export function jobSource(plan: Plan): string {
  return new JobCode(plan).source()
}

/** A job that counts, as `SEEN:0` and so on, whether any record has one of each list of names. */
export function searchSource(
  plan: Pick<Plan, 'format' | 'times' | 'fileConditions'>,
  lists: readonly (readonly string[])[],
): string {
  const module = new Module()
  const tests = plan.fileConditions?.length ? [fileTests(plan, module)] : []
  const args = [plan.format.code(module), literal(lists), ...tests]
  return module.source(`export default ${module.kit('search')}(${args.join(', ')})`, plan.times)
}

/** A job that counts, as `KEY_SEEN`, whether any record's key for the lookup of this number is of one of some kinds. */
export function keySearchSource(plan: Plan, at: number, kinds: readonly string[]): string {
  const code = new JobCode({ ...plan, period: undefined, filters: [], lookups: plan.lookups.slice(0, at) })
  const args = [
    code.scanObject(),
    `(fields, record) => ${code.ofRecord.arrowBody(plan.lookups[at].on)}`,
    literal(kinds),
  ]
  return code.module.source(`export default ${code.module.kit('searchKeys')}(${args.join(', ')})`, plan.times)
}

/** How a plan's job reads its records, for use in this process. */
export function scanDefinitionOf(plan: Plan): ScanDefinition {
  const code = new JobCode(plan)
  return code.module.evaluate(code.scanObject(), plan.times) as ScanDefinition
}

/** Whether a plan's job skips a file. It runs the job's own code, so the two agree. */
export function fileFilterOf(plan: Plan): (file: InputFile) => boolean {
  const module = new Module()
  const code = `${module.kit('skipping')}(${fileTests(plan, module)})`
  return module.evaluate(code, plan.times) as (file: InputFile) => boolean
}

/** The columns of a group with no records. Its keys are absent, and so is a column that fails. */
export function emptyRowOf({ grouping, columns, times }: Plan): unknown[] {
  const totals = literal(grouping?.aggregates.map(emptyTotalOf))
  return columns.map(({ value }) => {
    if (value.node === 'key') return undefined
    const module = new Module()
    const code = `((totals) => (${new ExpressionCode(module, false).stored(value)}))(${totals})`
    try {
      return module.evaluate(code, times)
    } catch {
      return undefined
    }
  })
}

function fileTests({ fileConditions = [] }: Pick<Plan, 'fileConditions'>, module: Module): string {
  const code = new ExpressionCode(module, true)
  const tests = fileConditions.map(
    ({ of, condition }) => `{ of: ${literal(of)}, where: (fields, record) => ${code.arrowBody(condition)} }`,
  )
  return tuple(tests)
}

class JobCode {
  readonly module = new Module()
  readonly ofRecord = new ExpressionCode(this.module, true)
  private readonly ofGroup = new ExpressionCode(this.module, false)

  constructor(private readonly plan: Plan) {}

  source(): string {
    const { module } = this
    const { grouping, times } = this.plan
    const steps = grouping ? [this.groupStep(grouping), ...this.sortSteps()] : [this.listStep()]
    steps[steps.length - 1].lines.push(`output: ${this.output()},`)
    const definitions = steps.map(({ maker, lines }) => [`${maker}({`, ...indented(lines), '})'].join('\n'))
    if (steps.length === 1) return module.source(`export default ${definitions[0]}`, times)
    const chain = `export default ${module.imported('chain')}(${steps.map(({ name }) => name).join(', ')})`
    const declarations = steps.map(({ name }, at) => `const ${name} = ${definitions[at]}`)
    return module.source([...declarations, chain].join('\n\n'), times)
  }

  scanObject(): string {
    return ['{', ...indented(this.scan()), '}'].join('\n')
  }

  private scan(): string[] {
    const lookups = this.plan.lookups.flatMap((one) => lookupLines(one, this.ofRecord, this.module))
    const { format, fields, pathFields, addedFields, fileConditions, period, unnests, filters } = this.plan
    const where = filters.length > 0 && filters.reduce((all, next) => logical('&&', all, next, ''))
    return [
      `input: ${format.code(this.module)},`,
      ...(fields.length > 0 ? [`fields: ${literal(fields)},`] : []),
      ...(pathFields.length > 0 ? [`fromPath: ${literal(pathFields)},`] : []),
      ...(addedFields.length > 0 ? [`addedToRecord: ${literal(addedFields)},`] : []),
      ...(fileConditions?.length ? [`files: ${fileTests(this.plan, this.module)},`] : []),
      ...(format.isColumnar ? this.columnNeeds() : []),
      ...(this.plan.unseen ? [`unseen: ${literal(this.plan.unseen)},`] : []),
      ...(period ? [`period: ${this.period(period)},`] : []),
      ...(unnests.length > 0 ? ['unnest: [', ...indented(unnests.map((one) => this.unnest(one))), '],'] : []),
      ...(lookups.length > 0 ? ['lookups: [', ...indented(lookups), '],'] : []),
      ...(where ? [`where: (fields, record) => ${this.ofRecord.arrowBody(where)},`] : []),
    ]
  }

  private columnNeeds(): string[] {
    const tests = rowTestsOf(this.plan).map((test) => `${literal(test)},`)
    return [
      ...(this.plan.isWholeRead ? ['whole: true,'] : []),
      ...(tests.length > 0 ? ['needs: [', ...indented(tests), '],'] : []),
    ]
  }

  private period({ fromMs, toMs, time }: Period): string {
    return `{ from: ${timeLiteral(fromMs)}, to: ${timeLiteral(toMs)}, ${this.recordTime(time)} }`
  }

  private recordTime(time: RecordTime): string {
    return Array.isArray(time)
      ? `fields: ${literal(time)}`
      : `time: (fields, record) => ${this.ofRecord.time(time)}`
  }

  private unnest({ name, list }: Unnest): string {
    const source =
      list.node === 'split'
        ? `split: (fields, record) => ${this.ofRecord.field(list.field)}, at: ${quote(list.separator)}`
        : `list: (fields, record) => ${this.ofRecord.arrowBody(list)}`
    return `{ name: ${quote(name)}, ${source} },`
  }

  private listStep(): Step {
    const { module, ofRecord } = this
    const { columns, orders } = this.plan
    const [{ keys, limit } = { keys: [] } as Order] = orders
    const cell = ({ value }: OutputColumn) =>
      value.type === 'number' && value.node !== 'field'
        ? `${module.kit('number')}(${ofRecord.value(value)}, ${quote(value.name)})`
        : this.mayBeThousands(value)
          ? `${module.kit('ungrouped')}(${ofRecord.conversionArgs(value)})`
          : ofRecord.value(value)
    const row = tuple(columns.map(cell))
    const step = (name: string, body: string[], rest: string[]) => ({
      name,
      maker: module.kit('listing'),
      lines: [...this.scan(), ...method('map(fields, emit, record)', body), ...rest],
    })
    if (keys.length === 0)
      return step(
        'rows',
        [`emit(null, ${row})`],
        ['reducers: 0,', ...(limit === undefined ? [] : [`limit: ${limit},`])],
      )

    const rank = tuple(keys.map((key) => this.directed(this.rankOf(key.value, ofRecord), key)))
    if (limit === undefined) return step('sorted', [`emit(${rank}, ${row})`], [])
    // A record is bad if any of its columns is, whether or not it could be among the first.
    const cannotFail = columns.every(({ value }) => value.node === 'field')
    const body = [
      `const rank = ${rank}`,
      ...(cannotFail ? [] : [`const row = ${row}`]),
      `if (record.task.state.best.admits(rank)) emit(rank, ${cannotFail ? row : 'row'})`,
    ]
    return step('sorted', body, this.keepingFirst(limit, `, best: new ${module.kit('Best')}(${limit})`))
  }

  private groupStep(grouping: Grouping): Step {
    const lines = [
      ...this.scan(),
      ...(grouping.time ? [`recordTime: { ${this.recordTime(grouping.time)} },`] : []),
      ...groupInputs(this.plan, grouping, this.ofRecord, this.module),
      `aggregates: ${literal(grouping.aggregates.map(definitionOf))},`,
      ...(grouping.keys.length === 0 ? ['reducers: 1,'] : []),
      ...(isKeyAndTotal(this.plan) ? [] : this.finishing(grouping)),
    ]
    return { name: 'groups', maker: this.module.kit('grouping'), lines }
  }

  private finishing({ having, keys }: Grouping): string[] {
    const { module, ofGroup } = this
    const [first, second] = this.plan.orders
    const drop = keys.length === 0 && !first ? 'return emit(null, null)' : 'return'
    const guard = having ? [`if (!(${ofGroup.value(having)})) ${drop}`] : []
    const reduce = (...body: string[]) => method('reduce(group, totals, emit, task)', [...guard, ...body])
    if (!first) return reduce(`emit(null, ${this.groupRow()})`)

    // Ties are in the order of the groups. The key of a second sort travels behind that.
    const { per = 0 } = first
    const ranks = first.keys.map((key, at) =>
      at < per ? ofGroup.stored(key.value) : this.directed(this.rankOf(key.value, ofGroup), key),
    )
    const rank = tuple([
      ...ranks,
      'group',
      ...(second?.keys.map(({ value }) => this.rankOf(value, ofGroup)) ?? []),
    ])
    const emit = `emit(${rank}, ${this.groupRow()})`
    if (first.limit === undefined || per > 0) return reduce(emit)
    const setup = `setup: () => new ${module.kit('Best')}(${first.limit}),`
    const admits = `task.state.admits(${tuple(ranks)})`
    if (having || first.keys.some(({ value }) => value.node === 'key'))
      return [setup, ...reduce(`if (${admits}) ${emit}`)]
    return [setup, `keeps: (totals, task) => ${admits},`, ...reduce(emit)]
  }

  /** A rank comes back from the step before without its directions. */
  private sortSteps(): Step[] {
    const { orders } = this.plan
    const [first, second] = orders
    const from = (start: number, keys: readonly SortKey[]) =>
      keys.map((key, at) => this.directed(`rank[${start + at}]`, key))
    return orders.map(({ limit, per }, at) => {
      const tied = [...from(0, first.keys), `rank[${first.keys.length}]`]
      const later = from(first.keys.length + 1, second?.keys ?? [])
      const map = method('map([rank, row], emit)', [
        `emit(${tuple(at === 0 ? [...tied, ...later] : [...later, ...tied])}, row)`,
      ])
      const keeping =
        limit === undefined ? [] : per ? this.keepingFirstOfEach(limit, per) : this.keepingFirst(limit)
      const lines = [...map, ...keeping]
      return {
        name: at < orders.length - 1 ? 'top' : 'sorted',
        maker: this.module.imported('defineJob'),
        lines,
      }
    })
  }

  /** A single reducer sees the rows in order, and keeps the first. */
  private keepingFirst(limit: number, moreState = ''): string[] {
    const body = [
      'for (const row of rows) {',
      '  if (task.state.left-- <= 0) return',
      '  emit(rank, row)',
      '}',
    ]
    return [
      'reducers: 1,',
      `setup: () => ({ left: ${limit}${moreState} }),`,
      ...method('reduce(rank, rows, emit, task)', body),
    ]
  }

  /** The rows of each value of `--per` come together, so nothing is held. */
  private keepingFirstOfEach(limit: number, per: number): string[] {
    const body = `for (const row of rows) if (task.state.admits(rank.slice(0, ${per}))) emit(rank, row)`
    return [
      'reducers: 1,',
      `setup: () => new ${this.module.kit('FirstOfEach')}(${limit}),`,
      ...method('reduce(rank, rows, emit, task)', [body]),
    ]
  }

  private rankOf(value: Expression, code: ExpressionCode): string {
    const { module } = this
    if (value.type === 'string') return code.ordered(value)
    if (code === this.ofRecord && value.node === 'field' && isTimeName(value.name))
      return `${module.kit('rankedAsTime')}(${code.field(value)})`
    if (code === this.ofRecord || isAsWritten(value)) return `${module.kit('ranked')}(${code.ordered(value)})`
    return `${module.kit('ordered')}(${module.kit('finite')}(${code.stored(value)}), ${quote(value.name)})`
  }

  private directed(code: string, { isDescending }: SortKey): string {
    return isDescending ? `${this.module.imported('desc')}(${code})` : code
  }

  private groupRow(): string {
    const { module, ofGroup } = this
    const cell = ({ value, texts }: OutputColumn) => {
      const stored = this.mayBeThousands(value)
        ? `${module.kit('ungroupedTotal')}(${ofGroup.stored(value)})`
        : ofGroup.stored(value)
      if (texts) return `${module.kit('asWritten')}(${stored}, ${ofGroup.stored(texts)})`
      return `${module.kit(keepsTypes(this.plan.to) && !isAsWritten(value) ? 'jsonCell' : 'cell')}(${stored})`
    }
    return tuple(this.plan.columns.map(cell))
  }

  /** Whether it may be a table's cell, which Parquet will take for the number that it spells. */
  private mayBeThousands({ type }: Expression): boolean {
    const { to, format, lookups } = this.plan
    return to === 'parquet' && type === 'any' && (format.shape === 'table' || lookups.length > 0)
  }

  private output(): string {
    const { grouping, orders } = this.plan
    const hasOneRow = grouping?.keys.length === 0 && orders.length === 0
    const ifKept = (row: string) =>
      grouping?.having ? `(${this.ofGroup.value(grouping.having)}) ? ${row} : undefined` : row
    const ifNone = hasOneRow
      ? `((totals) => ${ifKept(this.groupRow())})(${literal(grouping.aggregates.map(emptyTotalOf))})`
      : undefined
    return outputCode(this.plan, this.module, ifNone)
  }
}
