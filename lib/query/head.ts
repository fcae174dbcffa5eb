// The first lines of a file, by which its format is recognised. JSON may be one line of any length, so of a file that
// opens as JSON does, little more is read than one record may hold.

import type { InputFormat } from '../input/format.js'
import { readLines } from '../input/read-lines.js'
import type { InputFile } from '../input/split.js'
import type { Preview } from './preview.js'

const MAX_LINES = 100
/** A pipe may be slow to give more. */
const MIN_PIPED_LINES = 5
const OPENING_BYTES = 64 << 10

/** Lines. If none that has text is short enough to be read, the file's opening stands for them. */
const firstLines: InputFormat<string> = {
  name: 'lines',
  text: true,
  splittable: false,
  async *read(source) {
    let opening = Buffer.alloc(0)
    let mayBeJson = false
    async function* bytes() {
      let leftBytes = source.maxRecordBytes + OPENING_BYTES
      for await (const chunk of source.bytes) {
        if (opening.length < OPENING_BYTES) {
          opening = Buffer.concat([opening, chunk.subarray(0, OPENING_BYTES - opening.length)])
          mayBeJson = /^\s*[[{]/.test(opening.toString('latin1', 0, 1024))
        }
        yield chunk
        leftBytes -= chunk.length
        if (mayBeJson && leftBytes < 0) return
      }
    }
    let hasText = false
    for await (const batch of readLines({ ...source, bytes: bytes() })) {
      hasText ||= batch.records.some((line) => line.trim() !== '')
      yield batch
    }
    if (mayBeJson && !hasText) yield { records: [opening.toString().trim()], place: () => ({ offset: 0 }) }
  },
}

export async function firstLinesOf(file: InputFile, preview: Preview): Promise<string[]> {
  const lines = await preview.first(file, firstLines, file.isStream ? MIN_PIPED_LINES : MAX_LINES)
  return lines.slice(0, MAX_LINES)
}
