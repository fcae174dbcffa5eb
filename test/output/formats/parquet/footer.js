// What a Parquet file's footer declares, by the numbers of parquet.thrift.

import { readFileSync } from 'node:fs'
import { ByteInput } from '../../../../dist/lib/formats/parquet/byte-input.js'
import { Struct } from '../../../../dist/lib/formats/parquet/thrift.js'

const PHYSICAL = ['BOOLEAN', 'INT32', 'INT64', 'INT96', 'FLOAT', 'DOUBLE', 'BYTE_ARRAY']
const CODECS = { 1: 'SNAPPY', 2: 'GZIP', 4: 'BROTLI', 6: 'ZSTD', 7: 'LZ4_RAW' }

function footerOf(path) {
  const bytes = readFileSync(path)
  return new Struct(new ByteInput(bytes.subarray(-8 - bytes.readUInt32LE(bytes.length - 8))))
}

export function rowGroupsOf(path) {
  return Array.from(footerOf(path).structs(4), (group) => {
    const chunks = Array.from(group.structs(1), (chunk) => chunk.struct(3))
    const bounds = chunks.map((chunk) => [6, 5].map((id) => chunk.struct(12).binary(id)))
    return { rows: group.integer(3), codec: CODECS[chunks[0].integer(4)], bounds }
  })
}

/** Of the leaves, by name. */
export function typesOf(path) {
  const leaves = [...footerOf(path).structs(2)].filter((element) => element.has(1))
  return Object.fromEntries(leaves.map((leaf) => [String(leaf.binary(4)), typeOf(leaf)]))
}

function typeOf(leaf) {
  const logical = leaf.struct(10)
  if (logical?.choice === 5) return `DECIMAL(${leaf.integer(8)},${leaf.integer(7)})`
  if (logical?.choice === 8)
    return `TIMESTAMP(${['MILLIS', 'MICROS', 'NANOS'][logical.struct(8).struct(2).choice - 1]})`
  return { 1: 'STRING', 6: 'DATE', 12: 'JSON' }[logical?.choice] ?? PHYSICAL[leaf.integer(1)]
}
