// Parquet's mix of run lengths and bit packing, for levels and for a dictionary's indexes.
//
//   run    = varint(count << 1)       the value, in whole bytes
//   packed = varint(groups << 1 | 1)  eight values a group, lowest bit first

import type { ByteWriter } from '../../../bytes/byte-writer.js'
import { writeVarint } from './thrift.js'

type Values = Uint8Array | Int32Array

const GROUP = 8

/** How many bits hold every number up to this one. */
export const bitsFor = (largest: number) => 32 - Math.clz32(largest)

/** `bits` is at most 24. */
export function writeHybrid(out: ByteWriter, values: Values, count: number, bits: number): void {
  let packedFrom = 0
  // Only the last group may be short, so a run can begin only where a group would.
  for (let at = 0; at < count; ) {
    let end = at + 1
    while (end < count && values[end] === values[at]) end++
    if (end - at < GROUP) {
      at += GROUP
      continue
    }
    writePacked(out, values, packedFrom, at, bits)
    writeVarint(out, 2 * (end - at))
    for (let shift = 0; shift < bits; shift += 8) out.byte((values[at] >>> shift) & 0xff)
    packedFrom = at = end
  }
  writePacked(out, values, packedFrom, count, bits)
}

function writePacked(out: ByteWriter, values: Values, start: number, end: number, bits: number): void {
  if (start === end) return
  writeVarint(out, 2 * Math.ceil((end - start) / GROUP) + 1)
  packBits(out, values, start, end, bits)
}

/** Fills the last group of eight with zeros. */
export function packBits(out: ByteWriter, values: Values, start: number, end: number, bits: number): void {
  const groups = Math.ceil((end - start) / GROUP)
  out.reserve(groups * bits)
  const { bytes } = out
  let { at } = out
  let held = 0
  let heldBits = 0
  for (let index = start; index < start + groups * GROUP; index++) {
    if (index < end) held |= values[index] << heldBits
    for (heldBits += bits; heldBits >= 8; heldBits -= 8) {
      bytes[at++] = held
      held >>>= 8
    }
  }
  out.at = at
}
