// What a task counts and times as it goes.

import { clockMs } from './clock.js'

/** Counts by name: Hadoop's, such as `MAP_INPUT_RECORDS`, and the job's own. */
export type Counters = Record<string, number>

/** Followed by a field's name: how often a query needed its number or time, and found a mark such as `N/A`. */
export const ABSENT_MARKS = 'ABSENT_MARKS:'

/** What a task's time is divided between. */
export const ACTIVITIES = [
  'reading',
  'mapping',
  'sorting',
  'spilling',
  'merging',
  'reducing',
  'writing',
] as const
export type Activity = (typeof ACTIVITIES)[number]

/** Milliseconds spent on each activity. */
export type Timings = Record<Activity, number>

export function noTimings(): Timings {
  return Object.fromEntries(ACTIVITIES.map((activity) => [activity, 0])) as Timings
}

/** The counters and stopwatch of one task attempt. */
export class Metrics {
  /** A Map, because a job's counter may be called anything. */
  readonly counters = new Map<string, number>()
  readonly timings = noTimings()
  private activity: Activity = 'reading'
  private since = clockMs()

  count(name: string, by = 1): void {
    this.counters.set(name, (this.counters.get(name) ?? 0) + by)
  }

  /** Charges the time from now on to `activity`. Returns the one before, to go back to. */
  start(activity: Activity): Activity {
    const now = clockMs()
    const before = this.activity
    this.timings[before] += now - this.since
    this.activity = activity
    this.since = now
    return before
  }
}
