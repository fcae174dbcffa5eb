// Hadoop's output formats, for pairs that are spans of bytes.

import { ByteSpan } from '../../bytes/byte-span.js'
import type { Writable } from '../../bytes/writables.js'
import type { OutputFormat } from '../../output/format.js'
import { sequenceFileOf } from '../../output/formats/sequence-file.js'
import { type DataType, NULL, type PairTypes } from './data-types.js'
import { lineEncoder, oneSideEncoder } from './protocols.js'
import type { OutputSpec } from './spec.js'

export function outputFormatFor(output: OutputSpec, types: PairTypes): OutputFormat {
  return {
    name: output.kind,
    open: writerFor(output, types),
    lazy: output.lazy,
    partName: (_phase, index) => `part-${String(index).padStart(5, '0')}`,
  }
}

function writerFor(output: OutputSpec, types: PairTypes): OutputFormat['open'] {
  if (output.kind === 'null') return () => ({ write() {} })
  if (output.kind === 'sequenceFile')
    return sequenceFileOf(classOf(types.key), classOf(types.value), output).open
  const encode =
    types.value === NULL
      ? oneSideEncoder(types, 'printed', 'key')
      : lineEncoder(types, 'printed', output.separator)
  return (out) => ({ write: (key: unknown, value) => encode(out, key as ByteSpan, value as ByteSpan) })
}

function classOf({ className, serialised }: DataType) {
  const writable: Omit<Writable<ByteSpan>, 'read'> = {
    holds: (value) => value instanceof ByteSpan,
    write: serialised,
  }
  return { className, writable }
}
