import { REJECTIONS_SHOWN } from '../base/limits.js'
import type { Message } from '../base/message.js'
import { sampleOf } from '../base/text.js'
import { type BadRecordPolicy, type Rejection, skipAdvice } from '../input/split-reader.js'
import { type BlockFile, type BlockStore, BlockWriter, forRunner } from '../scratch/blocks.js'

/** The bad records that one attempt skips, kept in scratch until it is known to have succeeded. */
export class Rejects implements BadRecordPolicy {
  readonly first: Rejection[] = []
  private file?: BlockWriter
  private leftAhead: number

  constructor(
    private readonly store: BlockStore,
    private left: number,
    private readonly jobLimit: number,
  ) {
    this.leftAhead = left
  }

  spend(): Message | undefined {
    return --this.left < 0 ? skipAdvice(this.jobLimit) : undefined
  }

  spendAhead(): Message | undefined {
    return --this.leftAhead < 0 ? skipAdvice(this.jobLimit) : undefined
  }

  record(rejections: Rejection[]): void {
    for (const rejection of rejections.slice(0, REJECTIONS_SHOWN - this.first.length)) {
      this.first.push({ ...rejection, text: sampleOf(rejection.text) })
    }
    this.file ??= new BlockWriter(forRunner(this.store))
    this.file.write(Buffer.from(rejections.map((rejection) => `${JSON.stringify(rejection)}\n`).join('')))
  }

  close(): BlockFile | undefined {
    return this.file?.close()
  }
}
