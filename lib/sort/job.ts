// `riffle sort` as a job. The shuffle does the sorting; no line is decoded, and none costs an object.

import { ByteWriter } from '../bytes/byte-writer.js'
import type { Cursor } from '../shuffle/cursor.js'
import type { TaskAttempt } from '../task/attempt.js'
import type { Emitter } from '../task/emitter.js'
import { SHOWN_KEY_CHARS } from '../task/heavy-keys.js'
import type { BatchMapper } from '../task/mappers.js'
import { Reducer } from '../task/reducer.js'
import { BuiltStep } from '../task/step.js'
import type { LineOrder } from './line-order.js'
import { LinePairs } from './line-pairs.js'
import { type RawLines, rawLines, toRawLines } from './raw-lines.js'

/** More than a report shows of a key. */
const SAMPLE_BYTES = 4 * SHOWN_KEY_CHARS

/** Emits a pair for each line. */
export function lineMapper(order: LineOrder, emitter: Pick<Emitter, 'emit' | 'emitKeys'>): BatchMapper {
  const pairs = new LinePairs(order)
  return {
    map({ lines }: RawLines) {
      if (pairs.lineIsKey) return void emitter.emitKeys(lines)
      for (let index = 0; index < lines.count; index++) {
        lines.record(index, pairs.line)
        pairs.findKeys()
        emitter.emit(pairs.key, pairs.value)
      }
      return undefined
    },
  }
}

/** Emits each pair's line, or under `unique` each key's first. */
class LineReducer extends Reducer {
  private readonly repeated = new ByteWriter()
  private lastGroup = 0

  constructor(
    private readonly order: LineOrder,
    private readonly pairs: LinePairs,
    attempt: TaskAttempt,
    emitter: Emitter,
    cursor: Cursor,
  ) {
    const isVerbatim = pairs.lineIsKey && !order.unique
    super(attempt.shuffle, cursor, { ...attempt.callContext(emitter), isVerbatim })
  }

  /** A key's bytes mean nothing to a reader, so a heavy one is shown by one of its lines. */
  override get key(): string {
    const line = this.pairs.lineIsKey ? (super.key as Buffer | undefined) : this.repeated.written()
    return line?.toString('utf8', 0, SAMPLE_BYTES) ?? ''
  }

  protected override emitRecord(): void {
    const line = this.pairs.lineIn(this.cursor)
    const repeats = this.groups === this.lastGroup
    this.lastGroup = this.groups
    if (repeats) {
      this.repeated.at = 0
      this.repeated.copy(line, line.start, Math.min(line.end, line.start + SAMPLE_BYTES))
    }
    if (!repeats || !this.order.unique) this.options.emitter.emit(line)
  }
}

export function sortJob(order: LineOrder): BuiltStep {
  return new BuiltStep({
    inputs: [{ format: rawLines, bulkMap: (_attempt, emitter) => lineMapper(order, emitter) }],
    bulkReduce: (...given) => new LineReducer(order, new LinePairs(order), ...given),
    output: toRawLines,
    codecs: [],
  })
}
