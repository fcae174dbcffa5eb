// A grouped query's table so far, drawn again in place while a slow pipe goes on.

import type { WriteStream } from 'node:tty'
import { styleText } from 'node:util'
import { formatCount, plural } from '../../base/text.js'

/** A line that wrapped could not be erased. */
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h']

export class DraftScreen {
  private lines = 0

  constructor(private readonly screen: WriteStream) {}

  /** Takes the lines of a table, which may have fewer than its `rows`. */
  show([header, ...body]: string[], rows: number): void {
    const room = Math.max(2, (this.screen.rows || 24) - 3)
    const dim = (text: string) => styleText('dim', text, { stream: this.screen })
    // A ranking matters most at its top, and a series of times at its end.
    const last = body.length >= rows ? room >> 1 : 0
    const first = room - last - 1
    const gap = dim(`… ${formatCount(Math.max(rows, body.length) - first - last)} more`)
    const shown =
      body.length > room ? [...body.slice(0, first), gap, ...body.slice(body.length - last)] : body
    const lines = [header, ...shown, dim(`${plural(rows, 'row')} so far. The input is still open.`)]
    this.screen.write(`${this.erasure}${NO_WRAP}${lines.join('\n')}\n${WRAP}`)
    this.lines = lines.length
  }

  /** Makes way for the result. */
  erase(): void {
    if (this.lines > 0) this.screen.write(this.erasure)
    this.lines = 0
  }

  private get erasure(): string {
    return `\r${this.lines > 0 ? `\x1b[${this.lines}A` : ''}\x1b[J`
  }
}
