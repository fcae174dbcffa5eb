// Pairs that were emitted but cannot be passed on yet, because a reader is slow or their record may be skipped.
//
//   record = (00 | 01 outputName) key | value

import { EncodedKey, type Key, KeyReader, writeKey } from '../bytes/keys.js'
import { readValue, writeValue } from '../bytes/values.js'
import { STRING_KEY } from '../kernel/constants.js'
import { RecordQueue } from '../shuffle/record-queue.js'

/** A FIFO of pairs that overflows to scratch. The getters describe the current pair until the next `step`. */
export class PairQueue extends RecordQueue {
  /** The named output that the current pair is for, if any. */
  output: string | undefined = undefined
  private keyAt = 0
  private readonly keys = new KeyReader()

  /** Takes a snapshot of the pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown, output?: string): void {
    const { tail } = this
    tail.begin()
    tail.byte(output === undefined ? 0 : 1)
    if (output !== undefined) writeKey(tail, output)
    writeKey(tail, key)
    const valueAt = tail.at
    writeValue(tail, value)
    tail.finish(valueAt)
    this.added()
  }

  /** Moves to the next pair. False while none is waiting. */
  step(): boolean {
    const { cursor, keys } = this
    if (!cursor.step()) return false
    const isNamed = cursor.bytes[cursor.keyAt] === 1
    this.output = isNamed ? String(keys.read(cursor.bytes, cursor.keyAt + 1)) : undefined
    this.keyAt = isNamed ? keys.end : cursor.keyAt + 1
    return true
  }

  get key(): Key {
    return this.keys.read(this.cursor.bytes, this.keyAt)
  }

  /** The key in a form that can be emitted again. Decoding anything but a string would lose its `desc` marks. */
  get emittableKey(): Key | EncodedKey {
    const { bytes, valueAt } = this.cursor
    return bytes[this.keyAt] === STRING_KEY ? this.key : new EncodedKey(bytes.subarray(this.keyAt, valueAt))
  }

  get value(): unknown {
    const { cursor } = this
    return readValue(cursor, cursor.valueAt, cursor.end)
  }
}
