// How pairs are written to a command's stdin, and read from its stdout.
//
//   text        = key separator value LF       keyonlytext = key LF
//   rawbytes    = (length:i32 bytes){2}        typedbytes  = item item

import { ByteSpan } from '../../bytes/byte-span.js'
import type { ByteWriter } from '../../bytes/byte-writer.js'
import type { Memory } from '../../kernel/block.js'
import { scanLines } from '../../kernel/scan.js'
import {
  BYTES,
  lengthPrefixed,
  NULL,
  type PairTypes,
  type Serializer,
  TEXT,
  TYPED_BYTES,
} from './data-types.js'
import type { CommandIO, ProtocolName } from './spec.js'
import { type PairConsumer, ProtocolError } from './stage.js'
import { itemEnd } from './typed-bytes.js'

const LF = 0x0a

export type Encoder = (out: ByteWriter, key: ByteSpan, value: ByteSpan) => void

/** Passes on the complete pairs in `buffer`, and returns where they end. `isLast` if no more bytes will come. */
type Decoder = (buffer: ByteWriter, isLast: boolean) => number

interface Protocol {
  /** The types of the pairs that it decodes. */
  readonly types: PairTypes
  encoder(types: PairTypes, io: CommandIO): Encoder
  decoder(next: PairConsumer, io: CommandIO): Decoder
}

/** Writes each pair as a line, with its key and value in the given form. */
export function lineEncoder(types: PairTypes, form: 'piped' | 'printed', separator: string): Encoder {
  const [writeKey, writeValue] = [types.key[form], types.value[form]]
  const between = Buffer.from(separator)
  return (out, key, value) => {
    writeKey(out, key)
    for (let at = 0; at < between.length; at++) out.byte(between[at])
    writeValue(out, value)
    out.byte(LF)
  }
}

/** Writes only the key or the value of each pair, as a line. */
export function oneSideEncoder(types: PairTypes, form: 'piped' | 'printed', side: 'key' | 'value'): Encoder {
  const write = types[side][form]
  return (out, key, value) => {
    write(out, side === 'key' ? key : value)
    out.byte(LF)
  }
}

/** Whether `pattern` starts at `at` and fits before `end`. */
export function matchesAt(bytes: Buffer, at: number, end: number, pattern: Buffer): boolean {
  let length = 0
  while (length < pattern.length && at + length < end && bytes[at + length] === pattern[length]) length++
  return length === pattern.length
}

/** A line ends at LF, CRLF or CR. Its key ends at separator number `keyFields`, or else with the line. */
function lineDecoder(next: PairConsumer, separatorText: string, keyFields: number): Decoder {
  const separator = Buffer.from(separatorText)
  const [key, value] = [new ByteSpan(), new ByteSpan()]
  return (buffer, isLast) => {
    if (isLast && buffer.at > 0 && buffer.bytes[buffer.at - 1] !== LF) buffer.byte(LF)
    const { count, bounds } = scanLines(buffer.written(), { isOpen: true })
    const { bytes } = key.over(buffer, 0, 0)
    value.over(buffer, 0, 0)
    for (let line = 0; line < count; line++) {
      key.start = bounds[2 * line]
      value.end = bounds[2 * line + 1]
      key.end = nthSeparator(bytes, key.start, value.end, separator, keyFields)
      value.start = Math.min(value.end, key.end + separator.length)
      next.take(key, value)
    }
    return bounds[2 * count]
  }
}

/** Where separator number `count` starts in `[start, end)`, or else `end`. */
function nthSeparator(bytes: Buffer, start: number, end: number, separator: Buffer, count: number): number {
  const first = separator[0]
  for (let at = start, missing = count; at < end; at++) {
    if (bytes[at] !== first || (separator.length > 1 && !matchesAt(bytes, at, end, separator))) continue
    if (--missing === 0) return at
    at += separator.length - 1
  }
  return end
}

/** For protocols whose keys and values carry their own length. The first `headBytes` of each are not content. */
function framedDecoder(next: PairConsumer, headBytes: number, endOf: typeof itemEnd): Decoder {
  const [key, value] = [new ByteSpan(), new ByteSpan()]
  return (buffer, isLast) => {
    let start = 0
    for (;;) {
      const middle = endOf(buffer, start, buffer.at)
      const end = middle > buffer.at ? middle : endOf(buffer, middle, buffer.at)
      if (end > buffer.at) break
      next.take(key.over(buffer, start + headBytes, middle), value.over(buffer, middle + headBytes, end))
      start = end
    }
    if (isLast && start < buffer.at) throw new ProtocolError('it ends in the middle of a pair')
    return start
  }
}

function rawEnd({ view }: Memory, at: number, limit: number): number {
  if (at + 4 > limit) return at + 4
  const length = view.getInt32(at)
  if (length < 0) throw new ProtocolError(`a length is ${length}`)
  return at + 4 + length
}

function bothSides(writeKey: Serializer, writeValue: Serializer): Encoder {
  return (out, key, value) => {
    writeKey(out, key)
    writeValue(out, value)
  }
}

/** What `-io` chooses from. */
export const PROTOCOLS: Record<ProtocolName, Protocol> = {
  text: {
    types: { key: TEXT, value: TEXT },
    encoder: (types, { inputSeparator }) => lineEncoder(types, 'piped', inputSeparator),
    decoder: (next, { outputSeparator, keyFields }) => lineDecoder(next, outputSeparator, keyFields),
  },
  keyonlytext: {
    types: { key: TEXT, value: NULL },
    encoder: (types) => oneSideEncoder(types, 'piped', 'key'),
    decoder: (next) => lineDecoder(next, '\n', 1),
  },
  rawbytes: {
    types: { key: BYTES, value: BYTES },
    encoder: ({ key, value }) => bothSides(lengthPrefixed(key.raw), lengthPrefixed(value.raw)),
    decoder: (next) => framedDecoder(next, 4, rawEnd),
  },
  typedbytes: {
    types: { key: TYPED_BYTES, value: TYPED_BYTES },
    encoder: ({ key, value }) => bothSides(key.typed, value.typed),
    decoder: (next) => framedDecoder(next, 0, itemEnd),
  },
}
