// Cuts a file into the parts of an upload. A part is held until it has been sent, so that it can be sent again,
// and takes only as much memory as it has bytes.

import type { ByteStream } from '../../../codecs/codec.js'

const MIB = 1 << 20
export const MAX_PARTS = 10_000
/** The least that S3 allows. Some stores need equal parts, so they grow only where a file could not end otherwise. */
const PART_BYTES = 5 * MIB
const EQUAL_PARTS = 4000
const LATER_PART_BYTES = 16 * MIB
/** How much a thread may be sending while it fills other parts. */
const BACKGROUND_BYTES = 3 * PART_BYTES

let backgroundBytes = 0

/** Calls `send` for each part, numbered from 1, and gives the results in order. Nothing is under way once it ends. */
export async function sendInParts<R>(
  content: ByteStream | Iterable<Buffer>,
  send: (part: readonly Buffer[], number: number, isLast: boolean) => Promise<R>,
): Promise<R[]> {
  const sent: Promise<R>[] = []
  let failure: { error: unknown } | undefined
  let part: Buffer[] = []
  let partBytes = 0

  async function flush(isLast: boolean): Promise<void> {
    const bytes = partBytes
    const sending = send(part, sent.length + 1, isLast)
    sent.push(sending)
    part = []
    partBytes = 0
    backgroundBytes += bytes
    const ended = sending
      .catch((error) => {
        failure ??= { error }
      })
      .finally(() => {
        backgroundBytes -= bytes
      })
    // It waits only for itself, since the other files may be waiting for this one's reader.
    if (backgroundBytes >= BACKGROUND_BYTES) await ended
    if (failure) throw failure.error
  }

  try {
    for await (const chunk of content) {
      for (let at = 0; at < chunk.length; ) {
        const fullBytes = sent.length < EQUAL_PARTS ? PART_BYTES : LATER_PART_BYTES
        // Copied, since the chunk may be used again, or be a view of far more.
        const piece = Buffer.from(chunk.subarray(at, at + fullBytes - partBytes))
        part.push(piece)
        partBytes += piece.length
        at += piece.length
        if (partBytes === fullBytes) await flush(false)
      }
    }
    if (partBytes > 0) await flush(true)
    return await Promise.all(sent)
  } finally {
    await Promise.allSettled(sent)
  }
}
