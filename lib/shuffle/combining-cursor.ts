import { ByteWriter } from '../bytes/byte-writer.js'
import { readValue, writeValue } from '../bytes/values.js'
import { type Combiner, mergeStates } from './combiner.js'
import { Cursor, RecordWriter } from './record.js'
import type { RunContext } from './run.js'

/** Folds the neighbouring records of each key into one, whose value is the combiner's state. */
export class CombiningCursor extends Cursor {
  private readonly record = new RecordWriter()
  private readonly key = new ByteWriter()
  private inputHasRecord?: boolean
  private merges = 0
  private groups = 0

  constructor(
    private readonly context: RunContext,
    private readonly input: Cursor,
    private readonly combiner: Combiner,
  ) {
    super()
  }

  step(): boolean {
    const { input, key, record } = this
    this.inputHasRecord ??= input.step()
    if (!this.inputHasRecord) return this.ended()

    key.at = 0
    key.copy(input, input.keyAt, input.valueAt)
    record.clear()
    record.copy(input, input.start, input.end)
    this.showRecord()
    if (this.stepWithinKey()) this.fold()
    return true
  }

  private fold(): void {
    const { input, key, record } = this
    let state = readValue(this, this.valueAt, this.end)
    do {
      state = mergeStates(this.combiner, state, readValue(input, input.valueAt, input.end))
      this.merges++
    } while (this.stepWithinKey())
    this.groups++

    record.begin()
    record.copy(key, 0, key.at)
    const valueAt = record.at
    writeValue(record, state)
    record.finish(valueAt)
    this.showRecord()
  }

  private stepWithinKey(): boolean {
    this.inputHasRecord = this.input.step()
    return this.inputHasRecord && this.input.startsWith(this.key)
  }

  private showRecord(): void {
    this.bytes = this.record.bytes
    this.view = this.record.view
    this.moveTo(0)
  }

  private ended(): false {
    this.context.metrics.count('COMBINE_INPUT_RECORDS', this.merges + this.groups)
    this.context.metrics.count('COMBINE_OUTPUT_RECORDS', this.groups)
    this.merges = 0
    this.groups = 0
    return false
  }
}
