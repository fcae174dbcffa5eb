// Rules out a row group by the least and greatest values of its columns.
// Invariant: a group is ruled out only if no record in it could pass, as a query reads its values. So text is never
// judged by the number or the time that it may spell, and bounds whose order is in doubt are not used.

import type { Relation, RowTest } from '../columns/row-tests.js'
import { DAY_MS, type Zone } from '../time/calendar.js'
import { epochMs } from '../time/reader.js'
import type { Chunk, Footer, RowGroup } from './footer.js'
import type { Leaf } from './schema.js'
import { leafNamed, matchesOf } from './selection.js'
import { DOUBLE, FLOAT, INT32, INT64, INT96 } from './types.js'
import { Values } from './values.js'

const STATISTICS = { signedMax: 1, signedMin: 2, nulls: 3, max: 5, min: 6 }
/** The days of the years 0 to 9999, whose text a query reads as a date and which sorts as they do. */
const [FIRST_DAY, LAST_DAY] = [-719_528, 2_932_896]
/** The years 2001 to 2286 as a count since 1970 in each unit. No such number is read as a date's digits. */
const USUAL_COUNTS = [1e9, 1e12, 1e15, 1e18].map((least) => [least, 10 * least])

type Numeric = number | bigint
type Span<T> = readonly [least: T, greatest: T]

/** Whether the statistics of before 2017, which were always signed, are in a leaf's own order. */
const isSigned = ({ physical, type }: Leaf) =>
  [INT32, INT64, FLOAT, DOUBLE].includes(physical) && !type.annotation?.isUnsigned

/** As values of the leaf. Those of text may have been cut, and still enclose the rest. */
function boundsOf({ leaf, statistics }: Chunk, isOrdered: boolean): Span<Values> | undefined {
  const pair = (...ids: number[]) => ids.flatMap((id) => statistics?.binary(id) ?? [])
  const ordered = isOrdered || isSigned(leaf) ? pair(STATISTICS.min, STATISTICS.max) : []
  const found =
    ordered.length < 2 && isSigned(leaf) ? pair(STATISTICS.signedMin, STATISTICS.signedMax) : ordered
  const isWhole = ({ length }: Buffer) => length === leaf.width || leaf.type.kind === 'text'
  if (
    found.length < 2 ||
    leaf.physical === INT96 ||
    !found.every((bytes) => bytes.length > 0 && isWhole(bytes))
  )
    return undefined
  return [new Values(found[0], 1, found[0].length), new Values(found[1], 1, found[1].length)]
}

function numbersOf({ type }: Leaf, bounds: Span<Values>): Span<Numeric> | undefined {
  if (type.kind !== 'integer' && type.kind !== 'float' && type.kind !== 'decimal') return undefined
  const [least, greatest] = bounds.map((bound) => type.read(bound, 0) as Numeric | string)
  return typeof least === 'string' ? [Number(least), Number(greatest)] : [least, greatest as Numeric]
}

function daysOf({ type }: Leaf, bounds: Span<Values>): Span<number> | undefined {
  if (type.kind !== 'date') return undefined
  const [least, greatest] = bounds.map(({ view }) => view.getInt32(0, true))
  return least >= FIRST_DAY && greatest <= LAST_DAY ? [least, greatest] : undefined
}

function timesOf(leaf: Leaf, bounds: Span<Values>, instantOf: Zone): Span<number> | undefined {
  const { moment, isZoned } = leaf.type
  if (moment) {
    const [least, greatest] = bounds.map((bound) => moment(bound, 0).ms)
    // Where clocks change, a later local time can be an earlier instant.
    const margin = isZoned ? DAY_MS : 0
    return [least - margin, greatest + margin + (moment(bounds[1], 0).isDate ? 0 : 1)]
  }
  const days = daysOf(leaf, bounds)
  if (days) return [instantOf(days[0] * DAY_MS), instantOf(days[1] * DAY_MS)]
  const [least, greatest] = numbersOf(leaf, bounds)?.map(Number) ?? []
  const haveOneUnit = USUAL_COUNTS.some(([from, to]) => least >= from && greatest < to)
  return haveOneUnit && leaf.type.kind === 'integer' ? [epochMs(least), epochMs(greatest)] : undefined
}

