// What a compiled query calls, besides the ordinary public API.

import type { DateOrder } from '../../formats/time/grammar.js'
import { compute, math, parsed, plus } from './arithmetic.js'
import { Best, FirstOfEach } from './best.js'
import { asTime, Clock, dateAt, multipleBelow } from './clock.js'
import { columns } from './columns.js'
import { duration } from './duration.js'
import { earlierKit } from './earlier-jobs.js'
import { skipping } from './file-filter.js'
import { grouping } from './groups/group-step.js'
import { matching, Quota } from './inputs.js'
import { searchKeys } from './lookup/key-search.js'
import { toParquetRecords, toParquetRows } from './parquet-rows.js'
import { pattern } from './pattern/pattern.js'
import { inPartitions } from './row-partitions.js'
import { listing } from './scan-step.js'
import { search } from './search-step.js'
import { comparableAsText, compareTexts, ranked, Spelling, sizeOf } from './spelling.js'
import { textTest } from './text-test.js'
import { ungrouped, ungroupedTotal } from './thousands.js'
import { rankedAsTime } from './time-rank.js'
import { asText, asWritten, cell, jsonCell, toRows } from './to-rows.js'
import {
  absent,
  at,
  counts,
  finite,
  GROUP_SOURCE,
  key,
  member,
  natural,
  number,
  numberIfAny,
  own,
  plain,
  present,
  textual,
  truth,
} from './values.js'

export type KitName = keyof ReturnType<typeof queryKit>

const VALUES = {
  absent,
  at,
  counts,
  GROUP_SOURCE,
  finite,
  key,
  member,
  natural,
  number,
  numberIfAny,
  own,
  plain,
  present,
  textual,
  truth,
}
const OPERATIONS = {
  asTime,
  comparableAsText,
  compareTexts,
  compute,
  dateAt,
  duration,
  math,
  multipleBelow,
  parsed,
  pattern,
  plus,
  ranked,
  sizeOf,
}
const ROWS = {
  asWritten,
  Best,
  cell,
  columns,
  FirstOfEach,
  jsonCell,
  matching,
  Quota,
  toParquetRecords,
  toParquetRows,
  ungrouped,
  ungroupedTotal,
}

/**
 * The functions used by the job files that `riffle query --explain` prints. The time zone is UTC by default,
 * `dateOrder` says what 01/02/2024 means, and `year` is for times that have none.
 */
export function queryKit(timeZone?: string, dateOrder?: DateOrder, year?: number) {
  const clock = new Clock({ timeZone, dateOrder, year })
  const spelling = new Spelling(clock)
  const { buckets, time, timesIn, wall } = clock
  const { difference, equals, isIn, ordered, quantity } = spelling
  return {
    ...VALUES,
    ...OPERATIONS,
    ...ROWS,
    ...earlierKit(spelling),
    buckets,
    difference,
    equals,
    isIn,
    ordered,
    quantity,
    time,
    timesIn,
    wall,
    asText: asText.bind(null, clock),
    grouping: grouping.bind(null, spelling),
    inPartitions: inPartitions.bind(null, clock),
    listing: listing.bind(null, spelling),
    rankedAsTime: rankedAsTime.bind(null, clock),
    search: search.bind(null, spelling),
    searchKeys: searchKeys.bind(null, spelling),
    skipping: skipping.bind(null, spelling),
    textTest: textTest.bind(null, spelling),
    toRows: toRows.bind(null, clock),
  }
}
