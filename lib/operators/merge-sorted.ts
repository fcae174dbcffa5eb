// The shuffle's merge over streams. Only keys become bytes; the records themselves pass through untouched.

import { Readable } from 'node:stream'
import { checkKeyOf, checkKind, checkOptions, hasMethods, type Kind, SIGNAL } from '../base/arguments.js'
import { RiffleError } from '../base/errors.js'
import { describe } from '../base/text.js'
import type { ReadableOf } from '../base/typed-streams.js'
import { type Key, KeyReader, writeKey } from '../bytes/keys.js'
import type { Block } from '../kernel/block.js'
import { MERGE_HAS_ENDED, MERGE_IS_FULL } from '../kernel/constants.js'
import { Tournament } from '../kernel/tournament.js'
import { compareBytes, keyStart, RecordWriter } from '../shuffle/record.js'
import type { Unannotated } from '../task/definition.js'
import { blameRecord } from './operator.js'
import { PulledStream } from './pulled-stream.js'

/** Room in the merge for a key. A longer one gets more. */
const KEY_BYTES = 256

const STREAMS: Kind = [(value) => hasMethods(value, Symbol.iterator), 'an array of streams']
const STREAM: Kind = [
  (value) => hasMethods(value, Symbol.asyncIterator) || hasMethods(value, Symbol.iterator),
  'a stream or an iterable',
]

/** One stream, and its current record. */
class MergeInput<T> {
  record?: T
  private readonly records: AsyncIterator<T>
  /** The current key and the previous one, each as a record with no value. */
  private keys = [new RecordWriter(), new RecordWriter()]
  private count = 0

  constructor(
    stream: Readable,
    private readonly name: string,
    private readonly keyOf: (record: T) => Key,
  ) {
    this.records = stream[Symbol.asyncIterator]()
  }

  /** Moves to the next record, and gives its key as a block. Undefined at the end. */
  async load(): Promise<Block | undefined> {
    const { done, value } = await this.records.next()
    if (done) return undefined
    const [key, before] = this.keys.reverse()
    key.clear()
    key.begin()
    this.count++
    try {
      writeKey(key, this.keyOf(value))
    } catch (error) {
      throw blameRecord(error, this.count, value)
    }
    key.finish(key.at)
    const [keyAt, beforeAt] = [keyStart(key.view, 0), keyStart(before.view, 0)]
    if (this.count > 1 && compareBytes(key.view, keyAt, key.at, before.view, beforeAt, before.at) < 0)
      throw this.outOfOrder(key, before)
    this.record = value
    return key.asBlock()
  }

  private outOfOrder(...keys: RecordWriter[]): RiffleError {
    const [key, before] = keys.map(({ bytes, view }) =>
      describe(new KeyReader().read(bytes, keyStart(view, 0))),
    )
    return new RiffleError(
      `${this.name} is out of order: its record ${this.count} has the key ${key}, after ${before}. ` +
        'Sort it by the same key first, as sortBy() does. Strings must be in the order of their UTF-8 bytes.',
    )
  }
}

async function* merged<T>(inputs: readonly MergeInput<T>[]): AsyncGenerator<T[]> {
  if (inputs.length === 0) return
  const tournament = new Tournament(inputs.map(() => KEY_BYTES))
  await Promise.all(inputs.map(async (input, index) => tournament.feed(index, await input.load())))
  // Each block is one record, so the input that runs empty had the smallest key.
  for (let stop = tournament.advance(); stop !== MERGE_HAS_ENDED; stop = tournament.advance()) {
    tournament.takeOutput(stop === MERGE_IS_FULL)
    if (stop === MERGE_IS_FULL) continue
    yield [inputs[stop].record as T]
    tournament.feed(stop, await inputs[stop].load())
  }
}

/** Merges streams that are each sorted by `keyOf`. Of equal keys, the earlier stream's come first. */
export function mergeSorted<T = Unannotated>(
  streams: Iterable<AsyncIterable<T> | Iterable<T>>,
  keyOf: (record: T) => Key,
  options: { signal?: AbortSignal | undefined } = {},
): ReadableOf<T> {
  checkOptions('mergeSorted', options, { signal: SIGNAL })
  checkKind("mergeSorted()'s first argument", streams, STREAMS)
  checkKeyOf('mergeSorted()', keyOf)
  const sources = Array.from(streams, (stream, index) => {
    checkKind(`mergeSorted()'s stream ${index + 1}`, stream, STREAM)
    return stream instanceof Readable ? stream : Readable.from(stream)
  })
  const inputs = sources.map(
    (source, index) => new MergeInput(source, `Stream ${index + 1} of ${sources.length}`, keyOf),
  )
  return new PulledStream(merged(inputs), sources, options.signal) as Readable as ReadableOf<T>
}
