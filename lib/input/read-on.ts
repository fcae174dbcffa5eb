// For a format whose last record may end some lines after its split does.

import type { ByteStream } from '../../codecs/codec.js'
import type { ByteSource } from './byte-batches.js'
import type { SplitSource } from './format.js'

const LINE_BREAKS = [0x0a, 0x0d]

/** A source of the split's lines and those after them, until `isDone`. `terminators` are the bytes that end a line. */
export function readingOn(source: SplitSource, isDone: () => boolean, terminators = LINE_BREAKS): ByteSource {
  const { atStart, start, maxRecordBytes, skipsLastLine } = source
  async function* neededBytes(): ByteStream {
    let offset = start
    let ownsLine = atStart
    for await (const chunk of source.bytes) {
      offset += chunk.length
      ownsLine ||= terminators.some((byte) => chunk.includes(byte))
      // A split in which no line starts must not read on through a long line.
      if (!ownsLine && offset >= source.end) return
      yield chunk
      if (isDone()) return
    }
  }
  return { atStart, start, maxRecordBytes, skipsLastLine, end: Infinity, bytes: neededBytes() }
}
