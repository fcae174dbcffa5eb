// A query's first step: it reads columns, and gives the records that pass to a sink.

import type { InputFormat } from '../../input/format.js'
import { Collector } from '../../shuffle/collector.js'
import type { BulkMap } from '../../task/bulk.js'
import type { AnyDefinition, Emit } from '../../task/definition.js'
import type { Emitter } from '../../task/emitter.js'
import type { TaskEnvironment } from '../../task/environment.js'
import type { MapSpec } from '../../task/spec.js'
import { BuiltStep, type Step, stepOf } from '../../task/step.js'
import { DraftingMapper } from './drafts.js'
import { skipping } from './file-filter.js'
import { Quota } from './inputs.js'
import { bytesOf, Lookup, type LookupDefinition, loadTables } from './lookup/lookup.js'
import type { Table } from './lookup/table.js'
import type { Period } from './period.js'
import type { RecordTime } from './record-time.js'
import { type RecordSource, Scan } from './scan.js'
import { type RecordSink, ScanMapper } from './scan-mapper.js'
import type { Fields, ScannedRecord } from './scanned-record.js'
import type { Spelling } from './spelling.js'
import { Unnest, type UnnestDefinition } from './unnest.js'
import { lookingFor } from './unseen-fields.js'

export interface ScanDefinition
  extends RecordSource,
    Pick<AnyDefinition, 'reduce' | 'reducers' | 'output' | 'setup'> {
  /** Lists of fields, of which no record had any when a slow pipe was first read. */
  readonly unseen?: readonly (readonly string[])[]
  readonly period?: Period
  /** For `first` and `last`. */
  readonly recordTime?: RecordTime
  readonly unnest?: readonly UnnestDefinition[]
  readonly lookups?: readonly LookupDefinition[]
  where?(fields: Fields, record: ScannedRecord): unknown
}

/** Gives a record its elements, and its rows in `tables`, which are those of the first lookups. */
export function widen(
  record: ScannedRecord,
  { unnest = [], lookups = [] }: ScanDefinition,
  tables: readonly Table[],
): Unnest[] {
  const unnests = unnest.map((definition) => new Unnest(definition, record))
  record.unnested.push(...unnests.map(({ element }) => element))
  for (const [at, table] of tables.entries())
    record.joined[table.name] = new Lookup(lookups[at], table, record)
  return unnests
}

/** The step, with its sink for each attempt. */
export function scanStep(
  spelling: Spelling,
  definition: ScanDefinition,
  sinkFor: (emitter: Emitter, record: ScannedRecord) => RecordSink,
  wrap = (format: InputFormat) => format,
): Step {
  const {
    input,
    fields = [],
    fromPath,
    addedToRecord,
    files,
    whole,
    needs,
    period,
    recordTime,
    unnest,
    lookups = [],
    unseen = [],
    where,
    ...rest
  } = definition
  const scan = new Scan(spelling, {
    ...definition,
    fields: [...new Set([...fields, ...(period?.fields ?? []), ...(recordTime?.fields ?? [])])],
  })
  let tables: readonly Table[] = []
  async function prepare({ settings, workerState, buffer }: TaskEnvironment): Promise<void> {
    if (tables.length === lookups.length) return
    const loading = { roomBytes: settings.tableRoomBytes ?? Infinity, onBatch: () => workerState.markAlive() }
    tables = await loadTables(lookups, spelling, settings, loading)
    buffer.hold(bytesOf(tables))
  }
  const bulkMap: BulkMap = (attempt, emitter, sink, skipRecord) => {
    const record = scan.record(attempt.task)
    const unnests = widen(record, definition, tables)
    const scanning = new ScanMapper(
      { record, period, unnests, where, sink: sinkFor(emitter, record) },
      attempt,
      skipRecord,
    )
    const mapper = unseen.length > 0 ? lookingFor(unseen, record, scanning) : scanning
    const { earlierRuns } = attempt.spec as MapSpec
    return earlierRuns && sink instanceof Collector
      ? new DraftingMapper(mapper, attempt, sink, earlierRuns)
      : mapper
  }
  return {
    ...stepOf({ ...rest, map() {} }),
    inputs: [{ format: wrap(scan.format), prepare, bulkMap, skipsFile: files && skipping(spelling, files) }],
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
