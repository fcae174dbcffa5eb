import type { ByteStream } from '../../codecs/codec.js'

const MIN_TEXT_BYTES = 32

/** A stream whose start has been looked at. */
export interface Peeked {
  /** At least the bytes asked for, unless the stream is shorter or fewer were enough. */
  readonly head: Buffer
  /** The whole stream, head included. Whoever does not read it to its end must call `return`. */
  readonly bytes: AsyncIterableIterator<Buffer> & { return(): Promise<IteratorResult<Buffer>> }
}

/** Asked after each chunk, so that a slow pipe need not be waited for. `head` gives all that has come. */
export type IsEnough = (chunk: Buffer, head: () => Buffer) => boolean

/** Looks at a stream's start without consuming it. A failure there is left for the stream's reader. */
export async function peek(stream: ByteStream, headBytes: number, isEnough?: IsEnough): Promise<Peeked> {
  const rest = stream[Symbol.asyncIterator]()
  const seen: Buffer[] = []
  let ending: Promise<IteratorResult<Buffer>> | undefined
  for (let length = 0; length < headBytes && !ending; ) {
    const next = rest.next()
    const result = await next.catch(() => undefined)
    if (!result || result.done) ending = next
    else {
      length += seen[seen.push(result.value) - 1].length
      if (length < headBytes && isEnough?.(result.value, () => Buffer.concat(seen))) break
    }
  }
  // Not a generator, whose `return` would not release `rest` before its first `next`.
  const bytes: Peeked['bytes'] = {
    [Symbol.asyncIterator]: () => bytes,
    next() {
      const value = seen.shift()
      return value ? Promise.resolve({ done: false, value }) : (ending ?? rest.next())
    },
    async return() {
      await rest.return?.()
      return { done: true, value: undefined }
    },
  }
  return { head: seen.length === 1 ? seen[0] : Buffer.concat(seen), bytes }
}

/** A line of text, or a good part of one, is no codec's header and no binary file's. */
export const opensAsText: IsEnough = (_, head) => {
  const text = head().toString('latin1')
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what text does not have.
  return !/[\0-\x08\x0e-\x1a\x1c-\x1f]/.test(text) && (text.includes('\n') || text.length >= MIN_TEXT_BYTES)
}

/** The first `count` bytes of a stream, or all of it. The rest is not read. */
export async function headOf(stream: ByteStream, count: number): Promise<Buffer> {
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of stream) {
    chunks.push(chunk)
    length += chunk.length
    if (length >= count) break
  }
  return Buffer.concat(chunks, Math.min(length, count))
}
