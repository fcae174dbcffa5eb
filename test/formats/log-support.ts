import { SplitReader, skipUpTo } from '../../dist/lib/input/split-reader.js'
import { localDisk } from '../../dist/lib/storage/local-disk.js'
import { sandbox } from '../support/sandbox.js'

/** A file that is removed when the test ends. */
export const logFile = (content) => sandbox().write('test.log', content)

/** A file's records, read in splits, with the text and place of each and the records that were refused. */
export async function readLog(
  path,
  format,
  { splitSize = Infinity, skipBad = 0, maxRecordBytes = 1 << 20 } = {},
) {
  const file = { ...(await localDisk.stat(path)), name: path, path, isStream: false }
  const found = { records: [], texts: [], offsets: [], rejected: [] }
  const badRecords = skipUpTo(skipBad, (rejections) => void found.rejected.push(...rejections))
  const options = { encoding: 'utf-8', codecs: [], salvage: false, maxRecordBytes, badRecords }
  for (let start = 0; start < file.size; start += splitSize) {
    const split = { file, start, end: Math.min(file.size, start + splitSize) }
    for await (const batch of new SplitReader(split, format, options).batches()) {
      for (const [index, record] of batch.records.entries()) {
        found.records.push(record)
        found.texts.push(batch.text(index))
        found.offsets.push(batch.place(index).offset)
      }
    }
  }
  return found
}

/** What a parser makes of a line: its record, or that it refused. Anything but a plain Error is a crash. */
export function outcome(parse, line) {
  try {
    return { record: parse(line) }
  } catch (error) {
    if (error.constructor !== Error && error.name !== 'InputError') throw error
    return { refused: error.message }
  }
}

/** A line with pieces put in and cut out, as `[position, charactersCut, piece]`. */
export function edited(line, edits) {
  return edits.reduce((text, [position, cut, piece]) => {
    const at = position % (text.length + 1)
    return text.slice(0, at) + piece + text.slice(at + cut)
  }, line)
}
