// The shuffle's merge over streams. Only keys become bytes; the records themselves pass through untouched.

import { Readable } from 'node:stream'
import { checkKeyOf, checkOptions } from '../base/arguments.js'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Key, KeyReader, writeKey } from '../bytes/keys.js'
import { LoserTree } from '../shuffle/loser-tree.js'
import { Cursor, compareBytes } from '../shuffle/record.js'
import type { Unannotated } from '../task/definition.js'
import { blameRecord, type ReadableOf } from './operator.js'
import { PulledStream } from './pulled-stream.js'

/** The record at the front of one stream. A cursor cannot wait, so `load` comes before each `step`. */
class Front<T> extends Cursor {
  record?: T
  private readonly records: AsyncIterator<T>
  private keys = [new ByteWriter(), new ByteWriter()]
  private count = 0
  private isLoaded = false

  constructor(
    stream: Readable,
    private readonly name: string,
    private readonly keyOf: (record: T) => Key,
  ) {
    super()
    this.records = stream[Symbol.asyncIterator]()
  }

  step(): boolean {
    return this.isLoaded
  }

  async load(): Promise<void> {
    const { done, value } = await this.records.next()
    this.isLoaded = !done
    if (done) return
    const [key, before] = this.keys.reverse()
    key.at = 0
    this.count++
    try {
      writeKey(key, this.keyOf(value))
    } catch (error) {
      throw blameRecord(error, this.count, value)
    }
    if (compareBytes(key.view, 0, key.at, before.view, 0, before.at) < 0) throw this.disorder(key, before)
    this.record = value
    this.view = key.view
    this.valueAt = key.at
  }

  private disorder(...keys: ByteWriter[]): RiffleError {
    const [key, before] = keys.map(({ bytes }) => describe(new KeyReader().read(bytes, 0)))
    return new RiffleError(
      `${this.name} is out of order: its record ${this.count} has the key ${key}, after ${before}. ` +
        'Sort it by the same key first, as sortBy() does. Strings must be in the order of their UTF-8 bytes.',
    )
  }
}

async function* merged<T>(fronts: readonly Front<T>[]): AsyncGenerator<T[]> {
  await Promise.all(fronts.map((front) => front.load()))
  for (const tree = new LoserTree(fronts); tree.step(); ) {
    const front = fronts[tree.winner]
    yield [front.record as T]
    await front.load()
  }
}

/** Merges streams that are each sorted by `keyOf`. Of equal keys, the earlier stream's come first. */
export function mergeSorted<T = Unannotated>(
  streams: Iterable<AsyncIterable<T> | Iterable<T>>,
  keyOf: (record: T) => Key,
  options: { signal?: AbortSignal } = {},
): ReadableOf<T> {
  checkOptions('mergeSorted', options, ['signal'])
  checkKeyOf('mergeSorted()', keyOf)
  const sources = Array.from(streams, (stream) =>
    stream instanceof Readable ? stream : Readable.from(stream),
  )
  const fronts = sources.map(
    (source, index) => new Front(source, `Stream ${index + 1} of ${sources.length}`, keyOf),
  )
  return new PulledStream(merged(fronts), sources, options.signal)
}
