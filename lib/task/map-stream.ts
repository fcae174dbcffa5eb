import { Transform, type TransformCallback } from 'node:stream'
import { type Message, message, withLine } from '../base/message.js'
import { maybeYield } from '../base/pacing.js'
import { describe, sampleOf } from '../base/text.js'
import { setSourceLines } from '../bytes/source-line.js'
import { countOf } from '../input/bulk-batch.js'
import { type BadRecord, type Batch, badRecord } from '../input/format.js'
import { LineBatch } from '../input/read-lines.js'
import { SegmentSplitReader } from '../input/segment-split-reader.js'
import { type SplitReader, skipAdvice } from '../input/split-reader.js'
import { PartWriter } from '../output/part-writer.js'
import type { PairSink } from '../shuffle/collector.js'
import { asksForMeaning } from './advice.js'
import type { TaskAttempt } from './attempt.js'
import { BufferedEmits } from './buffered-emits.js'
import type { CallWindow } from './call-window.js'
import type { Origin } from './context.js'
import type { Emitter } from './emitter.js'
import { FailingRun } from './failing-run.js'
import { headlineOf } from './job-error.js'
import { type BatchMapper, type MapFunction, mapperOf } from './mappers.js'
import type { StepInput } from './step.js'

/** A batch on its way to the mapper. The faults of reading come with it, so that reading ahead cannot reorder them. */
export interface SplitBatch {
  readonly batch: Batch<unknown>
  readonly reader: SplitReader<unknown>
  /** The split's number in its task, and how many of its records came before this batch. */
  readonly split: number
  readonly recordsBefore: number
  /** What the format has refused since the last batch. */
  readonly refused: readonly BadRecord[]
  /** What ended the reading. The batch is then empty. */
  readonly failure?: { error: unknown }
}

export function originOf({ batch, reader }: SplitBatch): Origin {
  const { file, start } = reader.split
  const startsFile = start === 0 && !(reader instanceof SegmentSplitReader)
  return { batch, file: file.name, startsFile, offsetOf: (place) => reader.offsetOf(place) }
}

/**
 * The mapper as a stream. Its pairs go straight into the sink, because `emit` is synchronous and
 * cannot wait for a stream. What it passes on is each batch that it has finished.
 */
export class MapStream extends Transform {
  private readonly mapper: BatchMapper
  private current?: SplitBatch
  private advice?: Message
  private failing?: FailingRun

  constructor(
    private readonly attempt: TaskAttempt,
    input: StepInput,
    emitter: Emitter,
    private readonly sink: PairSink,
    private readonly window?: CallWindow<SplitBatch>,
  ) {
    super({ objectMode: true, highWaterMark: 1 })
    const skipsBad = attempt.environment.settings.skipBad > 0
    this.advice = input.map && !skipsBad ? skipAdvice(0) : undefined
    const inTurn = window?.joining(input) ?? input
    const mapping = inTurn.map && skipsBad ? { map: this.skippingBad(inTurn.map) } : inTurn
    this.mapper = attempt.startMapper(
      emitter,
      (context) =>
        input.bulkMap?.(attempt, emitter, sink, (error) => this.skipInBulk(error)) ??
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
    const emits = new BufferedEmits(
      attempt.shuffle,
      attempt.task,
      sink instanceof PartWriter && !typed ? sink : undefined,
    )
    attempt.interceptOutput = (target, name) => emits.intercept(target, name)
    return emits.guard(map, (error) => this.skipCurrent(error), folder !== undefined)
  }

  private async mapBatch(item: SplitBatch): Promise<void> {
    const { attempt, sink, window } = this
    const { metrics } = attempt.shuffle
    const { batch, reader, refused, failure } = item
    if (window) await window.pass()
    if (refused.length > 0) await reader.skipRefused(refused)
    if (failure) throw failure.error
    if (countOf(batch) > 0) await this.mapRecords(item)
    // While this waits, the next batch is read. A collector that spills times that itself.
    metrics.start('reading')
    await reader.reportRejected()
    const settling = sink.settle()
    if (settling && sink instanceof PartWriter) metrics.start('writing')
    await (settling ?? maybeYield())
    metrics.start('reading')
  }

  private async mapRecords(item: SplitBatch): Promise<void> {
    const { attempt } = this
    const { workerState } = attempt.environment
    const { batch, reader } = item
    this.current = item
    attempt.task.origin = originOf(item)
    attempt.shuffle.metrics.start('mapping')
    workerState.startBatch(item.split, item.recordsBefore)
    if (batch instanceof LineBatch)
      setSourceLines({ texts: batch.texts, bytes: batch.bytes, current: workerState })
    try {
      await this.mapper.map(batch)
      if (this.failing) throw this.failing.error
    } catch (thrown) {
      const error = this.failing ? this.failing.error : thrown
      if (this.failing) workerState.index = 0
      const where = await reader.describe(batch.place(workerState.index))
      throw attempt.blame(
        error,
        where,
        withLine(`The record: ${sampleOf(this.textOf(item))}`, this.adviceOn(error, item)),
      )
    } finally {
      setSourceLines(undefined)
    }
    workerState.idle()
  }

  private skipCurrent(error: unknown): void {
    if (!this.trySkip(error)) throw error
    this.attempt.countRefusal()
  }

  /** A query's code has no effects, so after a failure it may go on to show whether the next records fail too. */
  private skipInBulk(error: unknown): void {
    const { index } = this.attempt.environment.workerState
    if (this.failing ? this.failing.add(index) : this.trySkip(error)) return
    if (this.failing || index > 0) throw error
    this.failing = new FailingRun(error)
  }

  private trySkip(error: unknown): boolean {
    const item = this.current as SplitBatch
    const { index } = this.attempt.environment.workerState
    this.advice = item.reader.skip(badRecord(item.batch.place(index), this.textOf(item), headlineOf(error)))
    return !this.advice
  }

  private adviceOn(error: unknown, { batch, reader, recordsBefore }: SplitBatch): Message | undefined {
    // A name that is not defined is a fault in the code, whatever the record.
    if (error instanceof ReferenceError || asksForMeaning(headlineOf(error))) return undefined
    const { file, start, end } = reader.split
    const isFirstBatch = recordsBefore === 0 && start === 0
    const isWholeFile = isFirstBatch && !file.isStream && end >= file.size
    if (this.failing) return this.failing.advice(isWholeFile ? countOf(batch) : undefined) ?? this.advice
    // A job's own code may have effects, so it is not tried on the next records.
    const isFirst = isFirstBatch && this.attempt.environment.workerState.index === 0
    return isFirst && this.advice
      ? message`This is the first record. If the others are like it, mend the job. ${this.advice}`
      : this.advice
  }

  private textOf({ batch }: SplitBatch): string {
    const { index } = this.attempt.environment.workerState
    return batch.text?.(index) ?? describe(batch.records[index])
  }
}
