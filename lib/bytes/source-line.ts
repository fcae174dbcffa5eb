// A job often emits the very line that it was given. Its bytes are then copied from the input, not encoded again.

import type { ByteBatch } from './byte-batch.js'
import { ByteSpan } from './byte-span.js'

/** Lines as text and as the UTF-8 that they were decoded from, and which of them is being mapped. */
interface SourceLines {
  readonly texts: readonly unknown[]
  readonly bytes: ByteBatch
  readonly current: { readonly index: number }
}

let mapping: SourceLines | undefined
let span = new ByteSpan()

/** Call with the lines of a batch before it is mapped, and with undefined afterwards. */
export function setSourceLines(lines: SourceLines | undefined): void {
  mapping = lines
  span = new ByteSpan()
}

/** The lines being mapped, if `text` equals the current one. */
export function sourceLinesOf(text: string): SourceLines | undefined {
  return mapping && mapping.texts[mapping.current.index] === text ? mapping : undefined
}

/** The bytes of `text`, if it equals the line being mapped. The span lasts until the next call. */
export function sourceBytesOf(text: string): ByteSpan | undefined {
  const lines = sourceLinesOf(text)
  return lines?.bytes.record(lines.current.index, span)
}
