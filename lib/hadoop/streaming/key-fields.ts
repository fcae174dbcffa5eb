// The `-k` options of KeyFieldBasedPartitioner and KeyFieldBasedComparator: which bytes of a key they select,
// and those bytes encoded so that byte order is the comparator's order.
//
//   field = key(null) | key(bytes) | NUMBER decimal 00          with every bit flipped for `r`

import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import type { ByteWriter } from '../../bytes/byte-writer.js'
import { writeKey } from '../../bytes/keys.js'
import { invert, writeDecimal } from '../../bytes/sortable-decimal.js'
import { matchesAt } from './protocols.js'
import type { KeyField } from './spec.js'

const KEY_OPTION = /^-k([1-9]\d*)(?:\.([1-9]\d*))?[nr]*(?:,(\d+)(?:\.(\d+))?[nr]*)?$/
/** Sorts after null, which stands for a missing field. */
const NUMBER = 0x20

/** Parses options such as `-k2,2nr -k1,1`. `setting` names them in a message. */
export function parseKeyFields(setting: string, options = ''): KeyField[] {
  const words: string[] = options.replace(/-k\s+/g, '-k').match(/\S+/g) ?? []
  const shared = words.filter((word) => /^-(n|r|nr)$/.test(word))
  const keys = words.filter((word) => !shared.includes(word))
  if (keys.length === 0 && shared.length > 0) keys.push('-k1')
  return keys.map((word) => {
    const [, field, char = 1, endField = 0, endChar = 0] = KEY_OPTION.exec(word) ?? []
    if (field === undefined)
      throw new UsageError(
        `${setting} has ${describe(word)}. It takes -n, -r, -nr and -kF[.C][nr][,F[.C][nr]].`,
      )
    const flags = /[nr]/.test(word) ? word : shared.join('')
    return {
      field: Number(field),
      char: Number(char),
      endField: Number(endField),
      endChar: Number(endChar),
      numeric: flags.includes('n'),
      reverse: flags.includes('r'),
    }
  })
}

/** Finds the fields of one key after another. */
export class FieldFinder {
  private readonly separator: Buffer
  private readonly found = new ByteSpan()
  /** Where each field ends. */
  private readonly ends: number[] = []
  private fields = 0
  private key = new ByteSpan()

  constructor(separator: string) {
    this.separator = Buffer.from(separator)
  }

  open(key: ByteSpan): void {
    const { separator, ends } = this
    const { bytes, start, end } = key
    // With a separator of several bytes, Hadoop shifts each later field by the extra bytes. This must match it.
    const drift = separator.length - 1
    let fields = 0
    for (let at = start; at < end; at++) {
      if (bytes[at] === separator[0] && matchesAt(bytes, at, end, separator))
        ends[fields] = at + drift * fields++
    }
    ends[fields] = end + drift * fields
    this.fields = fields + 1
    this.key = key
  }

  /** The bytes that an option selects, or undefined if the key is too short to have them. */
  find({ field, char, endField, endChar }: KeyField): ByteSpan | undefined {
    const { key, fields } = this
    if (field > fields) return undefined
    const start = this.startOf(field) + char - 1
    if (start >= key.end) return undefined
    let end = key.end
    if (endField > 0 && endField <= fields)
      end = Math.min(end, endChar > 0 ? this.startOf(endField) + endChar : this.ends[endField - 1])
    return this.found.over(key, start, Math.max(start, end))
  }

  private startOf(field: number): number {
    return field === 1 ? this.key.start : this.ends[field - 2] + this.separator.length
  }
}

/** Appends bytes that sort as the comparator sorts the finder's key. */
export function writeSortable(out: ByteWriter, finder: FieldFinder, order: readonly KeyField[]): void {
  for (const option of order) {
    const start = out.at
    const field = finder.find(option)
    if (field && option.numeric) {
      out.byte(NUMBER)
      writeDecimal(out, field, field.start)
      out.byte(0)
    } else writeKey(out, field ?? null)
    if (option.reverse) invert(out, start)
  }
}
