// `-reducer aggregate`. A key is `Function:id`, and its values are folded by that function.

import { RiffleError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { compareBytes } from '../../shuffle/record.js'
import { BulkError } from '../../task/bulk.js'
import { doubleText } from './java-text.js'
import type { Stage } from './stage.js'

/** The fold of one key's values. */
interface Fold {
  add(value: string): void
  /** The combiner's output: values that give the same result when another fold adds them. */
  partial(): Iterable<string>
  result(): string
}

function simpleFold<T>(
  parse: (text: string) => T,
  join: (a: T, b: T) => T,
  print: (value: T) => string = String,
) {
  return (): Fold => {
    let total: T | undefined
    const result = () => print(total as T)
    return {
      add(text) {
        total = total === undefined ? parse(text) : join(total, parse(text))
      },
      partial: () => [result()],
      result,
    }
  }
}

function parseLong(text: string): bigint {
  const value = /^[+-]?\d{1,40}$/.test(text) ? BigInt(text) : undefined
  if (value !== undefined && value === BigInt.asIntN(64, value)) return value
  throw new RiffleError(`${describe(text)} is not a whole number of 64 bits`)
}

function parseDouble(text: string): number {
  const [, number] =
    /^([+-]?(?:NaN|Infinity|(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?))[dDfF]?$/.exec(text.trim()) ?? []
  if (number === undefined) throw new RiffleError(`${describe(text)} is not a number`)
  return Number(number) + 0 // a sum starts at 0, so it is never -0
}

function distinct(): Fold {
  const seen = new Set<string>()
  return { add: (value) => seen.add(value), partial: () => seen, result: () => String(seen.size) }
}

/** A value may end with a tab and how often it was seen. The result describes those counts. */
function histogram(): Fold {
  const counts = new Map<string, number>()
  return {
    add(text) {
      const cut = text.lastIndexOf('\t')
      const value = cut < 0 ? text : text.slice(0, cut)
      counts.set(value, (counts.get(value) ?? 0) + (cut < 0 ? 1 : Number(parseLong(text.slice(cut + 1)))))
    },
    partial: () => Array.from(counts, ([value, count]) => `${value}\t${count}`),
    result() {
      const sorted = Float64Array.from(counts.values()).sort()
      const { length } = sorted
      const mean = sorted.reduce((sum, count) => sum + count, 0) / length
      const deviation = Math.sqrt(
        sorted.reduce((sum, count) => sum + (count - mean) * (count - mean), 0) / length,
      )
      const ranks = [0, length >> 1, length - 1].map((rank) => sorted[rank])
      return [length, ...ranks, doubleText(mean), doubleText(deviation)].join('\t')
    },
  }
}

const greater = <T>(a: T, b: T) => (b > a ? b : a)
const lesser = <T>(a: T, b: T) => (b < a ? b : a)

const FUNCTIONS = new Map<string, () => Fold>([
  ['LongValueSum', simpleFold(parseLong, (a, b) => BigInt.asIntN(64, a + b))],
  ['LongValueMax', simpleFold(parseLong, greater)],
  ['LongValueMin', simpleFold(parseLong, lesser)],
  ['DoubleValueSum', simpleFold(parseDouble, (a, b) => a + b, doubleText)],
  ['StringValueMax', simpleFold<string>(String, greater)],
  ['StringValueMin', simpleFold<string>(String, lesser)],
  ['UniqValueCount', distinct],
  ['ValueHistogram', histogram],
])

/** Folds sorted pairs. As the combiner it keeps their keys, and as the reducer it leaves only the ids. */
export class AggregateStage implements Stage {
  private readonly group = new ByteWriter()
  private readonly written = new ByteWriter()
  private readonly key = new ByteSpan()
  private readonly value = new ByteSpan()
  private name = ''
  private fold?: Fold

  constructor(
    private readonly role: 'combiner' | 'reducer',
    private readonly next: Stage,
  ) {}

  take(key: ByteSpan, value: ByteSpan): void {
    const { group } = this
    const isSame = compareBytes(key.view, key.start, key.end, group.view, 0, group.at) === 0
    if (!isSame) this.finishGroup()
    try {
      this.fold ??= this.startGroup(key)
      this.fold.add(textOf(value))
    } catch (cause) {
      if (!(cause instanceof RiffleError)) throw cause
      const problem = `aggregate cannot fold the key ${describe(this.name)}: ${cause.message}.`
      throw new BulkError(problem, { cause })
    }
  }

  settle(): Promise<void> | undefined {
    return this.next.settle()
  }

  end(): Promise<void> {
    this.finishGroup()
    return this.next.end()
  }

  private startGroup(key: ByteSpan): Fold {
    this.group.at = 0
    key.copyTo(this.group)
    this.name = textOf(key)
    const start = FUNCTIONS.get(this.name.slice(0, Math.max(0, this.name.indexOf(':'))))
    if (start) return start()
    throw new RiffleError(
      `it must be a function, a colon and an id. The functions are ${[...FUNCTIONS.keys()].join(', ')}`,
    )
  }

  private finishGroup(): void {
    const { fold, group, written, name } = this
    if (!fold) return
    this.fold = undefined
    const isLast = this.role === 'reducer'
    for (const text of isLast ? [fold.result()] : fold.partial()) {
      written.at = 0
      if (isLast) written.text(name.slice(name.indexOf(':') + 1))
      else written.copy(group, 0, group.at)
      const valueAt = written.at
      written.text(text)
      this.next.take(this.key.over(written, 0, valueAt), this.value.over(written, valueAt, written.at))
    }
  }
}

/** Most values are one digit, which needs no call into Node. */
function textOf({ bytes, start, end }: ByteSpan): string {
  return end - start === 1 && bytes[start] < 0x80
    ? String.fromCharCode(bytes[start])
    : bytes.toString('utf8', start, end)
}
