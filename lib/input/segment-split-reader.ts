// Reads one segment of a shared input, as the split with the same span would be read if the file were plain.

import type { ByteStream } from '../../codecs/codec.js'
import { BlockReader, type BlockStore, forRunner } from '../scratch/blocks.js'
import { DamageError, FormatError, type InputFormat, type Place } from './format.js'
import type { OpenedSplit } from './open-split.js'
import type { Piece, PieceAnswer, PieceRequest, SegmentStart } from './segments.js'
import type { InputFile } from './split.js'
import { type ReadOptions, SplitReader } from './split-reader.js'

interface SegmentOptions extends ReadOptions {
  readonly store: BlockStore
  askRunner(request: PieceRequest): Promise<PieceAnswer | undefined>
}

/** The file's stored bytes are its reader's to count, so this one's split is empty. */
export class SegmentSplitReader<R> extends SplitReader<R> {
  constructor(
    file: InputFile,
    private readonly segment: SegmentStart,
    format: InputFormat<R>,
    protected override readonly options: SegmentOptions,
  ) {
    const start = segment.number === 0 ? 0 : segment.start
    super({ file, start, end: start }, format, options)
  }

  protected override async open(): Promise<OpenedSplit> {
    const { number, start } = this.segment
    const opened: OpenedSplit = {
      bytes: this.bytesFrom(start, ({ segment }) => {
        if (segment.number > number) opened.end = Math.min(opened.end, segment.start)
      }),
      start,
      end: Infinity,
      offsetsAreAbsolute: true,
      encoding: 'utf-8',
    }
    return opened
  }

  protected override head(): ByteStream {
    return this.split.file.isStream ? this.bytesFrom(undefined, () => {}) : super.head()
  }

  protected override async lineOf({ line }: Place): Promise<number | undefined> {
    return line === undefined ? undefined : this.segment.linesBefore + line
  }

  /** With no `start`, from the first byte. `entering` hears of each piece before any of its bytes is given. */
  private async *bytesFrom(start: number | undefined, entering: (piece: Piece) => void): ByteStream {
    const store = forRunner(this.options.store)
    for (let at = start, before: { path: string; position: number } | undefined; ; ) {
      const { piece, fault } = (await this.options.askRunner({ ask: 'piece', at: at ?? 0 })) ?? {}
      if (fault) throw new (fault.isDamage ? DamageError : FormatError)(fault.message)
      if (!piece) return
      if (at !== undefined && piece.start > at)
        throw new FormatError(
          'the format went back too far into a pipe. Save it to a file, or use --workers 1.',
        )
      entering(piece)
      const reader = new BlockReader(store, piece, piece.path === before?.path ? before.position : 0)
      while (reader.position < piece.bytes) yield reader.nextToKeep()
      before = { path: piece.path, position: reader.position }
      at = piece.end
    }
  }
}
