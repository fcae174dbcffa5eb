// A query's first step: it reads columns, and gives the records that pass to a sink.

import { offerOf } from '../../formats/columns/offers.js'
import type { InputFormat } from '../../input/format.js'
import type { BulkMap } from '../../task/bulk.js'
import type { AnyDefinition, Emit } from '../../task/definition.js'
import type { Emitter } from '../../task/emitter.js'
import { BuiltStep, type Step, stepOf } from '../../task/step.js'
import { skipping } from './file-filter.js'
import { Quota, withFileTimes } from './inputs.js'
import type { Period } from './period.js'
import { type RecordSink, ScanMapper } from './scan-mapper.js'
import { type Fields, type PathUse, ScannedRecord } from './scanned-record.js'
import type { Spelling } from './spelling.js'
import { Unnest, type UnnestDefinition } from './unnest.js'

/** The formats whose records are strings. */
const TEXT_FORMATS = ['lines', 'multiline']

export interface ScanDefinition
  extends PathUse,
    Pick<AnyDefinition, 'reduce' | 'reducers' | 'output' | 'setup'> {
  readonly input: InputFormat
  /** The names of the fields that are read. */
  readonly fields?: readonly string[]
  readonly period?: Period
  readonly unnest?: readonly UnnestDefinition[]
  where?(fields: Fields, record: ScannedRecord): unknown
}

/** The step, with its sink for each attempt. */
export function scanStep(
  spelling: Spelling,
  { input, fields = [], fromPath, addedToRecord, files, period, unnest = [], where, ...rest }: ScanDefinition,
  sinkFor: (emitter: Emitter, record: ScannedRecord) => RecordSink,
  wrap = (format: InputFormat) => format,
): Step {
  const names = [...new Set([...fields, ...(period?.fields ?? [])])]
  const read = offerOf(input)?.columns(names) ?? input.read
  const format = wrap({ ...input, read: input.text && names.length > 0 ? withFileTimes(read) : read })
  const bulkMap: BulkMap = (attempt, emitter, _sink, skipRecord) => {
    const record = new ScannedRecord(names, TEXT_FORMATS.includes(input.name), spelling, attempt.task, {
      fromPath,
      addedToRecord,
      files,
    })
    const unnests = unnest.map((definition) => new Unnest(definition, record))
    record.unnested.push(...unnests.map(({ element }) => element))
    return new ScanMapper(
      { record, period, unnests, where, sink: sinkFor(emitter, record) },
      attempt,
      skipRecord,
    )
  }
  return {
    ...stepOf({ ...rest, map() {} }),
    inputs: [{ format, bulkMap, skipsFile: files && skipping(spelling, files) }],
  }
}

export interface ListDefinition extends ScanDefinition {
  /** It emits as its last act, so a record for which it throws adds nothing. */
  map(fields: Fields, emit: Emit, record: ScannedRecord): void
  /** One task reads in order, until it has emitted this many rows. */
  readonly limit?: number
}

/** A step that emits rows. */
export function listing(spelling: Spelling, { map, limit, ...definition }: ListDefinition): BuiltStep {
  if (limit === undefined) {
    return new BuiltStep(
      scanStep(spelling, definition, ({ emit }, record) => ({ add: () => map(record.fields, emit, record) })),
    )
  }
  const quota = new Quota(limit)
  function sinkFor({ emit }: Emitter, record: ScannedRecord): RecordSink {
    const counted: Emit = (key, row) => {
      emit(key, row)
      quota.take()
    }
    return { add: () => map(record.fields, counted, record), isFull: () => quota.left <= 0 }
  }
  const setup = () => quota.reset()
  return new BuiltStep(
    scanStep(spelling, { ...definition, setup }, sinkFor, (format) => quota.limiting(format)),
  )
}
