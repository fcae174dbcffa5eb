// JSON that is not a value on each line. The records that the framer finds are written as lines, a stretch at a time,
// and read as NDJSON is. So the kernel's scan and the offers of columns serve both.

import { ByteWriter } from '../../bytes/byte-writer.js'
import {
  altered,
  type BadRecord,
  type Batch,
  type InputFormat,
  type Place,
  type SplitSource,
} from '../../input/format.js'
import { parseLines } from '../../input/read-lines.js'
import { type ColumnOffer, offerColumns, type Reader } from '../columns/offers.js'
import { columnReader, partialReader } from '../columns/scanned-lines.js'
import { dottedKeys, nestedKeys } from '../columns/wanted-keys.js'
import { describeFormat } from '../descriptor.js'
import { parseExactJson } from '../exact-json.js'
import { parseJsonLine } from '../ndjson.js'
import { journalDescriptor, jsonDescriptor } from './descriptor.js'
import { malformed, stretchesOf } from './framer.js'
import { findCloudTrail, withMessageAsText } from './known.js'
import { checkJsonOptions, type JsonOptions, plainPath } from './options.js'
import { ArraysAt, DOCUMENTS, type Selection, TOP_LEVEL } from './selection.js'
import type { Stretch } from './stretch.js'

/**
 * The elements of an array, or objects one after another, however they are indented. Of a CloudTrail file, its events.
 * Integers too large for a number to hold exactly arrive as bigints. `R` says what the records hold, and is not checked.
 */
// biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller knows the type.
export function json<R = any>(options: JsonOptions = {}): InputFormat<R> {
  checkJsonOptions(options)
  const parseText = options.lines ? parseJsonLine : parseExactJson
  const parse = (text: string) => withMessageAsText(parseText(text))
  const framed = (readLines: Reader): Reader =>
    options.lines ? readLines : (source) => readRecords(source, options, readLines)
  // A message that is an array is left to `parse`.
  const kindFor = (names: readonly string[]) => (names.includes('MESSAGE') ? 'json without arrays' : 'json')
  const offer: ColumnOffer = {
    columns: (names) => framed(columnReader(() => parse, dottedKeys(names, kindFor(names)))),
    partial: (paths) => framed(partialReader(() => parse, nestedKeys(paths, kindFor(paths.flat())))),
  }
  const read = offerColumns(
    framed((source) => parseLines(source, parse)),
    offer,
  )
  return { name: 'json', text: true, splittable: options.lines === true, read } as InputFormat<R>
}

describeFormat(json, jsonDescriptor, journalDescriptor)

async function* readRecords(source: SplitSource, { records, documents }: JsonOptions, readLines: Reader) {
  const given = documents ? DOCUMENTS : records === undefined ? undefined : new ArraysAt(plainPath(records))
  const trail = given ? undefined : await findCloudTrail(source.bytes)
  const selection: Selection = given ?? trail?.events ?? TOP_LEVEL
  const unread = altered(source, { bytes: trail?.bytes ?? source.bytes })
  const lines = new ByteWriter()
  for await (const stretch of stretchesOf(unread, selection)) {
    lines.at = 0
    stretch.writeLines(lines)
    for await (const batch of readLines(sourceOfLines(source, stretch, lines.written())))
      yield placedIn(stretch, batch)
  }
}

/** Line 1 of a stretch's lines is its first record. */
const recordAt = ({ line = 1 }: Place) => line - 1

function sourceOfLines(source: SplitSource, stretch: Stretch, lines: Buffer): SplitSource {
  async function* bytes() {
    yield lines
  }
  const reject = (record: BadRecord) => source.reject(malformed(stretch, recordAt(record.place), record))
  return altered(source, { bytes: bytes(), start: 0, end: Infinity, maxRecordBytes: Infinity, reject })
}

/** Changes the batch itself, whose class tells a query that it has columns. */
function placedIn(stretch: Stretch, batch: Batch<unknown>): Batch<unknown> {
  const placeInLines = batch.place.bind(batch)
  batch.place = (index) => stretch.placeAt(stretch.bounds[2 * recordAt(placeInLines(index))])
  return batch
}
