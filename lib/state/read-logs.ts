// What job code had read when each entry was made. A worker's log only grows, so the entries of one worker share
// it, and each records its length at the time.

import type { Fact } from '../watch/facts.js'
import type { StateEntry } from './entry.js'

/** Some of a worker's log, from its fact number `from` on. */
export interface LogPart {
  readonly log: string
  readonly from: number
  readonly facts: readonly Fact[]
}

/** The workers' logs, from this run and earlier ones. */
export class ReadLogs {
  private readonly logs = new Map<string, Fact[]>()

  /** Parts may overlap. One that follows a lost part is of no use. */
  add({ log, from, facts }: LogPart): void {
    const known = this.logs.get(log) ?? []
    this.logs.set(log, known)
    if (from <= known.length) for (const fact of facts.slice(known.length - from)) known.push(fact)
  }

  /** Returns a test of whether an entry's reads are unchanged. `check` is given each distinct fact once. */
  async verify(check: (facts: Fact[]) => Promise<boolean[]>): Promise<(entry: StateEntry) => boolean> {
    const distinct = [...new Map([...this.logs.values()].flat().map((fact) => [fact.join(), fact])).values()]
    const holds = distinct.length > 0 ? await check(distinct) : []
    const outdated = new Set(distinct.filter((_, index) => !holds[index]).map((fact) => fact.join()))
    for (const facts of this.logs.values()) {
      const first = facts.findIndex((fact) => outdated.has(fact.join()))
      if (first >= 0) facts.length = first
    }
    return ({ reads }) => !reads || reads.count <= (this.logs.get(reads.log)?.length ?? 0)
  }

  /** As much of each log as these entries need. */
  partsFor(entries: readonly StateEntry[]): LogPart[] {
    const counts = new Map<string, number>()
    for (const { reads } of entries) {
      if (reads) counts.set(reads.log, Math.max(reads.count, counts.get(reads.log) ?? 0))
    }
    return [...counts].map(([log, count]) => ({
      log,
      from: 0,
      facts: this.logs.get(log)?.slice(0, count) ?? [],
    }))
  }
}
