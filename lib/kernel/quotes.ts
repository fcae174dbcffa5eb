import { AT_FIELD_START, IN_QUOTES } from './constants.js'
import { INPUT_AT, INPUT_BYTES, sharedKernel } from './shared-instance.js'

/** Follows a table's quotes through its bytes, which may come in pieces of any length. */
export class QuoteTracker {
  /** Whether any quoted field so far has held a line break. */
  sawQuotedBreak = false
  private state: number

  constructor(
    private readonly dialect: { separator: string; quotes: boolean; multiline: boolean; padded: boolean },
    startsInQuotes = false,
  ) {
    this.state = startsInQuotes ? IN_QUOTES : AT_FIELD_START
  }

  get isOpen(): boolean {
    return this.state === IN_QUOTES
  }

  /** Takes the next bytes. If they are whole lines, returns where the last row that ends in them does so, or 0. */
  wholeRowsEnd(bytes: Uint8Array): number {
    const { separator, quotes, multiline, padded } = this.dialect
    if (!quotes || !multiline) return bytes.length
    const { bytes: memory, exports } = sharedKernel()
    let rowsEnd = 0
    for (let start = 0; start < bytes.length; start += INPUT_BYTES) {
      const window = bytes.subarray(start, start + INPUT_BYTES)
      memory.set(window, INPUT_AT)
      const to = INPUT_AT + window.length
      this.state = exports.trackQuotes(INPUT_AT, to, separator.charCodeAt(0), Number(padded), this.state)
      if (exports.secondResult.value > 0) rowsEnd = start + exports.secondResult.value - INPUT_AT
      this.sawQuotedBreak ||= exports.thirdResult.value > 0
    }
    return this.isOpen ? rowsEnd : bytes.length
  }
}