function textsOf(leaf: Leaf, bounds: Span<Values>): Span<Buffer> | undefined {
  const { kind, read } = leaf.type
  if (kind === 'text') return [bounds[0].bytes, bounds[1].bytes]
  const [least, greatest] = bounds.map(
    (bound) => daysOf(leaf, bounds) && Buffer.from(read(bound, 0) as string),
  )
  return least && greatest && [least, greatest]
}

/** Bounds that are NaN, or the wrong way round, say nothing. A NaN among the values is absent, and passes no test. */
function mayRelate(span: Span<Numeric> | undefined, relation: Relation, other: Numeric): boolean {
  if (!span || !(span[0] <= span[1])) return true
  const [least, greatest] = span
  if (relation === '<') return least < other
  if (relation === '>') return greatest > other
  return (relation === '>=' || least <= other) && (relation === '<=' || greatest >= other)
}

function mayHaveText(span: Span<Buffer> | undefined, text: string, isPrefix: boolean): boolean {
  if (!span || span[0].compare(span[1]) > 0 || !text.isWellFormed()) return true
  const bytes = Buffer.from(text)
  const [least, greatest] = span
  // A writer may have cut the greatest without raising it, so only as much is compared as it has.
  const isAbove = bytes.subarray(0, greatest.length).compare(greatest) > 0
  return !isAbove && (isPrefix ? least.subarray(0, bytes.length) : least).compare(bytes) <= 0
}

class GroupStatistics {
  private readonly chunks = new Map<string, Chunk | undefined>()

  constructor(
    private readonly footer: Footer,
    private readonly group: RowGroup,
    private readonly instantOf: Zone,
  ) {}

  readonly mayPass = (test: RowTest): boolean => {
    if ('all' in test) return test.all.every(this.mayPass)
    if ('any' in test) return test.any.some(this.mayPass)
    if ('firstOf' in test) return this.mayBeDuring(test)
    const chunk = this.chunkOf(test.field)
    if (!chunk) return true
    if (chunk.statistics?.integer(STATISTICS.nulls) === chunk.entries) return false
    const { leaf } = chunk
    const bounds = boundsOf(chunk, this.footer.isOrdered[leaf.index])
    if (!bounds) return true
    if ('text' in test) return mayHaveText(textsOf(leaf, bounds), test.text, test.is === 'startsWith')
    if ('time' in test) return mayRelate(timesOf(leaf, bounds, this.instantOf), test.is, test.time)
    const numbers = numbersOf(leaf, bounds)
    if (leaf.type.kind !== 'decimal') return mayRelate(numbers, test.is, test.number)
    // The bounds of a decimal were rounded, so a tie settles nothing.
    return [test.is, '==' as const].some((relation) => mayRelate(numbers, relation, Number(test.number)))
  }

  /** A record with no time in the first field may have one in the next, or else is counted as having none. */
  private mayBeDuring({ firstOf, from, to }: Extract<RowTest, { firstOf: unknown }>): boolean {
    const field = firstOf.find((name) => matchesOf(this.footer.schema, name).length > 0)
    if (field === undefined || this.chunkOf(field)?.statistics?.integer(STATISTICS.nulls) !== 0) return true
    return this.mayPass({ field, is: '>=', time: from }) && this.mayPass({ field, is: '<', time: to })
  }

  private chunkOf(field: string): Chunk | undefined {
    if (!this.chunks.has(field)) {
      const leaf = leafNamed(this.footer.schema, field)
      this.chunks.set(field, leaf && this.group.chunksOf([leaf])[0])
    }
    return this.chunks.get(field)
  }
}

/** `instantOf` places a date in the query's zone. */
export function groupsPassing(footer: Footer, tests: readonly RowTest[], instantOf: Zone): RowGroup[] {
  return footer.groups.filter((group) => tests.every(new GroupStatistics(footer, group, instantOf).mayPass))
}
