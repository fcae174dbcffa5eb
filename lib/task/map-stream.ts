import { Transform, type TransformCallback } from 'node:stream'
import { type Message, message } from '../base/message.js'
import { maybeYield } from '../base/pacing.js'
import { describe, sampleOf } from '../base/text.js'
import { setSourceLines } from '../bytes/source-line.js'
import { type Batch, badRecord } from '../input/format.js'
import { LineBatch } from '../input/read-lines.js'
import { type SplitReader, skipAdvice } from '../input/split-reader.js'
import { PartWriter } from '../output/part-writer.js'
import type { PairSink } from '../shuffle/collector.js'
import type { TaskAttempt } from './attempt.js'
import { BufferedEmits } from './buffered-emits.js'
import type { Emitter } from './emitter.js'
import { headlineOf } from './job-error.js'
import { type BatchMapper, type MapFunction, mapperOf } from './mappers.js'
import type { StepInput } from './step.js'

/** A batch on its way to the mapper. */
export interface SplitBatch {
  readonly batch: Batch<unknown>
  readonly reader: SplitReader<unknown>
  /** The split's number in its task, and how many of its records came before this batch. */
  readonly split: number
  readonly recordsBefore: number
}

/**
 * The mapper as a stream. Its pairs go straight into the sink, because `emit` is synchronous and
 * cannot wait for a stream. What it passes on is each batch that it has finished.
 */
export class MapStream extends Transform {
  private readonly mapper: BatchMapper
  private current?: SplitBatch
  private advice?: Message

  constructor(
    private readonly attempt: TaskAttempt,
    input: StepInput,
    emitter: Emitter,
    private readonly sink: PairSink,
  ) {
    super({ objectMode: true, highWaterMark: 1 })
    const skipsBad = attempt.environment.settings.skipBad > 0
    this.advice = input.map && !skipsBad ? skipAdvice(0) : undefined
    const mapping = input.map && skipsBad ? { map: this.skippingBad(input.map) } : input
    this.mapper = attempt.startMapper(
      emitter,
      (context) =>
        input.bulkMap?.(attempt, emitter, sink, (error) => this.skipCurrent(error)) ??
        mapperOf(mapping, context),
    )
  }

  override _transform(item: SplitBatch, _encoding: string, done: TransformCallback): void {
    this.mapBatch(item).then(() => done(null, item), done)
  }

  override _flush(done: TransformCallback): void {
    this.attempt.environment.workerState.idle()
    this.attempt.endMappers().then(() => done(), done)
  }

  /** For `--skip-bad`: wraps `map` so that a record for which it throws is skipped. */
  private skippingBad(map: MapFunction): MapFunction {
    const { attempt, sink } = this
    const { typed, folder } = attempt.spec.destination
    const emits = new BufferedEmits(attempt.shuffle, sink instanceof PartWriter && !typed ? sink : undefined)
    attempt.interceptOutput = (target, name) => emits.intercept(target, name)
    return emits.guard(map, (error) => this.skipCurrent(error), folder !== undefined)
  }

  private async mapBatch(item: SplitBatch): Promise<void> {
    const { attempt, sink } = this
    const { workerState } = attempt.environment
    const { metrics } = attempt.shuffle
    const { batch, reader } = item
    this.current = item
    attempt.task.origin = { batch, file: reader.split.file.name, offsetOf: (place) => reader.offsetOf(place) }
    metrics.start('mapping')
    workerState.startBatch(item.split, item.recordsBefore)
    if (batch instanceof LineBatch)
      setSourceLines({ texts: batch.texts, bytes: batch.bytes, current: workerState })
    try {
      await this.mapper.map(batch)
    } catch (error) {
      const where = await reader.describe(batch.place(workerState.index))
      const record = `The record: ${sampleOf(this.textOf(item))}`
      throw attempt.blame(error, where, this.advice ? message`${record}\n${this.advice}` : record)
    } finally {
      setSourceLines(undefined)
    }
    workerState.idle()
    // While this waits, the next batch is read. A collector that spills times that itself.
    metrics.start('reading')
    await reader.reportRejected()
    const settling = sink.settle()
    if (settling && sink instanceof PartWriter) metrics.start('writing')
    await (settling ?? maybeYield())
    metrics.start('reading')
  }

  private skipCurrent(error: unknown): void {
    const item = this.current as SplitBatch
    const place = item.batch.place(this.attempt.environment.workerState.index)
    this.advice = item.reader.skip(badRecord(place, this.textOf(item), headlineOf(error)))
    if (this.advice) throw error
  }

  private textOf({ batch }: SplitBatch): string {
    const { index } = this.attempt.environment.workerState
    return batch.text?.(index) ?? describe(batch.records[index])
  }
}
