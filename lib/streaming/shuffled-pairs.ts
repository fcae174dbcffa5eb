// A pair as the engine's shuffle carries it. Both of its sides are bytes there.
//
//   with no comparator:   key = key               value = value
//   with one:             key = sortable fields   value = keyBytes:u32be key value

import { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { copyBytesKey } from '../bytes/keys.js'
import { writeInt } from '../bytes/writables.js'
import type { Cursor } from '../shuffle/record.js'
import type { DataType } from './data-types.js'
import { FieldFinder, writeSortable } from './key-fields.js'
import { partitionerFor } from './partitioners.js'
import type { StreamingSpec } from './spec.js'
import type { PairTaker } from './stage.js'

/** A key on its way into the shuffle. */
export class RoutedKey extends ByteSpan {
  partition = 0
}

/** Turns pairs into what the shuffle is to carry, and gives that to `emit`. */
export function packer(
  spec: StreamingSpec,
  keyType: DataType,
  emit: (key: RoutedKey, value: ByteSpan) => void,
): PairTaker['take'] {
  const { order, reducers } = spec
  const partitionOf = partitionerFor(spec, keyType)
  const finder = new FieldFinder(spec.keySeparator)
  const [packed, routed, carried] = [new ByteWriter(), new RoutedKey(), new ByteSpan()]
  return (key, value) => {
    if (reducers > 1) routed.partition = partitionOf(key)
    if (order.length === 0) return emit(routed.over(key, key.start, key.end), value)
    packed.at = 0
    finder.open(key)
    writeSortable(packed, finder, order)
    const valueAt = packed.at
    writeInt(packed, key.length)
    key.copyTo(packed)
    value.copyTo(packed)
    emit(routed.over(packed, 0, valueAt), carried.over(packed, valueAt, packed.at))
  }
}

const SLICE_BYTES = 128 << 10

/** Turns a cursor's records back into pairs, a slice at a time. */
export class Unpacker {
  groups = 0
  records = 0
  bytes = 0
  private hasRecord: boolean
  private readonly sortKey = new ByteWriter()
  private readonly keyBytes = new ByteWriter()
  private readonly key = new ByteSpan()
  private readonly value = new ByteSpan()

  /** `prefixBytes` stand before each of the cursor's keys. */
  constructor(
    private readonly spec: StreamingSpec,
    private readonly cursor: Cursor,
    private readonly prefixBytes: number,
  ) {
    this.hasRecord = cursor.step()
  }

  get isDone(): boolean {
    return !this.hasRecord
  }

  /** Gives some pairs to `next`. */
  slice(next: PairTaker): void {
    const { cursor, sortKey, key, value } = this
    const keyIsInValue = this.spec.order.length > 0
    let bytes = 0
    for (; this.hasRecord && bytes < SLICE_BYTES; this.hasRecord = cursor.step()) {
      if (sortKey.at === 0 || !cursor.startsWith(sortKey)) this.startGroup(keyIsInValue)
      let valueAt = cursor.valueAt + 1 // after the tag that says it is bytes
      if (keyIsInValue) {
        const keyAt = valueAt + 4
        valueAt = keyAt + cursor.view.getInt32(valueAt)
        key.over(cursor, keyAt, valueAt)
      }
      next.take(key, value.over(cursor, valueAt, cursor.end))
      this.records++
      bytes += cursor.end - cursor.start
    }
    this.bytes += bytes
  }

  private startGroup(keyIsInValue: boolean): void {
    const { cursor, sortKey, keyBytes } = this
    this.groups++
    sortKey.at = keyBytes.at = 0
    sortKey.copy(cursor, cursor.keyAt, cursor.valueAt)
    if (keyIsInValue) return
    copyBytesKey(keyBytes, cursor, cursor.keyAt + this.prefixBytes, cursor.valueAt)
    this.key.over(keyBytes, 0, keyBytes.at)
  }
}
