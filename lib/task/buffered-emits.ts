// Under --skip-bad, a record's pairs and counts wait until `map` has returned, so that a call which throws adds nothing.
// Each call has an `emit` of its own, because the callbacks of an earlier call may emit while this one waits.

import { AsyncLocalStorage } from 'node:async_hooks'
import { RiffleError } from '../base/errors.js'
import { message } from '../base/message.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type PartWriter, Printed } from '../output/part-writer.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import { isPromise, type TaskContext } from './context.js'
import type { Emit } from './definition.js'
import { headlineOf } from './job-error.js'
import type { MapFunction } from './mappers.js'
import { type PairQueue, spooledQueue } from './pair-queue.js'

const MEMORY_BYTES = 1 << 20

/** One call to `map`. It is `unguarded` once one of its pairs has had to be written before its end. */
interface Call {
  state: 'running' | 'waiting' | 'unguarded' | 'succeeded' | 'failed'
}

/** A named output's `emit` is shared by all calls, so it looks up here which one is using it. */
const calling = new AsyncLocalStorage<Call>()

export class BufferedEmits {
  private readonly queue: PairQueue
  /** By output name. The task's own has none. */
  private readonly targets = new Map<string | undefined, Emit>()
  private readonly discarded = new ByteWriter()
  private readonly counts = new Map<string, number>()
  private current: Call = { state: 'succeeded' }

  /** `part` is where the pairs of a map-only task go, if that is the job's own format. */
  constructor(
    private readonly context: ShuffleContext,
    private readonly task: TaskContext,
    private readonly part?: PartWriter,
  ) {
    this.queue = spooledQueue(context.store, MEMORY_BYTES)
  }

  /** Wraps a named output's `emit`. */
  intercept(target: Emit, name: string): Emit {
    this.targets.set(name, target)
    return (key, value) => {
      const { state } = this.current
      const isBuffered = state === 'running' || (state === 'waiting' && calling.getStore() === this.current)
      if (isBuffered) this.queue.emit(key, value, name)
      else target(key, value)
    }
  }

  /** A `map` that hands its failures to `skip`, and passes its pairs on only if it had none. */
  guard(map: MapFunction, skip: (error: unknown) => void, hasNamedOutputs: boolean): MapFunction {
    const guarded: MapFunction = (record, target, task) => {
      const call: Call = { state: 'running' }
      this.current = call
      this.task.heldCounts = this.counts
      this.targets.set(undefined, target)
      const emit: Emit = (key, value) => {
        if (this.current.state === 'running' || call.state === 'waiting') this.buffer(key, value)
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

  private succeed(result: unknown): unknown {
    this.current.state = 'succeeded'
    this.task.heldCounts = undefined
    if (this.counts.size > 0) {
      for (const [name, by] of this.counts) this.task.count(name, by)
      this.counts.clear()
    }
    this.flush()
    return result
  }

  private fail(error: unknown, skip: (error: unknown) => void): void {
    const wasUnguarded = this.current.state === 'unguarded'
    this.current.state = 'failed'
    this.queue.clear()
    this.task.heldCounts = undefined
    this.counts.clear()
    if (this.context.store.scratch.failure) throw error
    if (wasUnguarded) {
      throw new RiffleError(
        message`${headlineOf(error)}\nThe record cannot be skipped, because one of its pairs was not plain data and has been written.`,
        { cause: error },
      )
    }
    skip(error)
  }

  /** Throws now whatever the pair's target would throw later, while the record can still be skipped. */
  private buffer(key: unknown, value: unknown): void {
    const { part, context, queue } = this
    if (!part) {
      this.discarded.at = 0
      context.layout.write(this.discarded, key, value)
      context.combiner?.start(value)
      queue.emit(key, value)
    } else if (part.canPrint) {
      queue.emit(null, part.print(key, value))
    } else {
      part.check(key, value)
      this.bufferOrWrite(key, value)
    }
  }

  /** The job's own format may take values that the queue cannot store. Those are written at once. */
  private bufferOrWrite(key: unknown, value: unknown): void {
    try {
      this.queue.emit(key, value)
    } catch {
      const hadPairs = this.flush()
      if (hadPairs) this.current.state = 'unguarded'
      this.targets.get(undefined)?.(key, value)
      this.current.state = 'unguarded'
    }
  }

  /** Passes the buffered pairs on. Returns whether there were any. */
  private flush(): boolean {
    const { queue } = this
    let hadPairs = false
    for (; queue.step(); hadPairs = true) {
      const { output, value } = queue
      const target = this.targets.get(output) as Emit
      if (output === undefined && this.part?.canPrint) target(new Printed(value as Buffer))
      else target(queue.emittableKey, value)
    }
    return hadPairs
  }
}
