// Follows the quotes of a row that is too long to buffer, to find where it ends. The grammar is that of rows.ts.

import type { LinePlace } from '../../input/format.js'
import type { Dialect } from './rows.js'

const LF = 0x0a
const CR = 0x0d
const SPACE = 0x20
const QUOTE = 0x22

/** Takes the row's bytes in order, in pieces that may end anywhere. */
export class LongRow {
  /** Whether text has followed a closing quote. */
  hasFault = false
  private state: 'field start' | 'unquoted' | 'quoted' | 'at quote' | 'closed' = 'field start'

  constructor(
    private readonly dialect: Dialect,
    readonly place: LinePlace,
  ) {}

  /** Whether a line break here would be part of the row. */
  get isOpen(): boolean {
    return this.state === 'quoted'
  }

  add(bytes: Buffer): void {
    const { quotes, multiline, padded } = this.dialect
    if (!quotes || !multiline) return
    const separator = this.dialect.separator.charCodeAt(0)
    let { state } = this
    for (let at = 0; at < bytes.length; at++) {
      const byte = bytes[at]
      if (state === 'quoted') {
        if (byte === QUOTE) state = 'at quote'
      } else if (byte === separator || byte === LF || byte === CR) {
        state = 'field start'
      } else if (state === 'field start') {
        if (byte !== SPACE || !padded) state = byte === QUOTE ? 'quoted' : 'unquoted'
      } else if (state === 'at quote' && byte === QUOTE) {
        state = 'quoted'
      } else if (state !== 'unquoted') {
        state = 'closed'
        this.hasFault ||= byte !== SPACE
      }
    }
    this.state = state
  }
}
