// The `-k` options of KeyFieldBasedPartitioner and KeyFieldBasedComparator: which bytes of a key they mean,
// and those bytes in a form whose plain order is the comparator's.
//
//   field  = null | bytes | number, each as a key, with every bit flipped for `r`
//   number = ZERO | POSITIVE magnitude | NEGATIVE ~magnitude
//   magnitude = wholeDigits:u32be digits END          with no leading or trailing zeros that do not count

import { UsageError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { ByteSpan } from '../../bytes/byte-span.js'
import type { ByteWriter } from '../../bytes/byte-writer.js'
import { writeKey } from '../../bytes/keys.js'
import { writeInt } from '../../bytes/writables.js'
import { liesAt } from './protocols.js'
import type { KeyField } from './spec.js'

const KEY_OPTION = /^-k([1-9]\d*)(?:\.([1-9]\d*))?[nr]*(?:,(\d+)(?:\.(\d+))?[nr]*)?$/
const [NEGATIVE, ZERO, POSITIVE] = [0x20, 0x21, 0x22]
const END = 0x02
const [MINUS, POINT, DIGIT_0, DIGIT_9] = Buffer.from('-.09')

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
      ...{ field: Number(field), char: Number(char), endField: Number(endField), endChar: Number(endChar) },
      ...{ numeric: flags.includes('n'), reverse: flags.includes('r') },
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

  /** Moves to a key. */
  open(key: ByteSpan): void {
    const { separator, ends } = this
    const { bytes, start, end } = key
    // Hadoop misplaces each field after the first by a separator's extra bytes, and the same bytes must be chosen.
    const drift = separator.length - 1
    let fields = 0
    for (let at = start; at < end; at++) {
      if (bytes[at] === separator[0] && liesAt(bytes, at, end, separator))
        ends[fields] = at + drift * fields++
    }
    ends[fields] = end + drift * fields
    this.fields = fields + 1
    this.key = key
  }

  /** The bytes that an option means, or undefined if the key is too short to have them. */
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
    if (field && option.numeric) writeNumber(out, field)
    else writeKey(out, field ?? null)
    if (option.reverse) invert(out, start)
  }
}

/** Digit by digit, so that numbers of any length are exact. Whatever follows the number is passed over. */
function writeNumber(out: ByteWriter, field: ByteSpan): void {
  const { bytes, start, end } = field
  const isNegative = start < end && bytes[start] === MINUS
  let wholeAt = start + Number(isNegative)
  while (wholeAt < end && bytes[wholeAt] === DIGIT_0) wholeAt++
  const wholeEnd = digitsEnd(field, wholeAt)
  const fractionAt = wholeEnd + 1
  let fractionEnd = wholeEnd < end && bytes[wholeEnd] === POINT ? digitsEnd(field, fractionAt) : fractionAt
  while (fractionEnd > fractionAt && bytes[fractionEnd - 1] === DIGIT_0) fractionEnd--

  const isZero = wholeAt === wholeEnd && fractionAt === fractionEnd
  out.byte(isZero ? ZERO : isNegative ? NEGATIVE : POSITIVE)
  if (isZero) return
  const magnitudeAt = out.at
  writeInt(out, wholeEnd - wholeAt)
  out.copy(field, wholeAt, wholeEnd)
  out.copy(field, fractionAt, fractionEnd)
  out.byte(END)
  if (isNegative) invert(out, magnitudeAt)
}

function digitsEnd({ bytes, end }: ByteSpan, from: number): number {
  let at = from
  while (at < end && bytes[at] >= DIGIT_0 && bytes[at] <= DIGIT_9) at++
  return at
}

function invert({ bytes, at }: ByteWriter, start: number): void {
  for (let index = start; index < at; index++) bytes[index] ^= 0xff
}
