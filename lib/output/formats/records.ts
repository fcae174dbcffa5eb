import { checkNoOptions } from '../../base/arguments.js'
import { bytesKeyEnd, KeyReader, plainKey, writeKey } from '../../bytes/keys.js'
import { LENGTH_BYTES, RECORD_BLOCK_BYTES, RecordBlockWriter } from '../../bytes/record-file.js'
import { writeValue } from '../../bytes/values.js'
import { STRING_KEY } from '../../kernel/constants.js'
import { keyLength, keyStart, recordEnd } from '../../shuffle/record.js'
import type { OutputFormat } from '../format.js'

/** Pairs with their types intact, in a splittable and checksummed file that `records()` reads. */
export function toRecords(...none: []): OutputFormat {
  checkNoOptions('toRecords', none)
  return {
    name: 'records',
    extension: '.records',
    open(out) {
      const blocks = new RecordBlockWriter(out)
      const { content } = blocks
      const keys = new KeyReader()

      function startPair(): number {
        content.reserve(LENGTH_BYTES)
        content.at += LENGTH_BYTES
        return content.at
      }

      function endPair(start: number): void {
        content.view.setUint32(start - LENGTH_BYTES, content.at - start, true)
        if (content.at >= RECORD_BLOCK_BYTES) blocks.close(false)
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
        writeEncoded(block, first, prefixBytes) {
          const { bytes, view } = block
          for (let at = first; at < block.end; at = recordEnd(view, at)) {
            const start = startPair()
            const keyAt = keyStart(view, at) + prefixBytes
            // Any other key may have been flipped by desc(), which must leave no trace in the file.
            if (bytes[keyAt] === STRING_KEY) content.copy(block, keyAt, bytesKeyEnd(block, keyAt))
            else writeKey(content, keys.read(bytes, keyAt))
            content.copy(block, keyStart(view, at) + keyLength(view, at), recordEnd(view, at))
            endPair(start)
          }
          return block.end
        },
        end: () => blocks.close(true),
      }
    },
  }
}
