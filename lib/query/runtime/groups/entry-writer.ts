// Writes the entries of each record: first its group's key, and then what it adds to each aggregate.

import { EncodedKey, startSpelledKey, writeKey, writeTimeKey } from '../../../bytes/keys.js'
import {
  ARRAY_KEY,
  COUNT_SLOT,
  FLOAT_VALUE,
  FLOAT_VALUE_BYTES,
  KEY_END,
  PADDED_FORM,
  PLAIN_FORM,
  SKETCH_SLOT,
  STRING_KEY,
  SUM_FOLD,
  UNKNOWN_FORM,
  VALUE_SLOT,
} from '../../../kernel/constants.js'
import { keyStart, RecordWriter } from '../../../shuffle/record.js'
import type { Emitter } from '../../../task/emitter.js'
import type { Field } from '../field.js'
import { codeOf, type SketchState } from './entry.js'
import { type Pick, Picks } from './picks.js'

/** Enough to repay a call to the kernel, and few enough to stay in the first-level cache. */
const FLUSH_BYTES = 12 << 10

export class EntryWriter {
  protected readonly out = new RecordWriter(2 * FLUSH_BYTES)
  /** Where the current record's first entry starts, where its key does, and how many entries came before it. */
  private firstAt = 0
  private emptyAt = 0
  private earlierEntries = 0
  /** Known once the key is whole. */
  private keyBytes = 0
  private readonly sketches: [EncodedKey, SketchState][] = []
  /** What the current record offers to `first` and `last`. */
  protected readonly offered: [aggregate: number, Pick][] = []
  private readonly picks: Picks

  /** `isTuple` says that a key has several parts. */
  constructor(
    protected readonly emitter: Emitter,
    private readonly isTuple: boolean,
  ) {
    this.picks = new Picks(emitter, codeOf(SKETCH_SLOT, SUM_FOLD))
    this.startRecord()
  }

  /** Adds a part to the key. */
  by(key: unknown): void {
    writeKey(this.out, key)
  }

  byTime(ms: number | undefined): void {
    if (ms === undefined) writeKey(this.out, null)
    else writeTimeKey(this.out, ms)
  }

  byField(field: Field): void {
    const form = field.form()
    if (form === PLAIN_FORM) this.writeText(field)
    else this.writeSpelled(field, form)
  }

  /** Ends a record. If it has a key, its group exists, even if it has nothing to add. */
  keep(): void {
    if (this.out.at === this.emptyAt) return
    if (this.keyBytes === 0) this.add(0, codeOf(COUNT_SLOT, SUM_FOLD), 0)
    if (this.sketches.length > 0) for (const pair of this.sketches.splice(0)) this.emitter.emit(...pair)
    if (this.offered.length > 0) this.keepOffered()
    if (this.out.finishedAt >= FLUSH_BYTES) this.flush()
    else this.startRecord()
  }

  drop(): void {
    this.out.finishedAt = this.firstAt
    this.out.records = this.earlierEntries
    this.sketches.length = 0
    this.offered.length = 0
    this.startRecord()
  }

  endBatch(): void {
    this.flush()
    this.picks.flush()
  }

  protected add(aggregate: number, code: number, amount: number): void {
    const { out } = this
    this.startEntry()
    out.reserve(2 + FLOAT_VALUE_BYTES)
    const { view, at } = out
    view.setInt32(at, aggregate | (code << 8) | (FLOAT_VALUE << 16), true)
    view.setFloat64(at + 3, amount, true)
    out.at = at + 2 + FLOAT_VALUE_BYTES
    out.finish(at + 2)
  }

  /** Write the value as a part of the key, and then call `endValue`. */
  protected startValue(aggregate: number): void {
    const { out } = this
    this.startEntry()
    out.reserve(2)
    out.view.setUint16(out.at, aggregate | (codeOf(VALUE_SLOT, 0) << 8), true)
    out.at += 2
  }

  protected endValue(fold: number, amount: number): void {
    const { out } = this
    out.reserve(1 + FLOAT_VALUE_BYTES)
    const { view, at } = out
    view.setUint16(at, fold | (FLOAT_VALUE << 8), true)
    view.setFloat64(at + 2, amount, true)
    out.at = at + 1 + FLOAT_VALUE_BYTES
    out.finish(at + 1)
  }

  /** A sketch is no number, so it is emitted as an ordinary pair. */
  protected addSketch(aggregate: number, state: SketchState): void {
    const { out } = this
    this.add(aggregate, codeOf(COUNT_SLOT, SUM_FOLD), 1)
    const keyAt = keyStart(out.view, this.firstAt)
    const ending = Buffer.of(aggregate, codeOf(SKETCH_SLOT, SUM_FOLD))
    this.sketches.push([
      new EncodedKey(Buffer.concat([out.bytes.subarray(keyAt, keyAt + this.keyBytes), ending])),
      state,
    ])
  }

  /** Only for text that needs no escapes. */
  protected writeText({ column, cursor: { row } }: Field): void {
    const { out } = this
    const start = column.start(row)
    const length = column.length(row)
    out.reserve(length + 2)
    const { view, at } = out
    const source = column.view
    view.setUint8(at, STRING_KEY)
    for (let done = 0; done < length; done += 8) {
      view.setInt32(at + done + 1, source.getInt32(start + done, true), true)
      view.setInt32(at + done + 5, source.getInt32(start + done + 4, true), true)
    }
    view.setUint8(at + length + 1, KEY_END)
    out.at = at + length + 2
  }

  private keepOffered(): void {
    const { bytes, view } = this.out
    const keyAt = keyStart(view, this.firstAt)
    this.picks.add(bytes.toString('latin1', keyAt, keyAt + this.keyBytes), this.offered)
    this.offered.length = 0
  }

  private flush(): void {
    const block = this.out.asBlock()
    if (block) this.emitter.emitRecords(block, this.out.records)
    this.out.clear()
    this.startRecord()
  }

  private writeSpelled(field: Field, form: number): void {
    const { out } = this
    if (form === UNKNOWN_FORM) {
      writeKey(out, field.ordered())
    } else if (field.isBareNumber(form)) {
      writeKey(out, field.number())
    } else {
      const isTime = form < PADDED_FORM
      startSpelledKey(out, (isTime ? field.time() : field.number()) as number, isTime)
      this.writeText(field)
    }
  }

  private startRecord(): void {
    const { out } = this
    this.firstAt = out.finishedAt
    this.earlierEntries = out.records
    this.keyBytes = 0
    out.begin()
    if (this.isTuple) out.byte(ARRAY_KEY)
    this.emptyAt = out.at
  }

  /** The first entry has the key in place, and the others copy it. */
  private startEntry(): void {
    const { out, firstAt } = this
    if (this.keyBytes === 0) {
      if (this.isTuple) out.byte(KEY_END)
      this.keyBytes = out.at - this.emptyAt + Number(this.isTuple)
      return
    }
    out.begin()
    const keyAt = keyStart(out.view, firstAt)
    out.copy(out, keyAt, keyAt + this.keyBytes)
  }
}
