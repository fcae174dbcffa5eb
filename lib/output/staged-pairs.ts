// Pairs that wait in a record file until their output can be written. A record's key is the pair's folder, if it
// has one, and its value is the pair's own bytes, so that a shuffle can move it without decoding it.

import { ByteSpan } from '../bytes/byte-span.js'
import { ByteWriter, viewOf } from '../bytes/byte-writer.js'
import { type Key, KeyReader, writeKey } from '../bytes/keys.js'
import { readValue, writeValue } from '../bytes/values.js'
import type { Memory } from '../kernel/block.js'
import type { OutputFormat, Survey } from './format.js'
import { toRecords } from './formats/records.js'

export type StagedPair = [folder: string | null, bytes: Buffer]

const keys = new KeyReader()

/** Stages the pairs of an output. It throws now what that output would throw, as far as it can tell. */
export function stagingFormat({ partitioning }: OutputFormat, survey?: Survey): OutputFormat {
  return {
    name: 'staged pairs',
    open(out) {
      const file = toRecords().open(out)
      const pair = new ByteWriter()
      const span = new ByteSpan()
      function stage(key: Key, value: unknown): string | null {
        const folder = partitioning?.folderOf(key, value) ?? null
        pair.at = 0
        writeKey(pair, key)
        writeValue(pair, value)
        survey?.add(key, value)
        return folder
      }
      const write = (key: Key, value: unknown) => file.write(stage(key, value), span.over(pair, 0, pair.at))
      return { write, check: stage, writeRow: (row) => write(null, row), end: () => file.end?.() }
    },
  }
}

export function pairIn(memory: Memory, start: number, end: number): [key: Key, value: unknown] {
  const key = keys.read(memory.bytes, start)
  return [key, readValue(memory, keys.end, end)]
}

export function pairOf([, bytes]: StagedPair): [key: Key, value: unknown] {
  return pairIn({ bytes, view: viewOf(bytes) }, 0, bytes.length)
}
