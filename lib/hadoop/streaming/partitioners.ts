// Hadoop's partitioners, which must pick the same part file as Hadoop does.

import { isUtf8 } from 'node:buffer'
import { ByteSpan } from '../../bytes/byte-span.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import { type DataType, LONG } from './data-types.js'
import { FieldFinder } from './key-fields.js'
import type { KeyField, StreamingSpec } from './spec.js'

type KeyHash = (key: ByteSpan) => number

/** Gives the number of a key's part file. */
export function partitionerFor(spec: StreamingSpec, keyType: DataType): KeyHash {
  const hash = hashFor(spec, keyType)
  const { reducers } = spec
  return (key) => (hash(key) & 0x7fffffff) % reducers
}

function hashFor({ partitioner, keySeparator }: StreamingSpec, keyType: DataType): KeyHash {
  if (partitioner.kind === 'fields')
    return partitioner.fields.length > 0 ? fieldsHash(partitioner.fields, keySeparator) : stringHash
  if (partitioner.kind === 'binary') {
    const { left, right } = partitioner
    const indexOf = ({ start, length }: ByteSpan, offset: number) =>
      start + Math.max(0, (offset + length) % length)
    return (key) => (key.length === 0 ? 1 : bytesHash(1, key, indexOf(key, left), indexOf(key, right) + 1))
  }
  if (keyType === LONG) return ({ view, start }) => view.getInt32(start + 4)
  return (key) => bytesHash(1, key, key.start, key.end)
}

function bytesHash(seed: number, { view }: ByteSpan, start: number, end: number): number {
  let hash = seed
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + view.getInt8(at)) | 0
  return hash
}

/** Java's hash of the key as a String. */
function stringHash(key: ByteSpan): number {
  const text = key.asBuffer().toString()
  let hash = 0
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) | 0
  return hash
}

function fieldsHash(options: readonly KeyField[], separator: string): KeyHash {
  const finder = new FieldFinder(separator)
  const [repaired, repairedKey] = [new ByteWriter(), new ByteSpan()]
  /** Hadoop makes a String of the key first, which replaces what is not UTF-8. */
  function asUtf8(key: ByteSpan): ByteSpan {
    let bits = 0
    for (let at = key.start; at < key.end; at++) bits |= key.bytes[at]
    if (bits < 0x80 || isUtf8(key.asBuffer())) return key
    repaired.at = 0
    repaired.text(key.asBuffer().toString())
    return repairedKey.over(repaired, 0, repaired.at)
  }
  return (key) => {
    finder.open(asUtf8(key))
    let hash = 0
    for (const option of options) {
      const field = finder.find(option)
      if (field) hash = bytesHash(hash, field, field.start, field.end)
    }
    return hash
  }
}
