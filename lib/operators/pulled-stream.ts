import { Readable } from 'node:stream'
import { maybeYield } from '../base/pacing.js'

/**
 * The records of a generator of batches. It owns the streams that the generator reads, because a generator
 * that is waiting on an idle one cannot be stopped any other way.
 */
export class PulledStream<T> extends Readable {
  constructor(
    private readonly source: AsyncGenerator<readonly T[]>,
    private readonly owned: readonly Readable[],
    signal?: AbortSignal,
  ) {
    super({ objectMode: true, signal })
    for (const stream of owned) stream.on('error', (error) => this.destroy(error))
  }

  override _read(): void {
    this.pull().catch((error) => this.destroy(error))
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    for (const stream of this.owned) stream.destroy()
    this.source.return(undefined).catch(() => {})
    done(error)
  }

  /** Hands on one batch, which is never empty. */
  protected deliver(batch: readonly T[]): void {
    for (const record of batch) this.push(record)
  }

  private async pull(): Promise<void> {
    const { done, value } = await this.source.next()
    await maybeYield()
    if (done) this.push(null)
    else this.deliver(value)
  }
}
