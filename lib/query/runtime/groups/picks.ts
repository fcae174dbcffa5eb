// `first` and `last`: each keeps one record's value, chosen by time and then by input order.
//
// No record's position is stored, because `--state` reuses an extent wherever its file comes among the others.
// The shuffle merges states in input order, so of two states the left one is the earlier.

import { EncodedKey } from '../../../bytes/keys.js'
import { Spelled } from '../../../bytes/spelled.js'
import { copyOf } from '../../../bytes/values.js'
import type { Emitter } from '../../../task/emitter.js'

/** So that one record with a long list to unnest cannot fill the heap. */
const MAX_HELD_GROUPS = 4096

/** A value, and what decides between it and another. It is plain data, so that it can be spilled. */
export type Pick = [isLast: boolean, ms: number | undefined, value: unknown, order?: number, isTime?: boolean]

export function pickOf(isLast: boolean, ms: number | undefined, value: unknown): Pick {
  if (value instanceof Spelled) return [isLast, ms, value.text, value.order, value.isTime]
  return [isLast, ms, typeof value === 'object' ? copyOf(value) : value]
}

export function valueOfPick([, , value, order, isTime]: Pick): unknown {
  return order === undefined ? value : new Spelled(order, value as string, isTime)
}

/** A record with a time wins over one with none. */
export function betterPick(earlier: Pick, later: Pick): Pick {
  const [isLast, a] = earlier
  const b = later[1]
  if (a === b) return isLast ? later : earlier
  if (a === undefined || b === undefined) return a === undefined ? later : earlier
  return b > a === isLast ? later : earlier
}

/** Chooses among the records of a batch, which is far cheaper than the collector's doing so. */
export class Picks {
  /** By the bytes of a group's key, as Latin-1, and then by aggregate. */
  private readonly groups = new Map<string, Pick[]>()

  /** `code` ends the key of each entry. */
  constructor(
    private readonly emitter: Emitter,
    private readonly code: number,
  ) {}

  add(key: string, offered: readonly (readonly [aggregate: number, Pick])[]): void {
    const held = this.groups.get(key) ?? []
    if (held.length === 0) this.groups.set(key, held)
    for (const [at, pick] of offered) held[at] = held[at] ? betterPick(held[at], pick) : pick
    if (this.groups.size === MAX_HELD_GROUPS) this.flush()
  }

  flush(): void {
    for (const [key, held] of this.groups) {
      held.forEach((pick, aggregate) => {
        // A substring would pin the text that it was cut from.
        if (typeof pick[2] === 'string') pick[2] = copyOf(pick[2])
        const entryKey = Buffer.from(key + String.fromCharCode(aggregate, this.code), 'latin1')
        this.emitter.emit(new EncodedKey(entryKey), pick)
      })
    }
    this.groups.clear()
  }
}
