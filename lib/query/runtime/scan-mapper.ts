// Takes each record of a batch through a query's period, unnests and filter, to its sink.

import { CellBatch } from '../../formats/columns/cell-batch.js'
import { rowsUpTo } from '../../formats/columns/column-batch.js'
import type { QueryBatch } from '../../formats/columns/offers.js'
import { countOf } from '../../input/bulk-batch.js'
import type { TaskAttempt } from '../../task/attempt.js'
import type { SkipRecord } from '../../task/bulk.js'
import type { BatchMapper } from '../../task/mappers.js'
import { during, type Period } from './period.js'
import type { Fields, ScannedRecord } from './scanned-record.js'
import type { Unnest } from './unnest.js'

/** Takes the records that pass. */
export interface RecordSink {
  /** Takes the current record. Then `keep` is called or, if this throws, `drop`. */
  add(): void
  keep?(): void
  drop?(): void
  /** Takes rows of a scanned batch at once, with their elements. Returns the places of those that need `add`. */
  addRows?(rows: Int32Array, unnest?: Unnest): Int32Array
  endBatch?(): void
  isFull?(): boolean
}

interface Stages {
  readonly record: ScannedRecord
  readonly period?: Period
  readonly unnests: readonly Unnest[]
  readonly where?: (fields: Fields, record: ScannedRecord) => unknown
  readonly sink: RecordSink
}

type Visit = () => void

export class ScanMapper implements BatchMapper {
  /** Each is called with the record at its row. `select` stops before the unnests, where `finish` goes on. */
  private readonly visit: Visit
  private readonly select?: Visit
  private readonly finish?: Visit
  private selected = new Int32Array()
  private selectedCount = 0
  /** Whether an error now would be the engine's own, or one that could not be skipped. */
  private isFatal = false
  /** Of the last record that was unnested. */
  private hasBadElement = false
  private hasGoodElement = false

  constructor(
    private readonly stages: Stages,
    private readonly attempt: TaskAttempt,
    private readonly skipRecord: SkipRecord,
  ) {
    const { record, period, unnests, where, sink } = stages
    const filtered = (next: Visit): Visit =>
      where ? () => void (where(record.fields, record) && next()) : next
    const inPeriod = (next: Visit) => (period ? during(period, record, next) : next)
    const unnested = (last: Visit): Visit => {
      if (unnests.length === 0) return last
      const each = unnests.reduceRight(
        (next: Visit, unnest) => () => unnest.forEach(next),
        () => this.guardElement(last),
      )
      return () => this.guardElements(each)
    }
    const add = () => {
      if (sink.isFull?.()) return
      sink.add()
      this.isFatal = true
      sink.keep?.()
      this.isFatal = false
    }
    this.visit = inPeriod(unnested(filtered(add)))
    // A filter may depend on an element, so it cannot choose rows before they are unnested.
    if (!sink.addRows || unnests.length > (where ? 0 : 1)) return
    const { workerState } = attempt.environment
    const note = () => {
      this.selected[this.selectedCount++] = workerState.index
    }
    this.select = period || where ? inPeriod(filtered(note)) : undefined
    this.finish = unnested(add)
  }

  map(given: Pick<QueryBatch, 'records'>): undefined {
    const { record, sink, unnests } = this.stages
    const batch = given as QueryBatch
    const count = countOf(batch)
    const rows = record.enter(batch).subarray(0, count)
    for (const field of record.pathFields) field.assertAgrees(rows, this.attempt.environment.workerState)
    const all = rowsUpTo(count).subarray(0, count)
    if (this.finish && sink.addRows && batch instanceof CellBatch) {
      const chosen = this.select ? this.selectFrom(all, rows, this.select) : all
      const chosenRows =
        chosen === all ? rows : rows[count - 1] === count - 1 ? chosen : chosen.map((index) => rows[index])
      const left = sink.addRows(chosenRows, unnests[0]).map((place) => chosen[place])
      this.forEach(left, rows, this.finish)
    } else {
      this.forEach(all, rows, this.visit)
    }
    sink.endBatch?.()
  }

  private selectFrom(indexes: Int32Array, rows: Int32Array, select: Visit): Int32Array {
    if (this.selected.length < indexes.length) this.selected = new Int32Array(2 * indexes.length)
    this.selectedCount = 0
    this.forEach(indexes, rows, select)
    return this.selected.subarray(0, this.selectedCount)
  }

  private forEach(indexes: Int32Array, rows: Int32Array, visit: Visit): void {
    const { record, sink } = this.stages
    const { workerState } = this.attempt.environment
    for (let at = 0; at < indexes.length && !sink.isFull?.(); at++) {
      workerState.index = indexes[at]
      record.row = rows[indexes[at]]
      if (!this.guard(visit) && !this.hasGoodElement) this.attempt.countRefusal()
    }
  }

  /** A record counts as refused if some of its elements are bad, and none is good. */
  private guardElements(each: Visit): void {
    this.hasBadElement = this.hasGoodElement = false
    each()
    if (this.hasBadElement && !this.hasGoodElement) this.attempt.countRefusal()
  }

  private guardElement(visit: Visit): void {
    if (this.guard(visit)) this.hasGoodElement = true
    else this.hasBadElement = true
  }

  /** Skips a bad record, or one element of it. Returns whether it was good. */
  private guard(visit: Visit): boolean {
    try {
      visit()
      return true
    } catch (error) {
      if (this.isFatal || this.attempt.shuffle.store.scratch.failure) throw error
      this.stages.sink.drop?.()
      this.isFatal = true
      this.skipRecord(error)
      this.isFatal = false
      return false
    }
  }
}
