// Where a W3C log can be cut.
// Invariant: a split starts only where the file's opening header is in force, so it need read no other.

import type { ByteStream } from '../../../codecs/codec.js'
import { countGarbage } from '../../base/gc.js'
import type { Cuts, SplitCandidate } from '../../input/format.js'
import { LULL, wholeLines } from '../../input/pauses.js'
import { peek } from '../../input/peek.js'
import {
  areSame,
  HASH,
  type Header,
  hasDates,
  OPENING_BYTES,
  type Opening,
  openingOf,
  withDirective,
} from './header.js'

const LF = 0x0a
const CR = 0x0d
const LAST_BYTE_OF_BOM = 0xbf

/** Follows a file's directives, without decoding its entries. */
class HeaderTracker {
  /** Whether a directive has changed how entries are read. A server that restarts writes the same ones again. */
  hasVaried = false
  private header: Header
  private aboveBytes: number
  private lastByte = LF
  /** The bytes so far of a directive that has not ended. */
  private partial?: Buffer
  /** Set once it has met what it cannot follow. */
  private isLost = false

  constructor(private readonly opening: Opening) {
    this.header = opening.header
    this.aboveBytes = opening.entryAt
  }

  /** Takes the next chunk. Returns whether all of it is entries under the opening header. */
  add(chunk: Buffer): boolean {
    let at = Math.min(this.aboveBytes, chunk.length)
    this.aboveBytes -= at
    let isPlain = !this.partial
    if (this.partial) at = this.readDirective(chunk, 0)
    for (at = chunk.indexOf(HASH, at); at >= 0 && !this.isLost; at = chunk.indexOf(HASH, at + 1)) {
      const before = chunk[at - 1] ?? this.lastByte
      // The reader takes a directive after a byte order mark too, and this may be the end of one.
      if (before === LAST_BYTE_OF_BOM) this.lose()
      if (before !== LF && before !== CR) continue
      isPlain = false
      at = this.readDirective(chunk, at)
    }
    this.lastByte = chunk.at(-1) ?? this.lastByte
    return isPlain && !this.isLost && areSame(this.header, this.opening.header)
  }

  /** Returns where it ends, or else where the chunk does. */
  private readDirective(chunk: Buffer, from: number): number {
    let end = from
    while (end < chunk.length && chunk[end] !== LF && chunk[end] !== CR) end++
    const line = Buffer.concat([this.partial ?? Buffer.alloc(0), chunk.subarray(from, end)])
    if (line.length > OPENING_BYTES) this.lose()
    this.partial = end === chunk.length && !this.isLost ? line : undefined
    if (end < chunk.length) this.follow(withDirective(this.header, line.toString()))
    return end
  }

  private follow(header: Header): void {
    const { date } = hasDates(header.fields) ? this.opening.header : header
    this.hasVaried ||= !areSame({ ...header, date }, this.opening.header)
    this.header = header
  }

  private lose(): void {
    this.isLost = this.hasVaried = true
  }
}

async function track(file: ByteStream, given: Header) {
  const { head, bytes } = await peek(
    file,
    OPENING_BYTES,
    (chunk, head) => chunk === LULL && openingOf(wholeLines(head()), given) !== undefined,
  )
  const opening = openingOf(head, given)
  return { bytes, tracker: opening && new HeaderTracker(opening) }
}

/** Whether every entry of a file is under the same header. */
export async function hasOneHeader(file: SplitCandidate, given: Header): Promise<boolean> {
  // The search would decompress the whole file on one core, which defeats splitting.
  if (file.compressed) return false
  const { bytes, tracker } = await track(file.bytes(), given)
  try {
    if (!tracker) return false
    for await (const chunk of bytes) {
      tracker.add(chunk)
      countGarbage(chunk.length)
      if (tracker.hasVaried) return false
    }
    return true
  } finally {
    await bytes.return()
  }
}

/** For any other file: the ends of the lines that are under its opening header. */
export async function findCuts(file: ByteStream, given: Header): Promise<Cuts> {
  const { bytes, tracker } = await track(file, given)
  return { bytes, lastCutIn: (chunk) => (tracker?.add(chunk) ? chunk.lastIndexOf(LF) : -1) }
}
