// How long a reduce task can have spent on one key. Reading a clock for each key would slow every job, so it is
// read for each slice, and the whole of a slice is charged to the last key that began in it.

export class KeyClock {
  longestMs = 0
  private groups = 0
  private lapAt = 0
  private keyAt = 0

  start(): void {
    this.keyAt = this.lapAt = performance.now()
  }

  /** Ends a slice, after which this many keys have begun. */
  lap(groups: number): void {
    if (groups !== this.groups) this.keyAt = this.lapAt
    this.groups = groups
    this.lapAt = performance.now()
    this.longestMs = Math.max(this.longestMs, this.lapAt - this.keyAt)
  }
}
