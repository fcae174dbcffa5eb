// Keys and values travel as bytes, but Hadoop gives each a class, which decides how it is written.
// A span holds a datum's content: for text and bytes, without the length that their serialised form has.

import type { ByteSpan } from '../../bytes/byte-span.js'
import type { ByteWriter } from '../../bytes/byte-writer.js'
import {
  readVint,
  vintBytes,
  WRITABLE_PACKAGE,
  WRITABLES,
  writeInt,
  writeVint,
} from '../../bytes/writables.js'
import { doubleText, floatText } from './java-text.js'
import { CODE, itemText } from './typed-bytes.js'

/** Appends a datum in one encoding. */
export type Serializer = (out: ByteWriter, datum: ByteSpan) => void

/** One of Hadoop's classes. */
export interface DataType {
  readonly className: string
  /** How many bytes come before the content, in a serialised datum that starts with this byte. */
  headBytes(first: number): number
  /** In a SequenceFile. */
  readonly serialised: Serializer
  /** In a text file. */
  readonly printed: Serializer
  /** To a command that reads text. */
  readonly piped: Serializer
  /** To a command that reads rawbytes, after its length. */
  readonly raw: Serializer
  /** To a command that reads typedbytes. */
  readonly typed: Serializer
}

export interface PairTypes {
  readonly key: DataType
  readonly value: DataType
}

const content: Serializer = (out, datum) => datum.copyTo(out)

const afterLength = lengthPrefixed(content)

const afterVint: Serializer = (out, datum) => {
  writeVint(out, datum.length)
  datum.copyTo(out)
}

function tagged(code: number, serialize: Serializer): Serializer {
  return (out, datum) => {
    out.byte(code)
    serialize(out, datum)
  }
}

/** Puts the encoded length in front, as four bytes. */
export function lengthPrefixed(serialize: Serializer): Serializer {
  return (out, datum) => {
    const start = out.at
    writeInt(out, 0)
    serialize(out, datum)
    out.view.setInt32(start, out.at - start - 4)
  }
}

/** Text, which may hold any bytes. */
export const TEXT: DataType = {
  className: `${WRITABLE_PACKAGE}Text`,
  headBytes: vintBytes,
  serialised: afterVint,
  printed: content,
  piped: content,
  raw: afterVint,
  // Only here does Hadoop decode it, and so replace what is not UTF-8.
  typed: tagged(
    CODE.string,
    lengthPrefixed((out, datum) => out.text(datum.asBuffer().toString())),
  ),
}

/** What rawbytes reads. */
export const BYTES: DataType = {
  className: `${WRITABLE_PACKAGE}BytesWritable`,
  headBytes: () => 4,
  serialised: afterLength,
  printed(out, datum) {
    const hex = datum.asBuffer().toString('hex')
    out.text(hex.replace(/..(?!$)/g, '$& '))
  },
  piped: content,
  raw: content,
  typed: tagged(CODE.bytes, afterLength),
}

/** What typedbytes reads. */
export const TYPED_BYTES: DataType = {
  ...BYTES,
  className: 'org.apache.hadoop.typedbytes.TypedBytesWritable',
  printed: (out, datum) => out.text(itemText(datum, datum.start, datum.end)),
  typed: content,
}

/** A class whose content is all of its serialised form. Unless it has a code, typedbytes sends its name too. */
function scalar(name: string, typed?: Serializer, print: (value: never) => string = String): DataType {
  const className = WRITABLE_PACKAGE + name
  const writable = WRITABLES.get(name)
  const printed: Serializer = (out, { bytes, start, end }) =>
    out.text(print(writable?.read(bytes, start, end) as never))
  typed ??= tagged(
    CODE.writable,
    lengthPrefixed((out, datum) => {
      writeInt(out, className.length)
      out.text(className)
      datum.copyTo(out)
    }),
  )
  return { className, headBytes: () => 0, serialised: content, printed, piped: printed, raw: content, typed }
}

/** A line's offset. */
export const LONG = scalar('LongWritable', tagged(CODE.long, content))

/** The value that keyonlytext reads. */
export const NULL = scalar('NullWritable', undefined, () => '(null)')

const OTHER_SCALARS = [
  scalar('ByteWritable', tagged(CODE.byte, content)),
  scalar('BooleanWritable', tagged(CODE.boolean, content)),
  scalar('ShortWritable'),
  scalar('IntWritable', tagged(CODE.int, content)),
  scalar('FloatWritable', tagged(CODE.float, content), floatText),
  scalar('DoubleWritable', tagged(CODE.double, content), doubleText),
  scalar(
    'VIntWritable',
    tagged(CODE.int, (out, { bytes, start }) => writeInt(out, Number(readVint(bytes, start)))),
  ),
  scalar(
    'VLongWritable',
    tagged(CODE.long, (out, { bytes, start }) =>
      WRITABLES.get('LongWritable')?.write(out, readVint(bytes, start)),
    ),
  ),
]

export function typeOfClass(className: string): DataType | undefined {
  return [TEXT, BYTES, TYPED_BYTES, LONG, NULL, ...OTHER_SCALARS].find((type) => type.className === className)
}
