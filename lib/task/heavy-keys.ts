// The keys of one reduce task that had the most values.

import { inspect } from 'node:util'
import { printable } from '../base/text.js'
import type { KeyCount } from './status.js'

/** How many keys a task reports, and a job's status holds. */
export const HEAVIEST_KEYS = 10
/** Enough to tell long URLs apart. */
export const SHOWN_KEY_CHARS = 400

export class HeavyKeys {
  /** Heaviest first. */
  readonly list: KeyCount[] = []
  /** A key needs more values than this to get into the list, so no other need be decoded. */
  threshold = 1

  add(key: unknown, records: number): void {
    const { list } = this
    list.push({ key: textOf(key), records })
    list.sort((a, b) => b.records - a.records).splice(HEAVIEST_KEYS)
    if (list.length === HEAVIEST_KEYS) this.threshold = list[HEAVIEST_KEYS - 1].records
  }
}

function textOf(key: unknown): string {
  const text = inspect(key, { maxStringLength: SHOWN_KEY_CHARS, breakLength: Infinity, compact: true })
  return printable(text.length > SHOWN_KEY_CHARS ? `${text.slice(0, SHOWN_KEY_CHARS).toWellFormed()}…` : text)
}
