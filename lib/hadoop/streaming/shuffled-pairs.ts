// A pair in the engine's shuffle. Its key and value are bytes, and it may stand for several copies.
//
//   with no comparator:   key = key               value = times:u8 value
//   with one:             key = sortable fields   value = times:u8 keyBytes:u32be key value

import { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { copyBytesKey, hasByteBelow } from '../../bytes/keys.js'
import { writeInt } from '../../bytes/writables.js'
import type { Cursor } from '../../shuffle/cursor.js'
import { type HeavyKeys, SHOWN_KEY_CHARS } from '../../task/heavy-keys.js'
import { FieldFinder, writeSortable } from './key-fields.js'
import { mapOutputTypes } from './pair-types.js'
import { partitionerFor } from './partitioners.js'
import type { StreamingSpec } from './spec.js'
import type { PairConsumer } from './stage.js'

/** A key on its way into the shuffle. */
export class RoutedKey extends ByteSpan {
  partition = 0
}

/** Takes a pair, how often it came, and its partition if that is already known. */
export type Pack = (key: ByteSpan, value: ByteSpan, times?: number, partition?: number) => void

/** Encodes the mapper's pairs for the shuffle, and passes them to `emit`. */
export function packer(spec: StreamingSpec, emit: (key: RoutedKey, value: ByteSpan) => void): Pack {
  const { order, reducers } = spec
  const partitionOf = partitionerFor(spec, mapOutputTypes(spec).key)
  const finder = new FieldFinder(spec.keySeparator)
  const [fields, packed] = [new ByteWriter(), new ByteWriter()]
  const [routed, packedValue] = [new RoutedKey(), new ByteSpan()]
  return (key, value, times = 1, partition = reducers > 1 ? partitionOf(key) : 0) => {
    routed.partition = partition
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
    emit(routed, packedValue.over(packed, 0, packed.at))
  }
}

const SLICE_BYTES = 128 << 10

/** Turns a cursor's records back into pairs, a slice at a time. */
export class Unpacker {
  groups = 0
  /** Counts every copy of a repeated pair. */
  records = 0
  /** The records' encoded size. */
  bytes = 0
  private hasRecord: boolean
  private groupStart = 0
  /** The current group's key, once it has enough values to be heavy. */
  private heavyKey?: string
  private readonly sortKey = new ByteWriter()
  private readonly keyBytes = new ByteWriter()
  private readonly key = new ByteSpan()
  private readonly value = new ByteSpan()

  /** `prefixBytes` is 4 if the cursor's keys start with their partition, and otherwise 0. */
  constructor(
    private readonly spec: StreamingSpec,
    private readonly cursor: Cursor,
    private readonly prefixBytes: number,
    private readonly heavyKeys?: HeavyKeys,
  ) {
    this.hasRecord = cursor.step()
  }

  get isDone(): boolean {
    return !this.hasRecord
  }

  /** The next pair's partition, or undefined if there is none. */
  get partition(): number | undefined {
    if (!this.hasRecord) return undefined
    return this.prefixBytes > 0 ? this.cursor.view.getInt32(this.cursor.keyAt) : 0
  }

  /** Gives some pairs to `next`, all of one partition. */
  feedSlice(next: PairConsumer): void {
    const { cursor, sortKey, key, value, partition, heavyKeys } = this
    const keyIsInValue = this.spec.order.length > 0
    for (
      let givenBytes = 0;
      this.hasRecord && this.partition === partition && givenBytes < SLICE_BYTES;
      this.hasRecord = cursor.step()
    ) {
      if (sortKey.at === 0 || !cursor.startsWith(sortKey)) this.startGroup(keyIsInValue)
      const timesAt = cursor.valueAt + 1 // after the tag that says it is bytes
      const times = cursor.bytes[timesAt]
      if (keyIsInValue) key.over(cursor, timesAt + 5, timesAt + 5 + cursor.view.getInt32(timesAt + 1))
      value.over(cursor, keyIsInValue ? key.end : timesAt + 1, cursor.end)
      if (next.takeCopies) next.takeCopies(key, value, times)
      else for (let copy = 0; copy < times; copy++) next.take(key, value)
      this.records += times
      if (heavyKeys && this.records - this.groupStart > heavyKeys.threshold) this.heavyKey ??= this.keyText()
      this.bytes += cursor.end - cursor.start
      givenBytes += times * (cursor.end - cursor.start)
    }
    if (!this.hasRecord) this.endGroup()
  }

  private keyText(): string {
    const printed = new ByteWriter()
    mapOutputTypes(this.spec).key.printed(printed, this.key)
    return printed.written().toString('utf8', 0, 4 * SHOWN_KEY_CHARS)
  }

  private endGroup(): void {
    if (this.heavyKey !== undefined) this.heavyKeys?.add(this.heavyKey, this.records - this.groupStart)
    this.heavyKey = undefined
    this.groupStart = this.records
  }

  private startGroup(keyIsInValue: boolean): void {
    const { cursor, sortKey, keyBytes } = this
    this.endGroup()
    this.groups++
    sortKey.at = keyBytes.at = 0
    sortKey.copy(cursor, cursor.keyAt, cursor.valueAt)
    if (keyIsInValue) return
    // Between its tag and its end, an encoded key has its original bytes, unless some were escaped.
    const key = this.key.over(sortKey, this.prefixBytes + 1, sortKey.at - 1)
    if (!hasByteBelow(sortKey, key.start, key.end, 2)) return
    copyBytesKey(keyBytes, sortKey, this.prefixBytes, sortKey.at)
    key.over(keyBytes, 0, keyBytes.at)
  }
}
