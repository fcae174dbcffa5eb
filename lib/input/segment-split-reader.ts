// Reads one segment of a shared input, as the split with the same span would be read if the file were plain.

import type { ByteStream } from '../../codecs/codec.js'
import { message, option } from '../base/message.js'
import { BlockReader, forRunner } from '../scratch/blocks.js'
import { copyShared } from '../scratch/memory-files.js'
import { DamageError, FormatError, type InputFormat, type Place } from './format.js'
import { type OpenedSplit, openSplit } from './open-split.js'
import type { Piece, SegmentStart, Sharing } from './segments.js'
import { type InputFile, wholeFile } from './split.js'
import { SplitReader, type SplitReadOptions } from './split-reader.js'

const CHUNK_BYTES = 128 << 10

/** Its split is empty, because the input's one reader has already counted the stored bytes. */
export class SegmentSplitReader<R> extends SplitReader<R> {
  constructor(
    file: InputFile,
    private readonly segment: SegmentStart,
    format: InputFormat<R>,
    protected override readonly options: SplitReadOptions & Sharing,
  ) {
    const start = segment.number === 0 ? 0 : segment.start
    super({ file, start, end: start }, format, options)
  }

  protected override async open(): Promise<OpenedSplit> {
    // A pipe's first task starts before the reader has found where its text begins.
    const isUnknown = this.segment.number === 0 && this.split.file.isStream
    const first = isUnknown ? await this.options.askRunner({ ask: 'piece', at: 0 }) : undefined
    const { number, start, end = Infinity } = first?.piece?.segment ?? this.segment
    const opened: OpenedSplit = {
      bytes: this.bytesFrom(start, ({ segment }) => {
        if (segment.number > number) opened.end = Math.min(opened.end, segment.start)
      }),
      start,
      end,
      offsetsAreAbsolute: true,
    }
    return opened
  }

  protected override head(): ByteStream {
    return this.split.file.isStream ? this.bytesFrom() : super.head()
  }

  protected override async lineOf({ line }: Place): Promise<number | undefined> {
    return line === undefined ? undefined : this.segment.linesBefore + line
  }

  /** With no `start`, from the first byte. `onPiece` is called before each piece's bytes are yielded. */
  private async *bytesFrom(start?: number, onPiece?: (piece: Piece) => void): ByteStream {
    for (let at = start, before: Piece | undefined; ; ) {
      const { piece, isLost, fault } = (await this.options.askRunner({ ask: 'piece', at: at ?? 0 })) ?? {}
      if (fault) throw new (fault.isDamage ? DamageError : FormatError)(fault.message)
      if (!piece) return
      if (at !== undefined && piece.start > at)
        throw new FormatError(
          message`the format went back too far into a pipe. Save it to a file, or use ${option('workers', 1)}.`,
        )
      onPiece?.(piece)
      // A piece that has grown is read from where it ended before.
      const earlier = before?.start === piece.start ? before : undefined
      const from = earlier?.end ?? piece.start
      yield* isLost ? this.decompressAgain(from, piece.end) : this.bytesOf(piece, earlier)
      before = piece
      at = piece.end
    }
  }

  private *bytesOf({ place, start, end }: Piece, earlier?: Piece): Generator<Buffer> {
    if (typeof place !== 'number') {
      const position = typeof earlier?.place === 'object' ? earlier.place.bytes : 0
      const reader = new BlockReader(forRunner(this.options.store), place, position)
      while (reader.position < place.bytes) yield reader.nextToKeep()
      return
    }
    // Copied, because a format may keep what it is given, and the slot will be used again.
    for (let at = earlier?.end ?? start; at < end; at += CHUNK_BYTES) {
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, end - at))
      copyShared(chunk, this.options.slots[place].subarray(at - start, at - start + chunk.length))
      yield chunk
    }
  }

  private async *decompressAgain(start: number, end: number): ByteStream {
    const opened = await openSplit(wholeFile(this.split.file), this.format, this.options)
    let at = opened.start
    for await (const chunk of opened.bytes) {
      yield chunk.subarray(Math.max(0, start - at), end - at)
      at += chunk.length
      if (at >= end) return
    }
    throw new DamageError('it ended sooner when it was read again')
  }
}
