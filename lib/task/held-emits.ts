// Under --skip-bad, a record's pairs wait until `map` has returned, so that one which throws adds nothing.
//
//   held record = outputName(null for the task's own) key | value

import { ByteWriter } from '../bytes/byte-writer.js'
import { EncodedKey, KeyReader, writeKey } from '../bytes/keys.js'
import { readValue, writeValue } from '../bytes/values.js'
import { STRING_KEY } from '../kernel/constants.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import { RecordQueue } from '../shuffle/record-queue.js'
import { isPromise } from './context.js'
import type { Emit, Mapping } from './definition.js'

const MEMORY_BYTES = 1 << 20

type MapFunction = NonNullable<Mapping['map']>

/** Holds what one call to `map` emits, to any output. */
export class HeldEmits {
  private readonly queue: RecordQueue
  private readonly targets = new Map<string | null, Emit>()
  private readonly keys = new KeyReader()
  private readonly trial = new ByteWriter()
  private holding = false

  constructor(private readonly context: ShuffleContext) {
    this.queue = new RecordQueue(context.store, MEMORY_BYTES)
  }

  /** An `emit` that stands in front of `target`. */
  inFrontOf(target: Emit, name: string | null): Emit {
    this.targets.set(name, target)
    return (key, value) => (this.holding ? this.hold(name, key, value) : target(key, value))
  }

  /** A `map` that hands its failures to `skip`, and passes its pairs on only if it had none. */
  guard(map: MapFunction, skip: (error: unknown) => void): MapFunction {
    const failed = (error: unknown) => {
      this.holding = false
      this.queue.clear()
      if (this.context.store.scratch.failure) throw error
      skip(error)
    }
    return (record, emit, task) => {
      this.holding = true
      let result: unknown
      try {
        result = map(record, emit, task)
      } catch (error) {
        return failed(error)
      }
      return isPromise(result) ? result.then(() => this.release(), failed) : this.release()
    }
  }

  private hold(name: string | null, key: unknown, value: unknown): void {
    if (name === null) {
      // Whatever the collector would refuse must be refused now, while the record can still be skipped.
      this.trial.at = 0
      this.context.layout.write(this.trial, key, value)
      this.context.combiner?.start(value)
    }
    const { tail } = this.queue
    tail.begin()
    writeKey(tail, name)
    writeKey(tail, key)
    const valueAt = tail.at
    writeValue(tail, value)
    tail.finish(valueAt)
    this.queue.added()
  }

  private release(): void {
    const { keys } = this
    const { cursor } = this.queue
    this.holding = false
    while (cursor.step()) {
      const target = this.targets.get(keys.read(cursor.bytes, cursor.keyAt) as string | null)
      const key =
        cursor.bytes[keys.end] === STRING_KEY
          ? keys.read(cursor.bytes, keys.end)
          : new EncodedKey(cursor.bytes.subarray(keys.end, cursor.valueAt))
      target?.(key, readValue(cursor, cursor.valueAt, cursor.end))
    }
  }
}
