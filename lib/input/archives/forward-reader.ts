// Many short reads at rising offsets, as listing an archive needs them.

import type { ByteStream } from '../../../codecs/codec.js'
import { Cursor } from './cursors.js'
import type { StoredArchive } from './unpacking.js'

const BUFFER_BYTES = 64 << 10

export interface ForwardReader {
  /** `length` bytes from `offset`, or fewer if the content ends first. */
  readAt(offset: number, length: number): Promise<Buffer>
  /** Where the content ends and, if it is not whole, why. Known once a read has come up short. */
  ending(): { readonly size: number; readonly damage?: string }
  close?(): Promise<void>
}

/** Over stored bytes. It does not read what it skips, and it can go back too. */
export function seekingReader(archive: StoredArchive): ForwardReader {
  let start = 0
  let buffered: Buffer = Buffer.alloc(0)
  return {
    async readAt(offset, length) {
      if (offset < start || offset + length > start + buffered.length) {
        buffered = await archive.readAt(offset, Math.max(length, BUFFER_BYTES))
        start = offset
      }
      return buffered.subarray(offset - start, offset - start + length)
    },
    ending: () => archive,
  }
}

/** Over a stream, which it has to make in order to skip it. */
export function streamReader(bytes: ByteStream): ForwardReader {
  const cursor = new Cursor(bytes)
  return {
    async readAt(offset, length) {
      const pieces: Buffer[] = []
      for (let at = offset; at < offset + length; ) {
        const piece = (await cursor.pieceAt(at)).subarray(0, offset + length - at)
        if (piece.length === 0) break
        pieces.push(piece)
        at += piece.length
      }
      return pieces.length === 1 ? pieces[0] : Buffer.concat(pieces)
    },
    ending: () => ({ size: cursor.end, damage: cursor.damage?.message }),
    close: () => cursor.close(),
  }
}
