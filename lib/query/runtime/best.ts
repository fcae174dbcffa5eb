// Spares the shuffle the rows that cannot be among the first few of a sort.

import { ByteWriter } from '../../bytes/byte-writer.js'
import { Descending, writeKey } from '../../bytes/keys.js'
import { compareBytes } from '../../shuffle/record.js'

/** Past this, it holds no more keys, and its bar stays where it is. */
const MAX_HELD_BYTES = 2 << 20
const BYTES_PER_KEY = 160

/** The first part of a key as a number that ascends, or NaN if it is no number. Most keys lose on that alone. */
function leadOf(key: unknown): number {
  const first: unknown = Array.isArray(key) ? key[0] : key
  if (first instanceof Descending) return typeof first.key === 'number' ? -first.key : Number.NaN
  return typeof first === 'number' ? first : Number.NaN
}

/** The first keys that one task has seen. */
export class Best {
  private readonly key = new ByteWriter()
  /** A key must sort before this, once enough have. */
  private readonly bar = new ByteWriter()
  private barLead = Number.NaN
  private readonly held: { bytes: Buffer; lead: number }[] = []
  private heldBytes = 0

  constructor(private readonly count: number) {}

  /** False if `count` earlier keys sort before this one, or with it. */
  admits(given: unknown): boolean {
    const lead = leadOf(given)
    return !(lead > this.barLead) && this.admitsEncoded(given, lead)
  }

  private admitsEncoded(given: unknown, lead: number): boolean {
    const { key, bar, held, count } = this
    key.at = 0
    writeKey(key, given)
    if (count === 0 || (bar.at > 0 && compareBytes(key.view, 0, key.at, bar.view, 0, bar.at) >= 0))
      return false
    if (this.heldBytes + key.at > MAX_HELD_BYTES) return true
    held.push({ bytes: Buffer.copyBytesFrom(key.written()), lead })
    this.heldBytes += BYTES_PER_KEY + key.at
    if (held.length < 2 * count) return true
    held.sort((a, b) => a.bytes.compare(b.bytes)).length = count
    this.heldBytes = held.reduce((total, { bytes }) => total + BYTES_PER_KEY + bytes.length, 0)
    bar.at = 0
    bar.append(held[count - 1].bytes)
    this.barLead = held[count - 1].lead
    return true
  }
}

/** Counts off the first rows of each run of rows that share a key. */
export class FirstOfEach {
  private key = new ByteWriter()
  private last = new ByteWriter()
  private left = 0

  constructor(private readonly count: number) {}

  /** Whether there is room for one more row with this key. */
  admits(given: unknown): boolean {
    const { key, last } = this
    key.at = 0
    writeKey(key, given)
    if (compareBytes(key.view, 0, key.at, last.view, 0, last.at) !== 0) {
      this.key = last
      this.last = key
      this.left = this.count
    }
    return this.left-- > 0
  }
}
