// The two ways to write a mapper, behind one interface that takes batches.
// Invariant: while job code runs, and after it has thrown, `workerState.index` is the record that it was given.

import type { Transform } from 'node:stream'
import { finished } from 'node:stream/promises'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { Batch } from '../input/format.js'
import { type CallContext, isPromise } from './context.js'
import type { Emit, Mapping } from './definition.js'
import type { WorkerState } from './worker-state.js'

export type MapFunction = NonNullable<Mapping['map']>

/** Runs a job's mapper over records. */
export interface BatchMapper {
  /** Returns a promise only if the job's code made it wait. */
  map(batch: Pick<Batch<unknown>, 'records'>): Promise<void> | undefined
  /** Lets the mapper emit whatever it has buffered. */
  end?(): Promise<void>
  destroy?(): void
}

/** The mapper of a `map` or a `mapper`. With `oneByOne`, each batch is a single record. */
export function mapperOf({ map, mapper }: Mapping, context: CallContext, oneByOne = false): BatchMapper {
  if (map) return functionMapper(map, context, oneByOne)
  return new TransformMapper(mapper?.(context.task), context.emitter.emit, context.workerState)
}

function functionMapper(map: MapFunction, context: CallContext, oneByOne: boolean): BatchMapper {
  const { emitter, task, workerState, tracker } = context
  const { emit } = emitter
  const takesEmit = map.length >= 2
  /** Maps up to the first record whose call returns a promise, and returns that. */
  function mapFrom(records: readonly unknown[], from: number): Promise<unknown> | undefined {
    for (let index = from; index < records.length; index++) {
      workerState.index = index
      const pairsBefore = emitter.pairs
      const result = map(records[index], emit, task)
      if (result === undefined) continue
      if (isPromise(result)) return emitter.checkResolved('map', result, pairsBefore, takesEmit)
      emitter.checkReturned('map', result, pairsBefore, takesEmit)
    }
    return undefined
  }
  async function mapAwaiting(records: readonly unknown[], first: Promise<unknown>) {
    for (let pending: typeof first | undefined = first; pending; ) {
      await pending
      pending = mapFrom(records, workerState.index + 1)
    }
  }
  return {
    map: ({ records }) =>
      tracker.track(() => {
        const pending = mapFrom(records, 0)
        return pending && mapAwaiting(records, pending)
      }, oneByOne),
  }
}

/** Feeds a Transform one record at a time. With more in flight, an error could not be traced to its record. */
class TransformMapper implements BatchMapper {
  private readonly stream: Transform
  private readonly ended: Promise<void>
  private pendingWrites = 0
  private wake = () => {}

  constructor(
    stream: Transform | undefined,
    emit: Emit,
    private readonly workerState: WorkerState,
  ) {
    if (!stream?.writableObjectMode || !stream.readableObjectMode) {
      throw new RiffleError(
        'mapper must return a Transform in object mode: new Transform({ objectMode: true, … }).',
      )
    }
    this.stream = stream
    this.ended = finished(stream)
    this.ended.catch(() => this.wake())
    stream.on('data', (pair: unknown) => {
      try {
        if (!Array.isArray(pair))
          throw new RiffleError(`mapper pushed ${describe(pair)}, not a [key, value] pair.`)
        emit(pair[0], pair[1])
      } catch (error) {
        stream.destroy(error as Error)
      }
    })
  }

  async map({ records }: Pick<Batch<unknown>, 'records'>): Promise<void> {
    const { stream } = this
    for (let index = 0; index < records.length; index++) {
      this.workerState.index = index
      this.pendingWrites++
      stream.write(records[index], this.onWritten)
      // Most calls finish at once, although Node reports that only on the next tick.
      if (stream.writableLength > 0 && !stream.destroyed) await this.allWritten()
      while (stream.readableLength > 0 && !stream.destroyed) stream.read()
      if (stream.errored || stream.destroyed) {
        await this.ended // throws the stream's own error, if it has one
        throw new RiffleError('The mapper ended before its input did.')
      }
    }
  }

  end(): Promise<void> {
    this.stream.end()
    return this.ended
  }

  destroy(): void {
    this.stream.destroy()
  }

  private readonly onWritten = () => {
    if (--this.pendingWrites === 0) this.wake()
  }

  private allWritten(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve
    })
  }
}
