// The ways a record of text can end.

const LF = 0x0a
const CR = 0x0d

/** Finds the ends of records, in bytes for cutting blocks and in text for cutting records. */
export interface Terminator {
  /** How many bytes of a terminator can arrive before it is known to be one. */
  readonly overlapBytes: number
  /** Whether its records are what an editor calls lines. */
  readonly countsLines: boolean
  /** The part of `bytes` whose meaning no later byte can change. */
  settled(bytes: Buffer): Buffer
  /** Where the first terminator from `from` on ends, or -1. */
  firstEnd(bytes: Buffer, from: number): number
  /** Where the last terminator from `from` on ends, or -1. */
  lastEnd(bytes: Buffer, from: number): number
  /** The records in text. A terminator at its very end starts no record. */
  cut(text: string): string[]
  /** The length of the terminator that starts at `at`. */
  lengthAt(bytes: Buffer, at: number): number
}

/** Faster than `split`, which goes through the runtime. */
function cutAt(text: string, delimiter: string): string[] {
  const records: string[] = []
  let start = 0
  for (let end = text.indexOf(delimiter); end >= 0; end = text.indexOf(delimiter, start)) {
    records.push(text.slice(start, end))
    start = end + delimiter.length
  }
  if (start < text.length) records.push(text.slice(start))
  return records
}

/** LF, CRLF or a lone CR. */
export const lineBreak: Terminator = {
  overlapBytes: 1,
  countsLines: true,
  settled: (bytes) => (bytes.at(-1) === CR ? bytes.subarray(0, -1) : bytes),
  firstEnd(bytes, from) {
    for (let at = from; at < bytes.length; at++) {
      if (bytes[at] === LF || bytes[at] === CR) return at + lineBreak.lengthAt(bytes, at)
    }
    return -1
  },
  lastEnd(bytes, from) {
    for (let at = bytes.length - 1; at >= from; at--) {
      if (bytes[at] === LF || bytes[at] === CR) return at + 1
    }
    return -1
  },
  cut: (text) => cutAt(text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text, '\n'),
  lengthAt: (bytes, at) => (bytes[at] === CR && bytes[at + 1] === LF ? 2 : 1),
}

/** One fixed string, matched from the left without overlap. */
export function delimitedBy(delimiter: string): Terminator {
  const pattern = Buffer.from(delimiter)
  const firstEnd = (bytes: Buffer, from: number) => {
    const at = bytes.indexOf(pattern, from)
    return at < 0 ? -1 : at + pattern.length
  }
  return {
    overlapBytes: pattern.length - 1,
    countsLines: delimiter === '\n' || delimiter === '\r\n',
    settled: (bytes) => bytes,
    firstEnd,
    lastEnd(bytes, from) {
      let last = -1
      for (let end = firstEnd(bytes, from); end >= 0; end = firstEnd(bytes, end)) last = end
      return last
    },
    cut: (text) => cutAt(text, delimiter),
    lengthAt: () => pattern.length,
  }
}

/** Whether a delimiter can begin inside itself, as `\n\n` does. Then only the file's start fixes its phase. */
export function overlapsItself(delimiter: Buffer): boolean {
  for (let shift = 1; shift < delimiter.length; shift++) {
    if (delimiter.subarray(shift).equals(delimiter.subarray(0, -shift))) return true
  }
  return false
}
