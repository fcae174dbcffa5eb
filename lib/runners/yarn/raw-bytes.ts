// Converts runs to and from Streaming's rawbytes, for Hadoop's shuffle.
//
//   pair = keyBytes:i32be  route[4] sortKey map:u32be ordinal:u48be  valueBytes:i32be  value
//
// Hadoop sorts keys as unsigned bytes, and does not define the order of equal ones. No sort key is a prefix of
// another, so what follows it only breaks ties, and it breaks them in input order.

import { RiffleError } from '../../base/errors.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { BLOCK_BYTES, type Block, type Blocks } from '../../kernel/block.js'
import type { Cursor } from '../../shuffle/cursor.js'
import { compareBytes, RecordWriter } from '../../shuffle/record.js'

const LENGTH_BYTES = 4
const ROUTE_BYTES = 4
const ORDER_BYTES = 10
const CHUNK_BYTES = 256 << 10
/** Hadoop's hash of four zero bytes. Each byte then adds itself, times a power of 31. */
const HASH_OF_ZEROS = 31 ** 4

/** The four bytes that Hadoop's BinaryPartitioner sends to this reducer. */
export function routeTo(reducer: number, reducers: number): number {
  const wanted = (((reducer - HASH_OF_ZEROS) % reducers) + reducers) % reducers
  return [3, 2, 1, 0].reduce((route, power) => (route << 8) | (Math.floor(wanted / 31 ** power) % 31), 0)
}

/** Frames the records of one map task. */
export class PairFramer {
  records = 0
  private readonly cuts: ByteWriter[]

  /** `cuts` are the first sort keys of the reducers after the first. */
  constructor(
    private readonly map: number,
    cuts: readonly Uint8Array[],
  ) {
    this.cuts = cuts.map((key) => {
      const cut = new ByteWriter(key.length)
      cut.append(key)
      return cut
    })
  }

  /** The pairs of the task's next run. A chunk lasts until the next is asked for. */
  *frame(run: Cursor): Generator<Buffer> {
    const { cuts } = this
    const out = new ByteWriter(2 * CHUNK_BYTES)
    let reducer = 0
    let route = routeTo(reducer, cuts.length + 1)
    while (run.step()) {
      while (reducer < cuts.length && !isBefore(run, cuts[reducer]))
        route = routeTo(++reducer, cuts.length + 1)
      this.writePair(out, route, run)
      if (out.at < CHUNK_BYTES) continue
      yield out.written()
      out.at = 0
    }
    if (out.at > 0) yield out.written()
  }

  private writePair(out: ByteWriter, route: number, run: Cursor): void {
    const { keyAt, valueAt, end } = run
    out.reserve(2 * LENGTH_BYTES + ROUTE_BYTES + ORDER_BYTES + end - keyAt)
    const { view } = out
    view.setInt32(out.at, ROUTE_BYTES + valueAt - keyAt + ORDER_BYTES)
    view.setInt32(out.at + LENGTH_BYTES, route)
    out.at += LENGTH_BYTES + ROUTE_BYTES
    out.copy(run, keyAt, valueAt)
    view.setUint32(out.at, this.map)
    view.setUint16(out.at + 4, this.records / 2 ** 32)
    view.setUint32(out.at + 6, this.records++)
    view.setInt32(out.at + ORDER_BYTES, end - valueAt)
    out.at += ORDER_BYTES + LENGTH_BYTES
    out.copy(run, valueAt, end)
  }
}

function isBefore(record: Cursor, cut: ByteWriter): boolean {
  return compareBytes(record.view, record.keyAt, record.valueAt, cut.view, 0, cut.at) < 0
}

/** The records in the pairs that Hadoop gives a reducer. */
export class PairBlocks implements Blocks {
  private readonly input = new ByteWriter(CHUNK_BYTES)
  private readonly records = new RecordWriter()
  private pairAt = 0

  /** `read` blocks until it has put some bytes in a buffer, and returns how many: 0 at the end. */
  constructor(private readonly read: (into: Buffer) => number) {}

  next(): Block | undefined {
    const { records } = this
    records.clear()
    while (records.finishedAt < BLOCK_BYTES / 2 && this.addRecord());
    return records.asBlock()
  }

  private addRecord(): boolean {
    const { input, records } = this
    if (!this.fill(LENGTH_BYTES)) return false
    const keyEnd = LENGTH_BYTES + input.view.getInt32(this.pairAt)
    this.fill(keyEnd + LENGTH_BYTES)
    const end = keyEnd + LENGTH_BYTES + input.view.getInt32(this.pairAt + keyEnd)
    this.fill(end)

    const at = this.pairAt
    records.begin()
    records.copy(input, at + LENGTH_BYTES + ROUTE_BYTES, at + keyEnd - ORDER_BYTES)
    const valueAt = records.at
    records.copy(input, at + keyEnd + LENGTH_BYTES, at + end)
    records.finish(valueAt)
    this.pairAt += end
    return true
  }

  /** Reads until this much of the next pair is here. False if there is no next pair. */
  private fill(bytes: number): boolean {
    const { input } = this
    while (input.at - this.pairAt < bytes) {
      input.discard(this.pairAt)
      this.pairAt = 0
      input.reserve(CHUNK_BYTES)
      const length = this.read(input.bytes.subarray(input.at, input.at + CHUNK_BYTES))
      if (length === 0 && input.at === 0) return false
      if (length === 0) throw new RiffleError("Hadoop's shuffle ended in the middle of a record.")
      input.at += length
    }
    return true
  }
}
