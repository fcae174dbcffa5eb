import { KeyReader, plainKey, STRING_KEY, writeKey } from '../../bytes/keys.js'
import { BLOCK_BYTES, BlockWriter, LENGTH_BYTES } from '../../bytes/record-file.js'
import { writeValue } from '../../bytes/values.js'
import type { OutputFormat } from '../format.js'

/** Pairs with their types intact, in a splittable and checksummed file that `records()` reads. */
export function toRecords(): OutputFormat {
  return {
    name: 'records',
    open(out) {
      const blocks = new BlockWriter(out)
      const { content } = blocks
      const keys = new KeyReader()

      function startPair(): number {
        content.reserve(LENGTH_BYTES)
        content.at += LENGTH_BYTES
        return content.at
      }

      function endPair(start: number): void {
        content.view.setUint32(start - LENGTH_BYTES, content.at - start, true)
        if (content.at >= BLOCK_BYTES) blocks.close(false)
      }

      return {
        write(key, value) {
          const start = startPair()
          try {
            writeKey(content, plainKey(key))
            writeValue(content, value)
          } catch (error) {
            content.at = start - LENGTH_BYTES
            throw error
          }
          endPair(start)
        },
        writeEncoded(from, keyAt, keyEnd, valueAt, end) {
          const start = startPair()
          // Any other key may have been flipped by desc(), which must leave no trace in the file.
          if (from.bytes[keyAt] === STRING_KEY) content.copy(from, keyAt, keyEnd)
          else writeKey(content, keys.read(from.bytes, keyAt))
          content.copy(from, valueAt, end)
          endPair(start)
          return true
        },
        end: () => blocks.close(true),
      }
    },
  }
}
