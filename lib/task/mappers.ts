// The two ways to write a mapper, behind one interface that takes batches.
// Invariant: while job code runs, and after it has thrown, `vitals.index` is the record that it was given.

import type { Transform } from 'node:stream'
import { finished } from 'node:stream/promises'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { Batch } from '../input/format.js'
import { isPromise } from './context.js'
import type { Emit, Mapping, Task } from './definition.js'
import type { Emitter } from './emitter.js'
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
export function mapperOf(
  { map, mapper }: Mapping,
  emitter: Emitter,
  task: Task,
  vitals: Vitals,
): BatchMapper {
  return map
    ? functionMapper(map, emitter, task, vitals)
    : new LockstepMapper(mapper?.(task), emitter.emit, vitals)
}

function functionMapper(
  map: NonNullable<Mapping['map']>,
  emitter: Emitter,
  task: Task,
  vitals: Vitals,
): BatchMapper {
  const { emit } = emitter
  /** Maps up to the first record whose call returns a promise, and gives that. */
  function mapFrom(records: readonly unknown[], from: number): PromiseLike<void> | undefined {
    for (let index = from; index < records.length; index++) {
      vitals.index = index
      const pairsBefore = emitter.pairs
      const result = map(records[index], emit, task)
      if (result === undefined) continue
      if (isPromise(result)) return hearLater(result, pairsBefore)
      hear(result, pairsBefore)
    }
    return undefined
  }
  function hear(result: unknown, pairsBefore: number): void {
    // A mapper that passes over a record may well count it.
    if (typeof result !== 'number' || map.length < 2) emitter.hear('map', result, pairsBefore)
  }
  const hearLater = (pending: PromiseLike<unknown>, pairsBefore: number) =>
    Promise.resolve(pending).then((result) => hear(result, pairsBefore))
  async function mapAwaiting(records: readonly unknown[], first: PromiseLike<void>) {
    for (let pending: typeof first | undefined = first; pending; pending = mapFrom(records, vitals.index + 1))
      await pending
  }
  return {
    map({ records }) {
      const pending = mapFrom(records, 0)
      return pending && mapAwaiting(records, pending)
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
