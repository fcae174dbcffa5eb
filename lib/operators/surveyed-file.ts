// For `write`: a file whose format must see every record before it writes the first. They wait in scratch.

import { maybeYield } from '../base/pacing.js'
import { records } from '../formats/records.js'
import { scratchReader } from '../input/split-reader.js'
import type { OutputFormat, Sealer, Survey } from '../output/format.js'
import { PartWriter } from '../output/part-writer.js'
import { pairOf, type StagedPair, stagingFormat } from '../output/staged-pairs.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Spool } from '../scratch/spool.js'

const MEMORY_BYTES = 4 << 20

export class SurveyedFile {
  /** Takes the records. It must be closed before anything else is called. */
  readonly staging: PartWriter
  private readonly survey: Survey
  private readonly spool: Spool

  constructor(
    format: OutputFormat,
    private readonly sealer: Sealer,
    store: BlockStore,
    where: () => string,
  ) {
    this.survey = sealer.survey(where)
    this.spool = new Spool(store, MEMORY_BYTES)
    this.staging = new PartWriter(stagingFormat(format, this.survey), store, async (body) => {
      for await (const chunk of body) this.spool.write(chunk)
      this.spool.end()
    })
  }

  layout(): unknown {
    return this.sealer.layoutOf([this.survey.findings()])
  }

  async copyTo(part: PartWriter): Promise<void> {
    for await (const batch of scratchReader('records', this.spool, records()).batches()) {
      for (const staged of batch.records) part.emit(...pairOf(staged as StagedPair))
      await (part.settle() ?? maybeYield())
    }
  }

  destroy(): void {
    this.spool.destroy()
  }
}
