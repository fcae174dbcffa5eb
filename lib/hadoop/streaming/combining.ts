// The stage that runs a combiner: it gathers the mapper's pairs, and whenever its buffer is full, sorts them and
// passes each partition through a new run of the combiner. Only the combiner's output reaches the shuffle.

import { maybeYield, paced } from '../../base/pacing.js'
import type { ByteSpan } from '../../bytes/byte-span.js'
import { writeKey } from '../../bytes/keys.js'
import { writeValue } from '../../bytes/values.js'
import { writeInt } from '../../bytes/writables.js'
import { Arena } from '../../shuffle/arena.js'
import { Cursor } from '../../shuffle/cursor.js'
import type { TaskAttempt } from '../../task/attempt.js'
import type { RepeatConsumer } from './repeats.js'
import { type Pack, packer, type RoutedKey, Unpacker } from './shuffled-pairs.js'
import type { StreamingSpec } from './spec.js'
import { type Stage, sinkStage } from './stage.js'

/** The rest of the task's buffer is left to the collector, which gets far fewer pairs. */
const BUFFER_SHARE = 0.7
const PARTITION_BYTES = 4

/** One for each thread, like the collector's arena. */
let threadArena: Arena | undefined

/** Combines pairs on their way to `next`. `start` begins one run of the combiner. */
export class CombiningStage implements RepeatConsumer {
  readonly take: RepeatConsumer['take']
  private readonly arena: Arena

  constructor(
    private readonly spec: StreamingSpec,
    private readonly attempt: TaskAttempt,
    private readonly start: (next: Stage) => Stage,
    private readonly next: Stage & { take: Pack },
  ) {
    const collecting = attempt.environment.buffer.arena
    threadArena ??= new Arena(0)
    this.arena = threadArena
    this.arena.clear()
    this.arena.budgetBytes = Math.floor(BUFFER_SHARE * collecting.budgetBytes)
    collecting.budgetBytes -= this.arena.budgetBytes
    this.take = packer(spec, (key, value) => this.buffer(key, value))
  }

  settle(): Promise<void> | undefined {
    return this.arena.neededBytes < this.arena.budgetBytes ? undefined : this.combine()
  }

  async end(): Promise<void> {
    if (this.arena.records > 0) await this.combine()
    await this.next.end()
  }

  private buffer(key: RoutedKey, value: ByteSpan): void {
    const { arena } = this
    arena.begin()
    writeInt(arena, key.partition)
    writeKey(arena, key)
    const valueAt = arena.at
    writeValue(arena, value)
    arena.finish(valueAt)
  }

  private async combine(): Promise<void> {
    const { arena } = this
    const { task, shuffle } = this.attempt
    const pairs = new Unpacker(
      this.spec,
      new Cursor(await paced(arena.sorted(), task.signal)),
      PARTITION_BYTES,
    )
    let combined = 0
    while (!pairs.isDone) combined += await this.combinePartition(pairs)
    shuffle.metrics.count('COMBINE_INPUT_RECORDS', pairs.records)
    shuffle.metrics.count('COMBINE_OUTPUT_RECORDS', combined)
    // The engine counts what reaches it, but Hadoop counts what left the mapper.
    shuffle.metrics.count('MAP_OUTPUT_RECORDS', arena.records - combined)
    arena.clear()
  }

  /** Returns how many pairs came out. They stay in the partition, as in Hadoop, even if their keys differ. */
  private async combinePartition(pairs: Unpacker): Promise<number> {
    const { next, attempt } = this
    const { partition } = pairs
    let combined = 0
    const keep = (key: ByteSpan, value: ByteSpan) => {
      combined++
      next.take(key, value, 1, partition)
    }
    const combiner = this.start(sinkStage(keep, () => next.settle()))
    while (pairs.partition === partition) {
      pairs.feedSlice(combiner)
      await (combiner.settle() ?? maybeYield())
      attempt.task.signal.throwIfAborted()
      attempt.environment.workerState.markAlive()
    }
    await combiner.end()
    return combined
  }
}
