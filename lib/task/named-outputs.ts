// A task's named outputs are sorted by name and written one after another when it ends,
// so a thousand of them take one open file and one small buffer.

import { UsageError } from '../base/errors.js'
import { Metrics } from '../base/metrics.js'
import { maybeYield } from '../base/pacing.js'
import { describe } from '../base/text.js'
import { plainKey } from '../bytes/keys.js'
import { readValue } from '../bytes/values.js'
import type { OutputFormat } from '../output/format.js'
import { safeOutputName } from '../output/part-files.js'
import type { PartWriter } from '../output/part-writer.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Arena } from '../shuffle/arena.js'
import { Collector } from '../shuffle/collector.js'
import { Cursor } from '../shuffle/cursor.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import type { EmitterSink } from './emitter.js'

const BUFFER_BYTES = 8 << 20
const PAIRS_PER_SLICE = 256

export class NamedOutputs {
  private readonly layout = new KeyLayout()
  private readonly collector: Collector
  private readonly outputs = new Map<string, { fileName: string; format: OutputFormat; pairs: number }>()

  constructor(store: BlockStore) {
    const context = { store, layout: this.layout, metrics: new Metrics() }
    this.collector = new Collector(context, new Arena(BUFFER_BYTES))
  }

  /** Call it once for each name. */
  open(name: string, format: OutputFormat): EmitterSink {
    if (format.partitioning)
      throw new UsageError("partitioned() is for the job's own output, not a named one.")
    if (format.sealed?.needsEveryPair) {
      throw new UsageError(
        `The named output ${describe(name)} needs its schema in advance, as in task.output(name, toParquet({ schema })).`,
      )
    }
    const output = { fileName: safeOutputName(name), format, pairs: 0 }
    this.outputs.set(name, output)
    return {
      emit: (key, value) => {
        this.collector.emit(name, [plainKey(key), value])
        output.pairs++
      },
    }
  }

  /** Writes each output that was given a pair. */
  async write(open: (fileName: string, format: OutputFormat) => Promise<PartWriter>): Promise<void> {
    const cursor = new Cursor(await this.collector.drain())
    for (let hasRecord = cursor.step(); hasRecord; ) {
      const output = this.outputs.get(this.layout.keyIn(cursor.bytes, cursor.keyAt) as string)
      if (!output) throw new Error('a pair was collected for no output')
      const part = await open(output.fileName, output.format)
      for (let left = output.pairs; left > 0; left--, hasRecord = cursor.step()) {
        part.emit(...(readValue(cursor, cursor.valueAt, cursor.end) as [unknown, unknown]))
        if (left % PAIRS_PER_SLICE === 0) await (part.settle() ?? maybeYield())
      }
      await part.close()
    }
  }
}
