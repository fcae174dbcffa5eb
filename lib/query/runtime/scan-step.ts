// A query's first step: it reads columns, and calls the query's `map` for each record.

import { offerOf, type QueryBatch } from '../../formats/columns/offers.js'
import { countOf } from '../../input/bulk-batch.js'
import type { InputFormat } from '../../input/format.js'
import type { TaskAttempt } from '../../task/attempt.js'
import type { BulkMap } from '../../task/bulk.js'
import type { AnyDefinition, Emit } from '../../task/definition.js'
import type { Emitter } from '../../task/emitter.js'
import { BuiltStep, type Step, stepOf } from '../../task/step.js'
import { Quota } from './inputs.js'
import { during, type Period } from './period.js'
import { type Fields, ScannedRecord } from './scanned-record.js'
import type { Spelling } from './spelling.js'
import { type UnnestDefinition, unnesting } from './unnest.js'

/** The formats whose records are strings. */
const TEXT_FORMATS = ['lines', 'multiline']

/** `Out` is what `map` adds to. */
export interface ScanDefinition<Out> extends Pick<AnyDefinition, 'reduce' | 'reducers' | 'output' | 'setup'> {
  readonly input: InputFormat
  /** The names of the fields that are read. */
  readonly fields?: readonly string[]
  readonly period?: Period
  readonly unnest?: readonly UnnestDefinition[]
  map(fields: Fields, out: Out, record: ScannedRecord): void
}

/** Takes what `map` adds for a record. */
export interface RecordSink<Out> {
  readonly target: Out
  /** After `map` has returned, and after it has thrown. */
  keep(): void
  drop(): void
  endBatch(): void
  readonly isFull: boolean
}

/** The step, with its sink for each attempt. */
export function scanStep<Out>(
  spelling: Spelling,
  { input, fields = [], period, unnest = [], map, ...rest }: ScanDefinition<Out>,
  sinkFor: (emitter: Emitter) => RecordSink<Out>,
  wrap = (format: InputFormat) => format,
): Step {
  const names = [...new Set([...fields, ...(period?.fields ?? [])])]
  const format = wrap({ ...input, read: offerOf(input)?.columns(names) ?? input.read })

  const bulkMap: BulkMap = (attempt, emitter, _sink, skipRecord) => {
    const record = new ScannedRecord(names, TEXT_FORMATS.includes(input.name), spelling, attempt.task)
    const sink = sinkFor(emitter)
    const skipper = new Skipper(attempt, skipRecord)
    let visit = () => {
      if (sink.isFull) return
      try {
        map(record.fields, sink.target, record)
      } catch (error) {
        sink.drop()
        skipper.skip(error)
      }
      sink.keep()
    }
    for (const definition of unnest.toReversed()) visit = unnesting(definition, record, visit)
    if (period) visit = during(period, record, visit)
    const { workerState } = attempt.environment

    return {
      map(batch) {
        const rows = record.enter(batch as QueryBatch)
        for (let index = 0, count = countOf(batch as QueryBatch); index < count && !sink.isFull; index++) {
          workerState.index = index
          record.row = rows[index]
          try {
            visit()
          } catch (error) {
            skipper.skip(error)
          }
        }
        sink.endBatch()
        return undefined
      },
    }
  }
  return { ...stepOf({ ...rest, map() {} }), inputs: [{ format, bulkMap }] }
}

/** Skips a bad record, or one element of it. An error that could not be skipped passes through. */
class Skipper {
  private hasFailed = false

  constructor(
    private readonly attempt: TaskAttempt,
    private readonly skipRecord: (error: unknown) => void,
  ) {}

  skip(error: unknown): void {
    if (this.hasFailed || this.attempt.shuffle.store.scratch.failure) throw error
    this.hasFailed = true
    this.skipRecord(error)
    this.hasFailed = false
  }
}

/** A step whose `map` emits, as its last act. With a `limit`, one task reads in order until it has emitted so many. */
export function listing(
  spelling: Spelling,
  { limit, ...definition }: ScanDefinition<Emit> & { limit?: number },
) {
  const quota = limit === undefined ? undefined : new Quota(limit)
  function sinkFor(emitter: Emitter): RecordSink<Emit> {
    let counted = 0
    return {
      target: emitter.emit,
      keep() {
        for (; counted < emitter.pairs; counted++) quota?.take()
      },
      drop() {},
      endBatch() {},
      get isFull() {
        return quota !== undefined && quota.left <= 0
      },
    }
  }
  const setup = quota ? () => quota.reset() : definition.setup
  const wrap = quota && ((format: InputFormat) => quota.limiting(format))
  return new BuiltStep(scanStep(spelling, { ...definition, setup }, sinkFor, wrap))
}
