// When a file's size and times can be trusted to show that its content has not changed.

/** Some file systems count time in steps of two seconds. */
const RACY_MS = 2_500

interface Stamped {
  readonly changedMs: number
  /** If so, its identity tells. */
  readonly isImmutable?: boolean
}

/**
 * Whether a file that is read from `nowMs` on is sure to get another stamp if it changes. One that changed a moment
 * ago could change again and keep its time, so, as git does, the next run reads it rather than trust its stamp.
 */
export function isSettled(file: Stamped, nowMs: number): boolean {
  return file.isImmutable || file.changedMs <= nowMs - RACY_MS
}
