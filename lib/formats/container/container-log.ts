import { checkOptions, FLAG } from '../../base/arguments.js'
import { BULK_BATCH_BYTES } from '../../input/byte-batches.js'
import type { Batch, InputFormat, SplitSource } from '../../input/format.js'
import { LineBatch, parseBatch } from '../../input/read-lines.js'
import { ScanProgram } from '../../kernel/field-scanner.js'
import { columnOfKey } from '../../kernel/line-syntax.js'
import { appSyntax } from '../app-log/syntax.js'
import { type ColumnBatch, columnBatches } from '../columns/column-batch.js'
import { offerColumns, type Reader } from '../columns/offers.js'
import { recordBuilder } from '../columns/partial-records.js'
import { dottedKeys, type KeyScan, nestedKeys } from '../columns/wanted-keys.js'
import { describeFormat } from '../descriptor.js'
import { LINE_END } from './line-list.js'
import { originOf } from './origin.js'
import { isDisplaced, type LineContext, lineParser } from './parser.js'
import { isContainerLog, mayBeContainerLog } from './recognise.js'
import { type WholeLines, wholeLines } from './whole-lines.js'

/** Options of `containerLog()`. */
export interface ContainerLogOptions {
  /** Leaves the `time` of Docker's json-file as the text that it is there. */
  dockerTimeAsText?: boolean
}

/** A line that a container wrote, with the fields of its message if that is JSON or logfmt. */
export interface ContainerRecord {
  /** The wrapper's. If that has none, this is the message's own, as the text or the number that it is there. */
  time?: Date
  stream?: 'stdout' | 'stderr'
  container?: string
  pod?: string
  namespace?: string
  /** The message's own field of this name, or else all of its text. */
  message: string
  // biome-ignore lint/suspicious/noExplicitAny: as with JSON.parse, only the caller knows the type.
  [field: string]: any
}

type BatchMaker = (lines: WholeLines) => Iterable<Batch<unknown>>

/** `makerFor` is called once for each split. */
function reader(
  { dockerTimeAsText = false }: ContainerLogOptions,
  makerFor: (source: SplitSource, context: LineContext) => BatchMaker,
  batchBytes?: number,
): Reader {
  return async function* (source) {
    const origin = originOf(source.file)
    let batchesOf: BatchMaker | undefined
    for await (const lines of wholeLines(source, batchBytes)) {
      batchesOf ??= makerFor(source, { ...origin, isRuntimeFile: lines.isRuntimeFile, dockerTimeAsText })
      yield* batchesOf(lines)
    }
  }
}

function wholeRecords(source: SplitSource, context: LineContext): BatchMaker {
  const parse = lineParser(context)
  return ({ lines, firstLine }) => [parseBatch(source, new LineBatch(lines, firstLine), parse)]
}

/** Gives each ColumnBatch, or else the records that `build` makes of it. */
function scanned({ keys, columnOf, program }: KeyScan, build?: (batch: ColumnBatch) => Batch<unknown>) {
  const wantsDisplaced = keys.some(({ parent, name }) => parent === 0 && isDisplaced(name))
  const text = appSyntax(columnOfKey(keys, 'time'), columnOfKey(keys, 'level'), 0)
  return (source: SplitSource, context: LineContext): BatchMaker => {
    const scan = {
      columnOf,
      program: new ScanProgram({ kind: 'container', keys, text, ...context }, program.columns),
    }
    if (wantsDisplaced || !scan.program.fits) return wholeRecords(source, context)
    const parse = lineParser(context)
    return function* ({ lines, firstLine }) {
      for (const batch of columnBatches(source, lines, firstLine, scan, parse)) yield build?.(batch) ?? batch
    }
  }
}

/** The logs of containers: Kubernetes' CRI files, Docker's json-file, and what Compose and kubectl print. */
export function containerLog<R = ContainerRecord>(options: ContainerLogOptions = {}): InputFormat<R> {
  checkOptions('containerLog', options, { dockerTimeAsText: FLAG })
  const read = offerColumns(reader(options, wholeRecords), {
    columns: (names) => reader(options, scanned(dottedKeys(names)), BULK_BATCH_BYTES),
    partial(paths) {
      const scan = nestedKeys(paths)
      return reader(options, scanned(scan, recordBuilder(scan)))
    },
  })
  return { name: 'container', text: true, delimiter: LINE_END, splittable: true, read } as InputFormat<R>
}

describeFormat(containerLog, {
  name: 'container',
  summary: 'Kubernetes, Docker and Compose, with the fields of each message',
  example:
    '2024-01-31T09:00:00.5Z stdout P {"level":"info",\n2024-01-31T09:00:00.6Z stderr F starting\n' +
    '2024-01-31T09:00:00.7Z stdout F "ms":12}\n',
  shape: 'object',
  // A query reads such text as a time, and can still take it apart as it could in NDJSON.
  args: () => [{ dockerTimeAsText: true }],
  recognise: (head) => (isContainerLog(head) ? 'signature' : undefined),
  alsoReads: mayBeContainerLog,
})
