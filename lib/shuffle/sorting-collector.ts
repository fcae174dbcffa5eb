import type { Sliced } from '../base/pacing.js'
import { writeValue } from '../bytes/values.js'
import { Collector } from './collector.js'
import { CombiningCursor } from './combining-cursor.js'
import type { Cursor } from './record.js'

/** Appends every pair to the arena. With a combiner, equal keys are folded only once they are sorted. */
export class SortingCollector extends Collector {
  emit(key: unknown, value: unknown): void {
    if (this.spilling) this.spillAtOnce()
    const { arena } = this
    const { layout, combiner } = this.context
    arena.begin()
    layout.write(arena, key, value)
    const valueAt = arena.at
    writeValue(arena, combiner ? combiner.start(value) : value)
    arena.finish(valueAt)
    if (arena.fullness >= 1) this.spillAtOnce()
  }

  protected fullness(): number {
    return this.arena.fullness
  }

  protected *sorted(): Sliced<Cursor> {
    const { arena, context } = this
    context.metrics.count('MAP_OUTPUT_BYTES', arena.finishedAt)
    const cursor = yield* arena.sorted()
    return context.combiner ? new CombiningCursor(context, cursor, context.combiner) : cursor
  }
}
