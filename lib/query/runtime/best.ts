// Spares the shuffle the rows that cannot be among the first few of a sort.

import { ByteWriter } from '../../bytes/byte-writer.js'
import { writeKey } from '../../bytes/keys.js'
import { compareBytes } from '../../shuffle/record.js'

/** Past this, it holds no more keys, and its bar stays where it is. */
const MAX_HELD_BYTES = 2 << 20
const BYTES_PER_KEY = 128

/** The first keys that one task has seen. */
export class Best {
  private readonly key = new ByteWriter()
  /** A key must sort before this, once enough have. */
  private readonly bar = new ByteWriter()
  private readonly held: Buffer[] = []
  private heldBytes = 0

  constructor(private readonly count: number) {}

  /** False if `count` earlier keys sort before this one, or with it. */
  admits(given: unknown): boolean {
    const { key, bar, held, count } = this
    key.at = 0
    writeKey(key, given)
    if (count === 0 || (bar.at > 0 && compareBytes(key.view, 0, key.at, bar.view, 0, bar.at) >= 0))
      return false
    if (this.heldBytes + key.at > MAX_HELD_BYTES) return true
    held.push(Buffer.copyBytesFrom(key.written()))
    this.heldBytes += BYTES_PER_KEY + key.at
    if (held.length < 2 * count) return true
    held.sort(Buffer.compare).length = count
    this.heldBytes = held.reduce((bytes, { length }) => bytes + BYTES_PER_KEY + length, 0)
    bar.at = 0
    bar.append(held[count - 1])
    return true
  }
}
