// The pairs behind `Job.results()`. They outlive the job's staging folder, in memory or in an unlinked file.

import type { ByteStream } from '../../codecs/codec.js'
import { UsageError } from '../base/errors.js'
import { formatBytes } from '../base/text.js'
import type { OutputStream, ResultsSink } from '../scheduler/submitted-job.js'
import { Scratch } from '../scratch/scratch.js'
import { Spool } from '../scratch/spool.js'
import { ownerTag } from '../storage/owner.js'

const MEMORY_BYTES = 4 << 20
const COPY_LIMIT_BYTES = 64 << 20

/** Results that nobody reads must not keep their file open for ever. */
const unread = new FinalizationRegistry<Spool>((spool) => spool.destroy())

/** Takes a job's pairs from its runner, and gives them to one reader. */
export class Results implements OutputStream, ResultsSink {
  readonly typed = true
  readonly limitBytes = COPY_LIMIT_BYTES
  private readonly spool: Spool
  private isWhole: boolean

  /** `isCopy` says that the pairs go to an output folder, and come here only if they fit `limitBytes`. */
  constructor(tmp: string, key: Uint8Array | undefined, isCopy: boolean) {
    this.spool = new Spool(
      { scratch: new Scratch(() => tmp, `riffle-results-${ownerTag()}`), key },
      MEMORY_BYTES,
    )
    this.isWhole = !isCopy
    unread.register(this, this.spool)
  }

  async write(chunk: Buffer): Promise<void> {
    this.spool.write(chunk)
  }

  async keep(chunks: ByteStream): Promise<void> {
    for await (const chunk of chunks) this.spool.write(chunk)
    this.isWhole = true
  }

  /** Called when the job has succeeded. */
  end(): void {
    if (this.isWhole) this.spool.end()
    else this.fail(notKept())
  }

  fail(error: Error): void {
    this.spool.destroy(error)
  }

  async *pairs(): AsyncGenerator<unknown> {
    // Loaded late, because the command line starts sooner without them.
    const { records } = await import('../formats/records.js')
    const { scratchReader } = await import('../input/split-reader.js')
    const reader = scratchReader('results', this.spool, records())
    for await (const batch of reader.batches()) yield* batch.records
    unread.unregister(this) // also keeps this object, and so the spool, alive until here
  }
}

function notKept(): UsageError {
  return new UsageError(
    `Beside an output folder, results() keeps up to ${formatBytes(COPY_LIMIT_BYTES)}. ` +
      'Leave output out, or write toRecords() and read the folder with records().',
  )
}
