// Drafts of a grouped query's result, for someone who is following a slow pipe. The map task that waits for the
// pipe makes them while it has nothing else to do. They change nothing in what the job gives at its end.

import type { Batch } from '../../input/format.js'
import type { Collector } from '../../shuffle/collector.js'
import type { Run } from '../../shuffle/run.js'
import type { TaskAttempt } from '../../task/attempt.js'
import type { BatchMapper } from '../../task/mappers.js'

const FIRST_AFTER_MS = 200
const EVERY_MS = 500
/** Drafts take at most about a tenth of the time, however many groups there are. */
const REST_PER_WORK = 10

export class DraftingMapper implements BatchMapper {
  private timer?: NodeJS.Timeout
  private drafting?: Promise<void>
  private failure?: { readonly error: unknown }
  private dueAt = performance.now() + FIRST_AFTER_MS
  private drafts = 0

  /** `earlierRuns` hold all of the pipe that came before this task's part. */
  constructor(
    private readonly mapper: BatchMapper,
    private readonly attempt: TaskAttempt,
    private readonly collector: Collector,
    private readonly earlierRuns: readonly Run[],
  ) {
    if (earlierRuns.length > 0) this.schedule()
  }

  map(batch: Pick<Batch<unknown>, 'records'>): Promise<void> | undefined {
    if (this.drafting) return this.drafting.then(() => this.map(batch))
    if (this.failure) throw this.failure.error
    this.schedule()
    return this.mapper.map(batch)
  }

  async end(): Promise<void> {
    this.destroy()
    await this.drafting
    if (this.failure) throw this.failure.error
  }

  destroy(): void {
    clearTimeout(this.timer)
  }

  private schedule(): void {
    this.timer ??= setTimeout(
      () => {
        this.drafting = this.draft()
      },
      Math.max(0, this.dueAt - performance.now()),
    )
  }

  private async draft(): Promise<void> {
    const { attempt, collector, earlierRuns } = this
    try {
      const { compactRuns, rowsOfRuns } = await import('./draft-rows.js')
      const startedAt = performance.now()
      const runs = [...earlierRuns, ...(await compactRuns(attempt, collector))]
      // A result may be an error until more has come, and it is the job's last result that counts.
      const rows = await rowsOfRuns(attempt, runs, ++this.drafts).catch(() => undefined)
      if (rows) await attempt.environment.deliverDraft(rows)
      this.dueAt = performance.now() + Math.max(EVERY_MS, REST_PER_WORK * (performance.now() - startedAt))
    } catch (error) {
      this.failure = { error }
    } finally {
      this.timer = this.drafting = undefined
    }
  }
}
