// Reads a few megabytes of an input of any size: from files spread over its list, and from places spread over each
// file that can be split. It keeps count of what it left out.

import { InputError } from '../../base/errors.js'
import type { OutlineBatch, QueryBatch } from '../../formats/columns/offers.js'
import { fetchingAhead } from '../../input/fetched-objects.js'
import {
  type Batch,
  FormatError,
  type InputFormat,
  type Place,
  type SplitCandidate,
  type SplitSource,
} from '../../input/format.js'
import { canSplit, inspect, splitsAt } from '../../input/planner.js'
import { type InputFile, type Split, wholeFile } from '../../input/split.js'
import { type Rejection, SplitReader } from '../../input/split-reader.js'
import type { Preview } from '../preview.js'

const SAMPLE_BYTES = 6 << 20
const MOST_FILES = 48
const MOST_PIECES = 8
const LEAST_PIECE_BYTES = 128 << 10
/** For a format whose places say little of how much has been decoded. */
const LEAST_RECORD_BYTES = 16
/** A bad record takes as long as this much good text. */
const BAD_RECORD_BYTES = 1024
const MOST_BATCHES = 2000
/** What a format may read to decide where a file can be split. */
const MOST_PROBED_BYTES = 16 << 20

/** Its bad records have no line numbers, for which all the file before them would be read. */
class LaterPieceReader<R> extends SplitReader<R> {
  protected override async lineOf(_: Place): Promise<undefined> {}
}

export class Sample {
  records = 0
  filesRead = 0
  /** Whether some file was read only in part, and whether any part came from after a file's start. */
  hasGaps = false
  hasLaterPieces = false
  badRecords = 0
  firstBad?: Rejection
  /** What ended the reading of a file. */
  readonly errors: InputError[] = []
  private leftBytes = SAMPLE_BYTES

  constructor(
    readonly preview: Preview,
    private readonly format: InputFormat,
    private readonly take: (batch: QueryBatch, file: InputFile) => void,
  ) {}

  async read(): Promise<this> {
    const files = this.preview.spreadFiles(MOST_FILES)
    let laterBytes = files.reduce((total, { size }) => total + size, 0)
    for (const file of fetchingAhead(files, (one) => one)) {
      laterBytes -= file.size
      const evenShare = this.leftBytes / (files.length - this.filesRead++)
      await this.readFile(file, Math.max(LEAST_PIECE_BYTES, evenShare, this.leftBytes - laterBytes))
    }
    this.hasGaps ||= this.preview.isCutShort
    return this
  }

  private async readFile(file: InputFile, shareBytes: number): Promise<void> {
    try {
      const pieces = await this.piecesOf(file, shareBytes)
      this.hasLaterPieces ||= pieces.length > 1
      for (const piece of pieces) await this.readPiece(piece, shareBytes / pieces.length)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      this.errors.push(error)
    }
  }

  /** The last is at the file's end, where its newest records are. */
  private async piecesOf(file: InputFile, shareBytes: number): Promise<Split[]> {
    const count = Math.min(MOST_PIECES, Math.floor(shareBytes / LEAST_PIECE_BYTES))
    if (file.size <= shareBytes || count < 2) return [wholeFile(file)]
    const step = (file.size - shareBytes / count) / (count - 1)
    const starts = Array.from({ length: count - 1 }, (_, at) => Math.floor((at + 1) * step))
    const inspected = await inspect(file, this.options)
    const movable = inspected.compressed ? undefined : starts
    const verdict = await canSplit(inspected, probingLittle(this.format), this.options, movable)
    return verdict ? splitsAt(inspected.file, verdict === true ? starts : verdict) : [wholeFile(file)]
  }

  private async readPiece(piece: Split, mostBytes: number): Promise<void> {
    const badRecords = {
      spend: () => void this.badRecords++,
      record: ([first]: Rejection[]) => {
        this.firstBad ??= first
      },
    }
    const format: InputFormat = { ...this.format, read: (source) => this.firstBatches(source, mostBytes) }
    const reader =
      piece.start === 0
        ? this.preview.reader(piece, format, badRecords)
        : new LaterPieceReader(piece, format, { ...this.options, badRecords })
    for await (const batch of reader.batches()) {
      this.records += batch.records.length
      this.take(batch, piece.file)
    }
  }

  /** Here even a batch with no good record is seen, so a file of bad ones is not read to its end. */
  private async *firstBatches(source: SplitSource, mostBytes: number): AsyncGenerator<Batch<unknown>> {
    let [takenBytes, records, batches] = [0, 0, 0]
    const badBefore = this.badRecords
    for await (const batch of this.format.read(source)) {
      if (takenBytes > mostBytes || ++batches > MOST_BATCHES) {
        this.hasGaps = true
        break
      }
      const { length } = batch.records
      records += length
      const reached = length > 0 ? batch.place(length - 1).offset - source.start : takenBytes
      takenBytes = Math.max(
        reached,
        ((batch as OutlineBatch).recordBytes ?? LEAST_RECORD_BYTES) * records,
        BAD_RECORD_BYTES * (this.badRecords - badBefore),
      )
      yield batch
    }
    this.leftBytes -= takenBytes
  }

  private get options() {
    const { encoding, maxRecordBytes } = this.preview.settings
    return { encoding, maxRecordBytes, codecs: [], salvage: false, audience: 'query' as const }
  }
}

/** A format that would have to read much of a file to split it says that it cannot. */
function probingLittle(format: InputFormat): InputFormat {
  const { splittable } = format
  if (typeof splittable !== 'function') return format
  async function* firstBytes(file: SplitCandidate) {
    let leftBytes = MOST_PROBED_BYTES
    for await (const chunk of file.bytes()) {
      if (leftBytes < 0) throw new FormatError('it is too long to scan')
      leftBytes -= chunk.length
      yield chunk
    }
  }
  return { ...format, splittable: (file) => splittable({ ...file, bytes: () => firstBytes(file) }) }
}
