// Reads some fields of a format's records, as columns where the format offers them.

import { offerOf } from '../../formats/columns/offers.js'
import type { RowTest } from '../../formats/columns/row-tests.js'
import type { InputFormat } from '../../input/format.js'
import { withFileTimes } from './inputs.js'
import { type PathUse, type RecordTask, ScannedRecord } from './scanned-record.js'
import type { Spelling } from './spelling.js'

/** The formats whose records are strings, or the groups that a pattern finds in them. */
const TEXT_FORMATS = ['lines', 'multiline', 'regex']

export interface RecordSource extends PathUse {
  readonly input: InputFormat
  /** The names of the fields that are read. */
  readonly fields?: readonly string[]
  /** For a format that is stored by column: whether `r` or `line` is read, and what lets it skip rows. */
  readonly whole?: boolean
  readonly needs?: readonly RowTest[]
}

export class Scan {
  /** Its batches are for `ScannedRecord.enter`. */
  readonly format: InputFormat

  constructor(
    private readonly spelling: Spelling,
    private readonly source: RecordSource,
  ) {
    const { input, fields = [], whole: isWhole, needs: tests } = source
    const { instantOf } = spelling.clock
    const read = offerOf(input)?.columns(fields, { isWhole, tests, instantOf }) ?? input.read
    this.format = { ...input, read: input.text && fields.length > 0 ? withFileTimes(read) : read }
  }

  record(task: RecordTask): ScannedRecord {
    const { input, fields = [] } = this.source
    return new ScannedRecord(fields, TEXT_FORMATS.includes(input.name), this.spelling, task, this.source)
  }

  /** For a file that is no task's input, so that nothing is counted. */
  recordOfFile(file: string): ScannedRecord {
    return this.record({ file, count() {} })
  }
}
