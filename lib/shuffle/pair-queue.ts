// Pairs of a short text and a number, as records, on their way to a key table: the hot path of a word count.
// V8 compiles a store into a constant array to one instruction, so a thread has just one array. The queue that is
// in use has its records there, and any other has set its own aside.

import { viewOf, writeSimpleText } from '../bytes/byte-writer.js'
import * as constants from '../kernel/constants.js'
import type { RecordWriter } from './record.js'

// V8 would load an import each time that it is used.
const { FLOAT_VALUE, FLOAT_VALUE_BYTES, KEY_END, SHORT_HEADER_BYTES, STRING_KEY } = constants

/** Enough pairs to repay a call to the kernel, and few enough to stay in the first-level cache. */
export const QUEUE_BYTES = 8 << 10
const SHORT_KEY_CHARS = 64

const bytes = Buffer.allocUnsafeSlow(QUEUE_BYTES + 4 * SHORT_KEY_CHARS)
const view = viewOf(bytes)
let inUse: PairQueue | undefined

/** As `writeSimpleText`. Most text is ASCII, and a loop with no branch finds that out as it copies. */
function writeText(at: number, text: string): number {
  const { length } = text
  let seen = 0
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index)
    seen |= code | (code - 2)
    bytes[at + index] = code
  }
  return (seen & ~0x7f) === 0 ? at + length : writeSimpleText(bytes, at, text)
}

/** It must be emptied as soon as it holds `QUEUE_BYTES`. */
export class PairQueue {
  usedBytes = 0
  private records = 0
  private setAside?: Buffer

  /** False if the key is too long or too odd, and nothing has been added. */
  add(key: string, value: number): boolean {
    if (key.length > SHORT_KEY_CHARS) return false
    if (inUse !== this) this.use()
    const keyAt = this.usedBytes + SHORT_HEADER_BYTES
    const textEnd = writeText(keyAt + 1, key)
    if (textEnd < 0) return false
    view.setInt32(this.usedBytes, (textEnd + 1 - keyAt) | (FLOAT_VALUE_BYTES << 16), true)
    bytes[keyAt] = STRING_KEY
    view.setUint16(textEnd, KEY_END | (FLOAT_VALUE << 8), true)
    view.setFloat64(textEnd + 2, value, true)
    this.usedBytes = textEnd + 1 + FLOAT_VALUE_BYTES
    this.records++
    return true
  }

  emptyInto(out: RecordWriter): void {
    if (this.records === 0) return
    if (inUse !== this) this.use()
    out.addRecords({ bytes, view }, 0, this.usedBytes)
    out.records += this.records
    this.usedBytes = this.records = 0
  }

  private use(): void {
    if (inUse?.records) inUse.setAside = Buffer.from(bytes.subarray(0, inUse.usedBytes))
    this.setAside?.copy(bytes)
    this.setAside = undefined
    inUse = this
  }
}
