// The W3C extended log format. Its entries are read by the last `#Fields:` line above them.

import { checkOptions, TEXT } from '../../base/arguments.js'
import type { ByteBatch } from '../../bytes/byte-batch.js'
import { BULK_BATCH_BYTES, without } from '../../input/byte-batches.js'
import type { Batch, InputFormat, SplitSource } from '../../input/format.js'
import { headOf } from '../../input/peek.js'
import { LineBatch, parseBatch, validLines } from '../../input/read-lines.js'
import type { AccessRecord } from '../access-log/access-log.js'
import type { AccessValue } from '../access-log/variables.js'
import { type ColumnBatch, columnBatches, type FieldScan } from '../columns/column-batch.js'
import { offerColumns, type Reader } from '../columns/offers.js'
import { recordBuilder } from '../columns/partial-records.js'
import type { Scans } from '../columns/scanned-lines.js'
import { describeFormat } from '../descriptor.js'
import { findCuts, hasOneHeader } from './cuts.js'
import { entryParser, entryScans } from './entries.js'
import {
  areSame,
  HASH,
  type Header,
  headerWith,
  isDirective,
  OPENING_BYTES,
  openingOf,
  withDirective,
} from './header.js'

/** An entry. It has the fields that its `#Fields:` line names, under `accessLog()`'s names where there are any. */
export type W3cRecord = Partial<AccessRecord> & {
  host?: string
  /** `time-taken`, in seconds. */
  request_time?: number | null
} & Record<string, AccessValue | undefined>

/** Options of `w3c()`. */
export interface W3cOptions {
  /** The names of a `#Fields:` line, for entries that have none above them. */
  fieldNames?: string
}

/** Makes batches of lines that are all under one header. */
type EntryReader = (source: SplitSource, lines: ByteBatch, firstLine: number) => Iterable<Batch<unknown>>

/** How to scan some entries, and what to make of their columns. */
type Scanning = (scans: Scans) => { scan: FieldScan; build?(batch: ColumnBatch): Batch<unknown> }

const FIRST_BYTE_OF_BOM = 0xef

function entryReader(header: Header, scanning?: Scanning): EntryReader {
  const parse = entryParser(header)
  const scans = scanning && entryScans(header)
  const { scan, build } = (scans && scanning(scans)) ?? {}
  if (!scan?.program.fits)
    return (source, lines, firstLine) => [parseBatch(source, new LineBatch(lines, firstLine), parse)]
  return function* (source, lines, firstLine) {
    for (const batch of columnBatches(source, lines, firstLine, scan, parse)) yield build?.(batch) ?? batch
  }
}

function* directivesIn(lines: ByteBatch): Generator<number> {
  for (let index = 0; index < lines.count; index++) {
    const first = lines.bytes[lines.bounds[2 * index]]
    if (first === HASH || (first === FIRST_BYTE_OF_BOM && isDirective(lines.bytesOf(index).toString())))
      yield index
  }
}

function readerOf(given: Header, scanning?: Scanning, batchBytes?: number): Reader {
  // Thousands of small files usually have one header between them.
  let last: { header: Header; read: EntryReader } | undefined
  return async function* (source) {
    const opening = source.atStart ? undefined : openingOf(await headOf(source.head(), OPENING_BYTES), given)
    let header = opening?.header ?? given
    function* batchesOf(lines: ByteBatch, firstLine = 0) {
      let line = firstLine
      function follow(index: number): void {
        header = withDirective(header, lines.bytesOf(index).toString())
        line = firstLine + index + 1
      }
      for (const entries of without(lines, directivesIn(lines), follow)) {
        if (!last || !areSame(last.header, header)) last = { header, read: entryReader(header, scanning) }
        yield* last.read(source, entries, line)
      }
    }
    yield* validLines(source, batchesOf, undefined, batchBytes)
  }
}

/** A W3C extended log, as IIS and CloudFront write it. `R` is not checked. */
export function w3c<R extends object = W3cRecord>(options: W3cOptions = {}): InputFormat<R> {
  checkOptions('w3c', options, { fieldNames: TEXT })
  const given = headerWith(options.fieldNames)
  const read = offerColumns(readerOf(given), {
    columns: (names) => readerOf(given, (scans) => ({ scan: scans.named(names) }), BULK_BATCH_BYTES),
    partial: (paths) =>
      readerOf(given, (scans) => {
        const scan = scans.members(paths)
        return { scan, build: recordBuilder(scan) }
      }),
  })
  return {
    name: 'w3c',
    text: true,
    splittable: (file) => hasOneHeader(file, given),
    findCuts: (bytes) => findCuts(bytes, given),
    read: read as Reader<R>,
  }
}

/** Exchange's tables and Windows' firewall log have a `#Fields:` line too, but none of the web's names. */
const WEB_FIELDS = /^#Fields:(?![^,]*,).*\s(?:(?:c|s|cs|sc)-\w|cs\(|x-edge-|time-taken)/i

describeFormat(w3c, {
  name: 'w3c',
  summary: 'a log with a #Fields line, as of IIS and CloudFront',
  example: '#Fields: date time c-ip cs-uri-stem sc-status\n2024-05-17 10:05:03 192.0.2.1 /docs 200\n',
  shape: 'object',
  needsHeader: true,
  flags: {
    '--field-names': {
      value: '<names>',
      help: 'the names of a #Fields line that was cut off',
      selects: true,
    },
  },
  args: ({ flags }): [W3cOptions] => [{ fieldNames: flags['--field-names'] }],
  recognise({ lines }) {
    const opensAsLog = /^#\w[\w -]*:|^\d{4}-/.test(lines[0])
    return opensAsLog && lines.some((line) => WEB_FIELDS.test(line)) ? 'signature' : undefined
  },
})
