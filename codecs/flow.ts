// How bytes move through a codec: ahead of the consumer, within a bound, and with the event loop turning.

import { setImmediate as nextTurn } from 'node:timers/promises'
import type { ByteStream } from './codec.js'

/** How many plain bytes a decoder makes at a time. Inflating gets no faster beyond it. */
export const CHUNK_BYTES = 256 << 10

const PLAIN_AHEAD_BYTES = 1 << 20

// A read that is under way cannot be cancelled, and one from an idle pipe may never end.
const RELEASE_WAIT_MS = 500

/** Whether a core is idle, and so could run work from the thread pool. A worker thread replaces this. */
export const threadPool = { hasIdleCore: () => true }

/** A condition variable, for one waiter. */
export class Condition {
  private wake: (() => void) | undefined

  wait(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve
    })
  }

  notify(): void {
    this.wake?.()
  }
}

/** Pulls from `source` until `limitBytes` are waiting. Its error comes after the chunks before it. */
export async function* readAhead(source: ByteStream, limitBytes: number): AsyncGenerator<Buffer> {
  const waiting: Buffer[] = []
  const added = new Condition()
  const removed = new Condition()
  let waitingBytes = 0
  let wanted = true
  let ended = false

  async function pull(): Promise<void> {
    try {
      for await (const chunk of source) {
        if (chunk.length > 0) waiting.push(chunk)
        waitingBytes += chunk.length
        added.notify()
        while (wanted && waitingBytes >= limitBytes) await removed.wait()
        if (!wanted) return
      }
    } finally {
      ended = true
      added.notify()
    }
  }

  const pulling = pull()
  const released = pulling.catch(() => {})
  try {
    for (;;) {
      const chunk = waiting.shift()
      if (chunk) {
        waitingBytes -= chunk.length
        removed.notify()
        yield chunk
      } else if (ended) return await pulling
      else await added.wait()
    }
  } finally {
    wanted = false
    removed.notify()
    if (!ended) await within(RELEASE_WAIT_MS, released)
  }
}

async function within(milliseconds: number, work: Promise<void>): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  await Promise.race([work, new Promise((resolve) => (timer = setTimeout(resolve, milliseconds)))])
  clearTimeout(timer)
}

/**
 * Keeps a decoder that works on the thread pool ahead of its consumer. Each piece of work there is
 * started from this thread, so the loop is given a turn to do that before the consumer gets busy.
 */
export async function* inBackground(plain: ByteStream): AsyncGenerator<Buffer> {
  for await (const chunk of readAhead(plain, PLAIN_AHEAD_BYTES)) {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
      await nextTurn()
      yield chunk.subarray(at, at + CHUNK_BYTES)
    }
  }
}

/** Converts up to `width` blocks concurrently, and yields the results in order. */
export async function* mapInOrder(
  blocks: ByteStream,
  width: number,
  convert: (block: Buffer) => Promise<Buffer>,
): AsyncGenerator<Buffer> {
  const started: Promise<Buffer>[] = []
  for await (const block of blocks) {
    const result = convert(block)
    // A failure is thrown when its turn comes, and must not count as unhandled until then.
    result.catch(() => {})
    started.push(result)
    if (started.length === width) yield* started.splice(0, 1)
  }
  yield* started
}

/** The same bytes in blocks of exactly `size`, apart from the last. */
export async function* inBlocks(source: ByteStream, size: number): AsyncGenerator<Buffer> {
  let parts: Buffer[] = []
  let missing = size
  for await (let chunk of source) {
    while (chunk.length >= missing) {
      const last = chunk.subarray(0, missing)
      yield parts.length === 0 ? last : Buffer.concat([...parts, last])
      chunk = chunk.subarray(missing)
      parts = []
      missing = size
    }
    if (chunk.length > 0) parts.push(chunk)
    missing -= chunk.length
  }
  if (parts.length > 0) yield Buffer.concat(parts)
}
