// Runs formats on bytes in memory, so that a test can afford every cut, split size and chunk size.

import { FormatError } from '../../dist/lib/input/format.js'
import { OutputBuffer } from '../../dist/lib/output/format.js'

async function* chunksOf(bytes, start, chunkBytes) {
  for (let at = start; at < bytes.length; at += chunkBytes) yield bytes.subarray(at, at + chunkBytes)
}

/** As the planner decides it: a file with a fault is read whole. */
async function canSplit({ splittable }, bytes) {
  try {
    return typeof splittable === 'boolean' ? splittable : await splittable({ compressed: false, bytes })
  } catch (error) {
    if (error instanceof FormatError) return false
    throw error
  }
}

/** What a format makes of some bytes, up to its first error. It is split only if it says that it can be. */
export async function attempt(format, content, options = {}) {
  const { splitBytes = Infinity, chunkBytes = 1 << 16, maxRecordBytes = 1 << 22, codecs = [] } = options
  const bytes = Buffer.from(content)
  const from = (start) => chunksOf(bytes, start, chunkBytes)
  const result = { records: [], places: [], texts: [], rejected: [], perSplit: [], error: undefined }
  const step = (await canSplit(format, () => from(0))) ? splitBytes : Infinity
  try {
    for (let start = 0; start === 0 || start < bytes.length; start += step) {
      const bounds = {
        atStart: start === 0,
        start,
        end: start + step < bytes.length ? start + step : Infinity,
      }
      const reject = (record) => result.rejected.push(record)
      const source = { ...bounds, bytes: from(start), head: () => from(0), maxRecordBytes, codecs, reject }
      const before = result.records.length
      for await (const batch of format.read(source)) {
        batch.records.forEach((record, index) => {
          result.records.push(record)
          result.places.push(batch.place(index))
          result.texts.push(batch.text?.(index))
        })
      }
      result.perSplit.push(result.records.length - before)
    }
  } catch (error) {
    result.error = error
  }
  return result
}

/** The records in some bytes. Throws on any fault. */
export async function recordsIn(format, content, options) {
  const { records, rejected, error } = await attempt(format, content, options)
  if (error) throw error
  if (rejected.length > 0) throw new Error(rejected[0].reason)
  return records
}

/** The file that a format makes of some pairs, and its two halves. */
export function partOf(format, pairs, write = (writer, [key, value]) => writer.write(key, value)) {
  const out = new OutputBuffer()
  const writer = format.open(out)
  for (const pair of pairs) write(writer, pair)
  writer.end?.()
  const body = out.written()
  return { header: out.header, body, file: Buffer.concat([out.header ?? Buffer.alloc(0), body]) }
}
