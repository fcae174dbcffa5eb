// A pair as the engine's shuffle carries it. Both of its sides are bytes there, and it may stand for several copies.
//
//   with no comparator:   key = key               value = times:u8 value
//   with one:             key = sortable fields   value = times:u8 keyBytes:u32be key value

import { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { copyBytesKey } from '../bytes/keys.js'
import { writeInt } from '../bytes/writables.js'
import type { Cursor } from '../shuffle/record.js'
import { FieldFinder, writeSortable } from './key-fields.js'
import { partitionerFor } from './partitioners.js'
import type { RepeatTaker } from './repeats.js'
import type { StreamingSpec } from './spec.js'
import type { PairTaker } from './stage.js'
import { mapOutputTypes } from './stage-types.js'

/** A key on its way into the shuffle. */
export class RoutedKey extends ByteSpan {
  partition = 0
}

/** Turns the mapper's pairs into what the shuffle is to carry, and gives that to `emit`. */
export function packer(
  spec: StreamingSpec,
  emit: (key: RoutedKey, value: ByteSpan) => void,
): RepeatTaker['take'] {
  const { order, reducers } = spec
  const partitionOf = partitionerFor(spec, mapOutputTypes(spec).key)
  const finder = new FieldFinder(spec.keySeparator)
  const [fields, packed] = [new ByteWriter(), new ByteWriter()]
  const [routed, carried] = [new RoutedKey(), new ByteSpan()]
  return (key, value, times = 1) => {
    if (reducers > 1) routed.partition = partitionOf(key)
    packed.at = 0
    packed.byte(times)
    if (order.length === 0) {
      routed.over(key, key.start, key.end)
    } else {
      fields.at = 0
      finder.open(key)
      writeSortable(fields, finder, order)
      routed.over(fields, 0, fields.at)
      writeInt(packed, key.length)
      key.copyTo(packed)
    }
    value.copyTo(packed)
    emit(routed, carried.over(packed, 0, packed.at))
  }
}

const SLICE_BYTES = 128 << 10

/** Turns a cursor's records back into pairs, a slice at a time. */
export class Unpacker {
  groups = 0
  /** Every copy counts. */
  records = 0
  /** As the cursor holds them. */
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
    for (let givenBytes = 0; this.hasRecord && givenBytes < SLICE_BYTES; this.hasRecord = cursor.step()) {
      if (sortKey.at === 0 || !cursor.startsWith(sortKey)) this.startGroup(keyIsInValue)
      const timesAt = cursor.valueAt + 1 // after the tag that says it is bytes
      const times = cursor.bytes[timesAt]
      if (keyIsInValue) key.over(cursor, timesAt + 5, timesAt + 5 + cursor.view.getInt32(timesAt + 1))
      value.over(cursor, keyIsInValue ? key.end : timesAt + 1, cursor.end)
      for (let copy = 0; copy < times; copy++) next.take(key, value)
      this.records += times
      this.bytes += cursor.end - cursor.start
      givenBytes += times * (cursor.end - cursor.start)
    }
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
