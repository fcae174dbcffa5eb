// A job's output, written to a Writable such as stdout.

import { PassThrough, type Writable } from 'node:stream'
import { countGarbage } from '../base/gc.js'
import { type Compressor, compressorNamed, streamFailure } from '../output/part-files.js'
import { finishShortWrites } from '../output/stdout.js'
import type { OutputStream } from '../scheduler/submitted-job.js'

function writeTo(target: Writable, chunk: Buffer): Promise<void> {
  return new Promise((resolve, reject) => {
    target.write(chunk, (cause) => {
      if (cause) reject(streamFailure(cause))
      else resolve()
    })
  })
}

/** Leaves its target open. A slow target slows the job, which can still be killed. */
export class StreamOutput implements OutputStream {
  readonly typed = false
  private readonly plain = new PassThrough({ highWaterMark: 1 << 18 })
  private codec?: Compressor
  private written?: Promise<void>
  private readonly waiting = new Set<(error: unknown) => void>()
  private failure?: { error: unknown }

  constructor(
    private readonly target: Writable,
    compress: string | undefined,
    signal: AbortSignal,
  ) {
    finishShortWrites(target)
    if (compress !== undefined) this.codec = compressorNamed(compress)
    signal.addEventListener('abort', () => this.fail(signal.reason))
  }

  skipCompression(): void {
    this.codec = undefined
  }

  write(chunk: Buffer): Promise<void> {
    void this.copying()
    countGarbage(chunk.length)
    return this.unlessFailed(writeTo(this.plain, chunk))
  }

  /** Resolves once the target has taken everything. */
  async end(): Promise<void> {
    this.plain.end()
    await this.unlessFailed(this.copying())
  }

  /** Stops writing. */
  fail(error: unknown): void {
    this.failure ??= { error }
    for (const reject of this.waiting) reject(this.failure.error)
    this.plain.destroy()
  }

  private copying(): Promise<void> {
    this.written ??= this.copy(this.codec?.compress(this.plain) ?? this.plain).catch((error) =>
      this.fail(error),
    )
    return this.written
  }

  private async copy(bytes: AsyncIterable<Buffer>): Promise<void> {
    // The failure reaches us through the write's callback; without a listener, the event would end the process.
    const ignore = () => {}
    this.target.on('error', ignore)
    try {
      for await (const chunk of bytes) await writeTo(this.target, chunk)
    } finally {
      setImmediate(() => this.target.off('error', ignore))
    }
  }

  private unlessFailed(work: Promise<void>): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.failure) reject(this.failure.error)
      this.waiting.add(reject)
      // Work fails only because `plain` was destroyed, and `fail` is about to say why.
      work.then(
        () => this.waiting.delete(reject) && resolve(),
        () => {},
      )
    })
  }
}
