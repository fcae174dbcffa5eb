// Under --skip-bad, a record's pairs wait until `map` has returned, so that one which throws adds nothing.
// Each call has an `emit` of its own, because the callbacks of an earlier call may emit while this one waits.
//
//   held record = outputName(null for the task's own) key | value        or, if it is printed:  null | its bytes

import { AsyncLocalStorage } from 'node:async_hooks'
import { RiffleError } from '../base/errors.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { EncodedKey, KeyReader, writeKey } from '../bytes/keys.js'
import { readValue, writeValue } from '../bytes/values.js'
import { STRING_KEY } from '../kernel/constants.js'
import { type PartWriter, Printed } from '../output/part-writer.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import { RecordQueue } from '../shuffle/record-queue.js'
import { isPromise } from './context.js'
import type { Emit, Mapping } from './definition.js'
import { headlineOf } from './job-error.js'

const MEMORY_BYTES = 1 << 20

type MapFunction = NonNullable<Mapping['map']>

/** One call to `map`. It is `unguarded` once it has had to let a pair through before its end. */
interface Call {
  state: 'running' | 'waiting' | 'unguarded' | 'succeeded' | 'failed'
}

/** A named output's `emit` is not made for one call, so it must be told which is calling. */
const calling = new AsyncLocalStorage<Call>()

/** Holds what one call to `map` emits, to any output. */
export class HeldEmits {
  private readonly queue: RecordQueue
  private readonly targets = new Map<string | null, Emit>()
  private readonly keys = new KeyReader()
  private readonly trial = new ByteWriter()
  private current: Call = { state: 'succeeded' }

  /** `part` is where the pairs of a map-only task go, if that is the job's own format. */
  constructor(
    private readonly context: ShuffleContext,
    private readonly part?: PartWriter,
  ) {
    this.queue = new RecordQueue(context.store, MEMORY_BYTES)
  }

  /** An `emit` that stands in front of a named output's. */
  inFrontOf(target: Emit, name: string): Emit {
    this.targets.set(name, target)
    return (key, value) => {
      const isCurrent = this.current.state === 'running' || calling.getStore() === this.current
      if (isCurrent && this.isHolding) this.hold(name, key, value)
      else target(key, value)
    }
  }

  /** A `map` that hands its failures to `skip`, and passes its pairs on only if it had none. */
  guard(map: MapFunction, skip: (error: unknown) => void, hasNamedOutputs: boolean): MapFunction {
    const guarded: MapFunction = (record, target, task) => {
      const call: Call = { state: 'running' }
      this.current = call
      this.targets.set(null, target)
      const emit: Emit = (key, value) => {
        if (this.current.state === 'running' || call.state === 'waiting') this.hold(null, key, value)
        else if (call.state !== 'failed') target(key, value)
      }
      let result: unknown
      try {
        result = hasNamedOutputs ? calling.run(call, map, record, emit, task) : map(record, emit, task)
      } catch (error) {
        return this.fail(error, skip)
      }
      if (!isPromise(result)) return this.succeed(result)
      if (call.state === 'running') call.state = 'waiting'
      return result.then(
        (value) => this.succeed(value),
        (error) => this.fail(error, skip),
      )
    }
    return Object.defineProperty(guarded, 'length', { value: map.length })
  }

  private get isHolding(): boolean {
    return this.current.state === 'running' || this.current.state === 'waiting'
  }

  private succeed(result: unknown): unknown {
    this.current.state = 'succeeded'
    this.release()
    return result
  }

  private fail(error: unknown, skip: (error: unknown) => void): void {
    const wasUnguarded = this.current.state === 'unguarded'
    this.current.state = 'failed'
    this.queue.clear()
    if (this.context.store.scratch.failure) throw error
    if (wasUnguarded) {
      throw new RiffleError(
        `${headlineOf(error)}\nThe record cannot be skipped, because a pair of its was not plain data and has been written.`,
        { cause: error },
      )
    }
    skip(error)
  }

  /** Whatever the pair's target would refuse must be refused now, while the record can still be skipped. */
  private hold(name: string | null, key: unknown, value: unknown): void {
    const { part, context } = this
    if (name !== null) {
      this.enqueue(name, key, value)
    } else if (!part) {
      this.trial.at = 0
      context.layout.write(this.trial, key, value)
      context.combiner?.start(value)
      this.enqueue(null, key, value)
    } else if (part.canPrint) {
      this.enqueue(null, null, part.print(key, value))
    } else {
      this.enqueueOrLetThrough(key, value)
    }
  }

  /** A format of the job's own may take what no queue can hold. */
  private enqueueOrLetThrough(key: unknown, value: unknown): void {
    try {
      this.enqueue(null, key, value)
    } catch {
      const hadPairs = this.release()
      if (hadPairs) this.current.state = 'unguarded'
      this.targets.get(null)?.(key, value)
      this.current.state = 'unguarded'
    }
  }

  private enqueue(name: string | null, key: unknown, value: unknown): void {
    const { tail } = this.queue
    tail.begin()
    writeKey(tail, name)
    writeKey(tail, key)
    const valueAt = tail.at
    writeValue(tail, value)
    tail.finish(valueAt)
    this.queue.added()
  }

  /** Returns whether there were any pairs. */
  private release(): boolean {
    const { keys } = this
    const { cursor } = this.queue
    let hadPairs = false
    for (; cursor.step(); hadPairs = true) {
      const name = keys.read(cursor.bytes, cursor.keyAt) as string | null
      const target = this.targets.get(name) as Emit
      const value = readValue(cursor, cursor.valueAt, cursor.end)
      if (name === null && this.part?.canPrint) target(new Printed(value as Buffer))
      else if (cursor.bytes[keys.end] === STRING_KEY) target(keys.read(cursor.bytes, keys.end), value)
      else target(new EncodedKey(cursor.bytes.subarray(keys.end, cursor.valueAt)), value)
    }
    return hadPairs
  }
}
