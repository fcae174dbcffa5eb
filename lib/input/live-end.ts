// The end of a plain file of text, which its writer may not have finished.
//
// A last line with no terminator is usually whole, so it is left out only on evidence: the file has just changed
// and the line is no record, or the file has grown since it was listed and the line has still not ended.

import type { ByteStream } from '../../codecs/codec.js'
import type { BadRecord, Place } from './format.js'
import { type FileAccount, type InputFile, writtenMsOf } from './split.js'
import { assertOnlyGrown } from './stored-bytes.js'

const RECENT_MS = 60_000
const LINE_BREAKS = [Buffer.from('\n'), Buffer.from('\r')]
/** Enough of the file's last bytes to tell its last record from the one before. */
const KEPT_BYTES = 256

/** Whether a file's writer may still be at work. The store's clock may be a little ahead. */
export function wasJustWritten(file: InputFile): boolean {
  if (file.isStream || file.member || file.isImmutable) return false
  return Math.abs(Date.now() - writtenMsOf(file)) < RECENT_MS
}

/** Where a record ends at the latest. Its text may have LF for each CRLF. */
export function furthestEndOf({ place, text }: BadRecord): number {
  const record = text.toString()
  return place.offset + Buffer.byteLength(record) + record.split('\n').length - 1
}

/** Watches one split's bytes, and notes in its account what is left out. */
export class LiveEnd {
  private readonly terminators: readonly Buffer[]
  private at = 0
  private lastBytes: Buffer = Buffer.alloc(0)
  /** Whether the end has been reached in the middle of a line that may yet be finished. */
  private isOpen = false
  private hasGrown = false

  constructor(
    private readonly file: InputFile,
    private readonly account: FileAccount,
    private readonly maxRecordBytes: number,
    delimiter?: Buffer,
  ) {
    this.terminators = delimiter ? [delimiter] : LINE_BREAKS
  }

  /** The same bytes, of which the first is at `start`. */
  async *watch(bytes: ByteStream, start: number): ByteStream {
    const keptBytes = KEPT_BYTES + this.terminators[0].length
    this.at = start
    for await (const chunk of bytes) {
      this.at += chunk.length
      const recent = chunk.length < keptBytes ? Buffer.concat([this.lastBytes, chunk]) : chunk
      this.lastBytes = recent.subarray(-keptBytes)
      yield chunk
    }
    if (this.lastLine().length === 0) return
    // Reading goes past the listed size only in search of the line's end. Conversion to UTF-8 may lengthen it too.
    this.hasGrown = this.at > this.file.size && (await assertOnlyGrown(this.file)) > this.file.size
    this.isOpen = this.hasGrown || wasJustWritten(this.file)
  }

  /** Leaves out the last line, which starts at `offset`, if the file has grown into it. */
  readonly skipsLastLine = (offset: number): boolean => this.hasGrown && this.leaveOut(offset)

  /** Leaves out a bad record if it runs to the end of an unfinished line. */
  skipsBad(record: BadRecord): boolean {
    if (!this.isOpen || record.hasEnded) return false
    // The kept bytes may start inside a character.
    const ending = this.lastLine()
      .toString()
      .replace(/^\ufffd+/, '')
    return (
      furthestEndOf(record) >= this.at &&
      record.text.toString().endsWith(ending) &&
      this.skipsFrom(record.place)
    )
  }

  /** Leaves out a record that the file ends inside, if it ends in an unfinished line. */
  skipsFrom({ offset }: Place): boolean {
    return this.isOpen && this.at - offset <= this.maxRecordBytes && this.leaveOut(offset)
  }

  private leaveOut(offset: number): true {
    this.account.unfinishedBytes = Math.max(this.account.unfinishedBytes ?? 0, this.at - offset)
    return true
  }

  /** What follows the last terminator, or the end of that. */
  private lastLine(): Buffer {
    const { lastBytes } = this
    const ends = this.terminators.map((terminator) => {
      const at = lastBytes.lastIndexOf(terminator)
      return at < 0 ? 0 : at + terminator.length
    })
    return lastBytes.subarray(Math.max(...ends))
  }
}
