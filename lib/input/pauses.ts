// A slow pipe that someone is following. Its silences are marked in its bytes, by chunks that are empty, so that
// whatever waits for more can act on what it has. To anything else they are chunks with nothing in them.

import type { ByteStream } from '../../codecs/codec.js'

const LF = 0x0a
const LULL_MS = 100
const PAUSE_MS = 200

/** The reader has waited for a while in all. A look at the start of the input should settle for what has come. */
export const LULL = Buffer.alloc(0)
/** The silence goes on, after a whole line. A record that could have more lines should be given as it is. */
export const PAUSE = Buffer.alloc(0)

/** What is waited for: each record, or totals that are drawn again and again. Totals can wait for a record's end. */
export type Following = 'records' | 'totals'

/** The start of a text, without half a line at its end. */
export const wholeLines = (head: Buffer) => head.subarray(0, head.lastIndexOf(LF) + 1)

function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.max(0, ms), false)
    function settled(): void {
      clearTimeout(timer)
      resolve(true)
    }
    promise.then(settled, settled)
  })
}

export async function* withPauses(bytes: ByteStream, following: Following): ByteStream {
  const chunks = bytes[Symbol.asyncIterator]()
  let isWaiting = false
  try {
    // Waits add up, since a steady trickle has no long silence and would still take minutes to fill a buffer.
    for (let waitedMs = 0, next = await chunks.next(); !next.done; ) {
      const endsLine = next.value.at(-1) === LF
      yield next.value
      const coming = chunks.next()
      const askedAt = performance.now()
      isWaiting = !(await settlesWithin(coming, LULL_MS - waitedMs))
      waitedMs = isWaiting ? 0 : waitedMs + performance.now() - askedAt
      if (isWaiting) yield LULL
      const leftMs = askedAt + LULL_MS + PAUSE_MS - performance.now()
      if (isWaiting && endsLine && following === 'records' && !(await settlesWithin(coming, leftMs)))
        yield PAUSE
      next = await coming
      isWaiting = false
    }
  } finally {
    // The pipe may never send what has been asked of it.
    const closing = chunks.return?.()
    if (isWaiting) closing?.catch(() => {})
    else await closing
  }
}
