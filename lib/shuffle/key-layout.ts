// A sort key is `partition? key valueOrder?`, so partitioning and secondary sort need no comparator.

import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { ByteWriter } from '../bytes/byte-writer.js'
import { bytesKeyEnd, type Key, KeyReader, plainKey, writeKey } from '../bytes/keys.js'
import type { Memory } from '../kernel/block.js'
import { STRING_KEY } from '../kernel/constants.js'
import { keyLength, keyStart } from './record.js'

const PARTITION_BYTES = 4

/** The `valueOrder` of values that are sorted by themselves. */
export const byItself = (value: unknown) => value

/** What a job adds to its keys. */
interface KeyLayoutOptions {
  partition?: (key: Key, reducers: number) => number
  reducers?: number
  valueOrder?: (value: unknown) => unknown
}

/** Writes and reads the parts of a job's sort keys. */
export class KeyLayout {
  /** How many bytes come before the key. */
  readonly prefixBytes: number
  private readonly partition: KeyLayoutOptions['partition']
  private readonly valueOrder: KeyLayoutOptions['valueOrder']
  private readonly reducers: number
  private readonly reader = new KeyReader()

  constructor({ partition, reducers = 1, valueOrder }: KeyLayoutOptions = {}) {
    this.partition = partition
    this.valueOrder = valueOrder
    this.reducers = reducers
    this.prefixBytes = partition ? PARTITION_BYTES : 0
  }

  /** Whether a sort key is the key and nothing more. */
  get isBare(): boolean {
    return !this.partition && !this.valueOrder
  }

  /** Whether a sort key is the key and then the value. */
  get endsInValue(): boolean {
    return !this.partition && this.valueOrder === byItself
  }

  write(out: ByteWriter, key: unknown, value: unknown): void {
    if (this.partition) this.writePartition(out, this.partition(plainKey(key), this.reducers))
    writeKey(out, key)
    if (this.valueOrder) writeKey(out, this.valueOrder(value))
  }

  /** The key in the sort key that starts at `at`. */
  keyIn(bytes: Buffer, at: number): Key {
    return this.reader.read(bytes, at + this.prefixBytes)
  }

  /** For the record at `at`: where the part of its sort key that its whole group shares ends. */
  groupEnd(records: Memory, at: number): number {
    const { bytes, view } = records
    if (!this.valueOrder) return keyStart(view, at) + keyLength(view, at)
    const keyAt = keyStart(view, at) + this.prefixBytes
    if (bytes[keyAt] === STRING_KEY) return bytesKeyEnd(records, keyAt)
    this.reader.read(bytes, keyAt)
    return this.reader.end
  }

  private writePartition(out: ByteWriter, partition: number): void {
    if (!Number.isInteger(partition) || partition < 0 || partition >= this.reducers) {
      throw new RiffleError(
        `partition returned ${describe(partition)}. It must return a whole number from 0 to ${this.reducers - 1}.`,
      )
    }
    out.reserve(PARTITION_BYTES)
    out.view.setUint32(out.at, partition)
    out.at += PARTITION_BYTES
  }
}

/** The bytes with which every sort key of a partition begins. */
export function partitionPrefix(partition: number): Buffer {
  const prefix = Buffer.alloc(PARTITION_BYTES)
  prefix.writeUInt32BE(partition)
  return prefix
}
