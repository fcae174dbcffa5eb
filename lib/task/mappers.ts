// The two ways to write a mapper, behind one interface that takes batches.
// Invariant: while job code runs, and after it has thrown, `vitals.index` is the record that it was given.

import type { Transform } from 'node:stream'
import { finished } from 'node:stream/promises'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { Batch } from '../input/format.js'
import { isPromise } from './context.js'
import type { Emit, Mapping, Task } from './definition.js'
import type { Vitals } from './vitals.js'

/** Runs a job's mapper over records. */
export interface BatchMapper {
  /** Returns a promise only if the job's code made it wait. */
  map(batch: Pick<Batch<unknown>, 'records'>): Promise<void> | undefined
  /** Lets the mapper emit whatever it has held back. */
  end(): Promise<void> | undefined
  destroy(): void
}

/** The mapper of a `map` or a `mapper`. */
export function mapperOf({ map, mapper }: Mapping, emit: Emit, task: Task, vitals: Vitals): BatchMapper {
  return map ? functionMapper(map, emit, task, vitals) : new LockstepMapper(mapper?.(task), emit, vitals)
}

function functionMapper(
  map: NonNullable<Mapping['map']>,
  emit: Emit,
  task: Task,
  vitals: Vitals,
): BatchMapper {
  async function mapAwaiting(records: readonly unknown[], from: number, pending: PromiseLike<unknown>) {
    await pending
    for (let index = from; index < records.length; index++) {
      vitals.index = index
      const result = map(records[index], emit, task)
      if (isPromise(result)) await result
    }
  }
  return {
    map({ records }) {
      for (let index = 0; index < records.length; index++) {
        vitals.index = index
        const result = map(records[index], emit, task)
        if (isPromise(result)) return mapAwaiting(records, index + 1, result)
      }
      return undefined
    },
    end: () => undefined,
    destroy() {},
  }
}

/** Feeds a Transform one record at a time. Fed any faster, nobody would know which record an error belongs to. */
class LockstepMapper implements BatchMapper {
  private readonly stream: Transform
  private readonly ended: Promise<void>
  private unanswered = 0
  private wake = () => {}

  constructor(
    stream: Transform | undefined,
    emit: Emit,
    private readonly vitals: Vitals,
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
      this.vitals.index = index
      this.unanswered++
      stream.write(records[index], this.answered)
      // Most calls finish at once, although Node reports that only on the next tick.
      if (stream.writableLength > 0 && !stream.destroyed) await this.answers()
      while (stream.readableLength > 0 && !stream.destroyed) stream.read()
      if (stream.errored || stream.destroyed) await this.failure()
    }
  }

  end(): Promise<void> {
    this.stream.end()
    return this.ended
  }

  destroy(): void {
    this.stream.destroy()
  }

  private readonly answered = () => {
    if (--this.unanswered === 0) this.wake()
  }

  private answers(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve
    })
  }

  private async failure(): Promise<never> {
    await this.ended
    throw new RiffleError('The mapper ended before its input did.')
  }
}
