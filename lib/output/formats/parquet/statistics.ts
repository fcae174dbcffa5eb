// The least and greatest value of a column chunk, by which readers skip row groups.

import { ByteWriter } from '../../../bytes/byte-writer.js'
import { DOUBLE, endOf, FLOAT, LENGTH_BYTES, type Physical } from './physical.js'
import type { ThriftStruct } from './thrift.js'

/** Longer ones would swell the footer, which is held until the file ends. */
const MAX_BOUND_BYTES = 256

export class Statistics {
  nulls = 0
  /** The least and the greatest of each page, as plain values. Undefined once they cannot be given. */
  private candidates?: ByteWriter = new ByteWriter(64)

  constructor(private readonly physical: Physical) {}

  /** Takes in some plain values. */
  add(values: ByteWriter): void {
    if (!this.candidates || values.at === 0) return
    const bounds = this.boundsOf(values)
    if (!bounds || bounds.some(({ length }) => length > MAX_BOUND_BYTES)) this.candidates = undefined
    else for (const bound of bounds) this.candidates.append(bound)
  }

  /** Parquet's `Statistics`. */
  finish(): ThriftStruct {
    const { candidates, physical } = this
    const bounds = candidates?.at ? this.boundsOf(candidates) : undefined
    const [min, max] =
      bounds?.map((bound) => Buffer.from(bound.subarray(physical.bytes ? 0 : LENGTH_BYTES))) ?? []
    // Either zero may be among the values, so the format asks for -0 as the least and +0 as the greatest.
    if (min && (physical === FLOAT || physical === DOUBLE)) {
      if (isZero(min)) min[min.length - 1] = 0x80
      if (isZero(max)) max[max.length - 1] = 0
    }
    return { 3: BigInt(this.nulls), 5: max, 6: min }
  }

  /** Undefined if one is NaN, which readers order in different ways. */
  private boundsOf(values: ByteWriter): Buffer[] | undefined {
    const { physical } = this
    const { bytes, view } = values
    let least = 0
    let greatest = 0
    for (let at = 0; at < values.at; at = endOf(physical, view, at)) {
      const order = physical.compare(values, at, least)
      if (Number.isNaN(order)) return undefined
      if (order < 0) least = at
      else if (physical.compare(values, at, greatest) > 0) greatest = at
    }
    return [least, greatest].map((at) => bytes.subarray(at, endOf(physical, view, at)))
  }
}

const isZero = (float: Buffer) => (float.length === 4 ? float.readFloatLE() : float.readDoubleLE()) === 0
