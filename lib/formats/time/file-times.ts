// What a file tells of times that leave something out: its date gives their year, and its start their order.
// Invariant: every split of a file is told the same.

import { once } from '../../base/once.js'
import { altered, type SplitSource } from '../../input/format.js'
import { LULL } from '../../input/pauses.js'
import { peek } from '../../input/peek.js'
import { type DateOrder, timeAt } from './grammar.js'
import { openingTime } from './opening.js'
import { dateOrderOf, type TimeHints } from './reader.js'

const HEAD_BYTES = 64 << 10
const FIRST_LINE_BYTES = 256
const BETWEEN_KEY_AND_VALUE = /^"?(?:=|: ?)"?/

/** The hints for a missing year. A pipe is being written now. */
export function yearHints(source: SplitSource): TimeHints {
  return {
    writtenMs: once(() => source.changedMs ?? Date.now()),
    sameIfWrittenWithin: source.sameIfChangedWithin,
  }
}

export class FileTimes {
  private readonly hints = new Map<string, TimeHints>()

  private constructor(
    readonly source: SplitSource,
    private readonly head: Buffer,
  ) {}

  /** Looks at the start of a split's file. The split must then be read from the `source` of the result. */
  static async of(source: SplitSource): Promise<FileTimes> {
    const start = source.atStart ? source.bytes : source.head()
    const { head, bytes } = await peek(start, HEAD_BYTES, (chunk) => chunk === LULL)
    if (!source.atStart) await bytes.return()
    const rest = source.atStart ? altered(source, { bytes }) : source
    return new FileTimes(rest, Buffer.from(head.subarray(0, HEAD_BYTES)))
  }

  /** For a field. If the file has no key of this name, the times that open its lines stand for it. */
  hintsFor(name = ''): TimeHints {
    let hints = this.hints.get(name)
    if (!hints) {
      hints = { ...yearHints(this.source), dateOrder: once(() => this.dateOrder(name)) }
      this.hints.set(name, hints)
    }
    return hints
  }

  /** Whether a line at the file's start passes a test. It is nearly always the first that does. */
  someLine(test: (line: string) => boolean): boolean {
    const linesIn = (bytes: number) => this.head.toString('utf8', 0, bytes).split(/[\r\n]+/)
    return linesIn(FIRST_LINE_BYTES).some(test) || linesIn(HEAD_BYTES).some(test)
  }

  private dateOrder(name: string): DateOrder | undefined {
    // The head may end within a date.
    const text = this.head.toString('utf8').replace(/[\d/.-]{1,10}$/, '')
    const key = name.slice(name.lastIndexOf('.') + 1)
    const values = (key === '' ? [] : text.split(key)).flatMap((after, at, pieces) => {
      const between = at > 0 && !/\w/.test(pieces[at - 1].slice(-1)) && BETWEEN_KEY_AND_VALUE.exec(after)
      return between ? [timeAt(after, between[0].length)] : []
    })
    return dateOrderOf(values.some(Boolean) ? values : text.split(/[\r\n]+/).map(openingTime))
  }
}
