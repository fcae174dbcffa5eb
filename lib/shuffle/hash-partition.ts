import { checkKind, type Kind } from '../base/arguments.js'
import { ByteWriter } from '../bytes/byte-writer.js'
import { type Key, writeKey } from '../bytes/keys.js'

const REDUCERS: Kind = [(value) => Number.isInteger(value) && Number(value) > 0, 'a whole number above 0']
const text = new ByteWriter()

/** Spreads keys over part files by hash. For a string or bytes, it picks the part that Hadoop picks. */
export function hashPartition(key: Key, reducers: number): number {
  checkKind("hashPartition()'s number of reducers", reducers, REDUCERS)
  text.at = 0
  if (typeof key === 'string') text.text(key)
  else if (key instanceof Uint8Array) text.append(key)
  else writeKey(text, key)
  let hash = 1
  for (let at = 0; at < text.at; at++) hash = (Math.imul(hash, 31) + text.view.getInt8(at)) | 0
  return (hash & 0x7fffffff) % reducers
}
