// Rows as records.

import type { Batch, SplitSource } from '../../input/format.js'
import type { MemberPath } from '../columns/offers.js'
import type { Zone } from '../time/calendar.js'
import { Assembly } from './assembly.js'
import { folderFieldsOf } from './folder-fields.js'
import { type Footer, readFooter } from './footer.js'
import { jsonWriterFor } from './json-text.js'
import { RowGroupReader } from './row-groups.js'
import { leavesOf, type StructNode } from './schema.js'
import { select } from './selection.js'

/** Few enough that a batch's objects die young. */
const MAX_BATCH_ROWS = 2048

export async function* recordsOf(
  { file, groups }: Footer,
  shape: StructNode,
  { maxRecordBytes }: SplitSource,
): AsyncGenerator<Batch<unknown>> {
  const leaves = leavesOf(shape)
  const assembly = new Assembly(shape, leaves)
  for await (const slice of new RowGroupReader(file, leaves, {
    maxRecordBytes,
    maxRows: MAX_BATCH_ROWS,
  }).slices(groups))
    yield { records: assembly.records(slice), place: slice.place }
}

/** With `paths`, records have only those members, and the fields of their folders. */
export async function* readRecords(
  source: SplitSource,
  zone?: Zone,
  paths?: readonly MemberPath[],
): AsyncGenerator<Batch<unknown>> {
  const footer = await readFooter(source, zone)
  if (!footer) return
  const inFolders = folderFieldsOf(source.file, footer)
  for await (const batch of recordsOf(footer, select(footer.schema, paths), source)) {
    for (const [name, value] of inFolders)
      for (const record of batch.records as Record<string, unknown>[]) record[name] = value()
    yield batch
  }
}

/** Each batch has one record: some rows as lines of JSON. */
export async function* readJsonLines(source: SplitSource): AsyncGenerator<Batch<Buffer>> {
  const footer = await readFooter(source)
  if (!footer) return
  const shape = select(footer.schema)
  const write = jsonWriterFor(shape)
  for await (const { records, place } of recordsOf(footer, shape, source))
    yield {
      records: [Buffer.from(records.map((record) => `${write(record)}\n`).join(''))],
      place,
    }
}
