// `riffle sort` as a job. The shuffle does the sorting; no line is decoded, and none costs an object.

import { ByteWriter } from '../bytes/byte-writer.js'
import type { Cursor } from '../shuffle/record.js'
import type { Attempt } from '../task/attempt.js'
import type { Emit } from '../task/definition.js'
import type { BatchMapper } from '../task/mappers.js'
import { Reducer } from '../task/reducer.js'
import { BuiltStep } from '../task/step.js'
import { LinePairs } from './line-pairs.js'
import type { Ordering } from './ordering.js'
import { type LineEnds, rawLines, toRawLines } from './raw-lines.js'

/** More than a report shows of a key. */
const SAMPLE_BYTES = 160

/** Emits a pair for each line. */
export function lineMapper(ordering: Ordering, emit: Emit): BatchMapper {
  const pairs = new LinePairs(ordering)
  return {
    map(ends: LineEnds) {
      const { block } = ends
      for (let index = 0, start = 0; index < ends.length; start = ends[index++] + 1) {
        pairs.line.over(block, start, ends[index])
        pairs.findKeys()
        emit(pairs.key, pairs.value)
      }
      return undefined
    },
    end: () => undefined,
    destroy() {},
  }
}

/** Emits each pair's line, or under `unique` each key's first. */
class LineReducer extends Reducer {
  private readonly pairs: LinePairs
  private readonly repeated = new ByteWriter()
  private lastGroup = 0

  constructor(
    private readonly ordering: Ordering,
    { shuffle, task, environment }: Attempt,
    private readonly emit: Emit,
    cursor: Cursor,
  ) {
    super(shuffle, cursor, { emit, task, vitals: environment.vitals, emitEncoded: () => this.take(cursor) })
    this.pairs = new LinePairs(ordering)
  }

  /** A key's bytes mean nothing to a reader, so a heavy one is shown by one of its lines. */
  override get key(): string {
    return this.repeated.written().toString()
  }

  private take(cursor: Cursor): true {
    const line = this.pairs.lineIn(cursor)
    const repeats = this.groups === this.lastGroup
    this.lastGroup = this.groups
    if (repeats) {
      this.repeated.at = 0
      this.repeated.copy(line, line.start, Math.min(line.end, line.start + SAMPLE_BYTES))
    }
    if (!repeats || !this.ordering.unique) this.emit(line)
    return true
  }
}

/** The job that sorts lines. */
export function sortJob(ordering: Ordering): BuiltStep {
  return new BuiltStep({
    inputs: [{ format: rawLines, bulkMap: (_attempt, emit) => lineMapper(ordering, emit) }],
    bulkReduce: (attempt, emit, cursor) => new LineReducer(ordering, attempt, emit, cursor),
    output: toRawLines,
    codecs: [],
  })
}
