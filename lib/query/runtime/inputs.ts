// What a query wraps its format in: `--regex`, `--limit`, and what a file tells of its times.

import type { QueryBatch, Reader } from '../../formats/columns/offers.js'
import { lines } from '../../formats/lines.js'
import { FileTimes } from '../../formats/time/file-times.js'
import type { InputFormat, SplitSource } from '../../input/format.js'
import { parseBatch, type TextBatch } from '../../input/read-lines.js'
import { wholeFile } from '../../input/split.js'

export function withFileTimes(read: Reader): Reader {
  return async function* (source) {
    const times = await FileTimes.of(source)
    for await (const batch of read(times.source) as AsyncIterable<QueryBatch>) {
      batch.times = times
      yield batch
    }
  }
}

/** Each of the `texts` as the named groups of a pattern. One that it does not match is a bad record, or is left out. */
export function matching(
  pattern: RegExp,
  texts: InputFormat<string> = lines(),
  { only = false } = {},
): InputFormat {
  const advice =
    texts.name === 'multiline' ? '' : '. If a record can have several lines, add --format multiline'
  function parse(line: string, source: SplitSource) {
    const groups = pattern.exec(line)?.groups
    if (groups) return { ...groups }
    if (line.trim() === '') return undefined
    if (!only)
      throw new Error(
        `it does not match --regex${advice}. To leave out what does not match, add --only-matching`,
      )
    source.countUnmatched?.(1)
    return undefined
  }
  return {
    ...texts,
    name: 'regex',
    async *read(source) {
      for await (const batch of texts.read(source))
        yield parseBatch(source, batch as TextBatch<string>, (line) => parse(line, source))
    },
  }
}

/** Counts the rows that one attempt may still write. */
export class Quota {
  left = 0
  private wake = () => {}

  constructor(private readonly rows: number) {}

  /** For `setup`: a retry starts with the full quota. */
  reset(): void {
    this.left = this.rows
  }

  take(): void {
    if (--this.left === 0) this.wake()
  }

  /** `format`, read by one task in input order, and no further once the quota is used up. */
  limiting<R>(format: InputFormat<R>): InputFormat<R> {
    return {
      ...this.stopping(format),
      splittable: false,
      plan: (files) => (files.length > 0 ? [files.map(wholeFile)] : []),
    }
  }

  /** `format`, read by each task no further than its own quota needs. */
  stopping<R>(format: InputFormat<R>): InputFormat<R> {
    return { ...format, read: (source) => this.whileLeft(format.read(source)) }
  }

  private async *whileLeft<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
    const iterator = items[Symbol.asyncIterator]()
    try {
      while (this.left > 0) {
        // The reader runs ahead of the mapper, and a pipe may never send what it is waiting for.
        const next = await new Promise<IteratorResult<T> | undefined>((resolve, reject) => {
          this.wake = () => resolve(undefined)
          iterator.next().then(resolve, reject)
        })
        if (!next || next.done) return
        yield next.value
      }
    } finally {
      iterator.return?.().catch(() => {})
    }
  }
}
