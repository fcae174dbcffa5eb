import type { ByteStream } from '../../codecs/codec.js'

/** A stream whose start has been looked at. */
export interface Peeked {
  /** At least the bytes asked for, unless the stream is shorter. */
  readonly head: Buffer
  /** The whole stream, head included. Whoever does not read it to its end must call `return`. */
  readonly bytes: AsyncIterableIterator<Buffer> & { return(): Promise<IteratorResult<Buffer>> }
}

/** Looks at a stream's start without consuming it. A failure there is left for the stream's reader. */
export async function peek(stream: ByteStream, headBytes: number): Promise<Peeked> {
  const rest = stream[Symbol.asyncIterator]()
  const seen: Buffer[] = []
  let ending: Promise<IteratorResult<Buffer>> | undefined
  for (let length = 0; length < headBytes && !ending; ) {
    const next = rest.next()
    const result = await next.catch(() => undefined)
    if (!result || result.done) ending = next
    else length += seen[seen.push(result.value) - 1].length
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
