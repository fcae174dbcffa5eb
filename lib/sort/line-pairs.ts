// A line as a pair whose key sorts as the line should, so that the shuffle needs no comparator.
// Each line is stored once: in the key if it breaks ties, and otherwise as the value.
//
//   no keys          line
//   keys             [key…, line]
//   keys, -s or -u   [key…] → line

import { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { bytesKeyEnd, copyBytesKey, Descending } from '../bytes/keys.js'
import { writeDecimal } from '../bytes/sortable-decimal.js'
import type { Cursor } from '../shuffle/cursor.js'
import { afterBlanks, findKey } from './fields.js'
import type { LineOrder } from './line-order.js'

const directed = (span: ByteSpan, reverse: boolean) => (reverse ? new Descending(span) : span)

/** Turns lines into pairs and back. `key` and `value` are made once, from spans that each line reuses. */
export class LinePairs {
  readonly line = new ByteSpan()
  readonly key: unknown
  readonly value?: ByteSpan
  private readonly parts: readonly ByteSpan[]
  private readonly buffer = new ByteWriter()

  constructor(private readonly order: LineOrder) {
    const { keys, ties } = order
    this.parts = keys.map(() => new ByteSpan())
    const elements = keys.map(({ reverse }, index) => directed(this.parts[index], reverse))
    if (ties === 'input') this.value = this.line
    else elements.push(directed(this.line, ties === 'descending'))
    this.key = elements.length === 1 ? elements[0] : elements
  }

  /** Whether the whole line is the key, and all of the pair. */
  get lineIsKey(): boolean {
    return this.key === this.line
  }

  /** Updates `key` for the current `line`. */
  findKeys(): void {
    const { keys, separator } = this.order
    const { line, parts, buffer } = this
    buffer.at = 0
    for (let index = 0; index < keys.length; index++) {
      const part = findKey(line, keys[index], separator, parts[index])
      if (!keys[index].numeric) continue
      const start = buffer.at
      writeDecimal(buffer, part, afterBlanks(part, part.start))
      part.over(buffer, start, buffer.at)
    }
  }

  /** Points `line` at the line in a cursor's record. Arrays and values each open with a byte for their type. */
  lineIn(cursor: Cursor): ByteSpan {
    const { line, parts, buffer } = this
    if (this.value) return line.over(cursor, cursor.valueAt + 1, cursor.end)
    const bracket = parts.length > 0 ? 1 : 0
    let lineAt = cursor.keyAt + bracket
    for (let left = parts.length; left > 0; left--) lineAt = bytesKeyEnd(cursor, lineAt)
    buffer.at = 0
    copyBytesKey(buffer, cursor, lineAt, cursor.valueAt - bracket)
    return line.over(buffer, 0, buffer.at)
  }
}
