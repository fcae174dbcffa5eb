// All that job code has read in this thread, in order.
//
// Invariant: nothing is ever taken out. A value that one task read may stay in a module's variable for the next, so
// whatever the thread makes depends on the whole log up to then.

import { randomUUID } from 'node:crypto'
import { type Caller, Callers } from './callers.js'
import { type Fact, type FactKind, factOf } from './facts.js'
import type { Hazard } from './hazards.js'

export class ReadLog {
  readonly id = randomUUID()
  readonly facts: Fact[] = []
  readonly hazards = new Set<Hazard>()
  readonly callers = new Callers()
  /** Logs the imports that Node's loader thread has seen. */
  catchUp = () => {}
  private readonly digests = new Map<string, string>()
  private readonly askedSinceCheckpoint = new Set<string>()
  private isBusy = false

  /** Runs `note` if it is the job that has called a watched function. */
  ifCalledByJob(note: (caller: Caller) => void, thorough = true): void {
    this.unwatched(() => {
      this.catchUp()
      const caller = this.callers.find(thorough)
      if (caller !== 'engine') note(caller)
    })
  }

  /** Runs a watcher's own work. If that calls a watched function in turn, the inner `work` is skipped. */
  unwatched(work: () => void): void {
    if (this.isBusy) return
    this.isBusy = true
    try {
      work()
    } finally {
      this.isBusy = false
    }
  }

  /** Logs the answer to a question, if the caller is job code. */
  noteRead(question: FactKind, subject = ''): void {
    if (!this.has(question, subject)) this.ifCalledByJob(() => this.add(question, subject))
  }

  /** Logs a hazard, if the caller is job code. */
  noteHazard(hazard: Hazard): void {
    if (this.hazards.has(hazard)) return
    this.ifCalledByJob(() => this.hazards.add(hazard), hazard === 'UNKEPT_FOR_NETWORK')
  }

  has(question: FactKind, subject: string): boolean {
    return this.askedSinceCheckpoint.has(`${question} ${subject}`)
  }

  /** A changed answer is logged beside the old one, so that no later run can match the log. */
  add(question: FactKind, subject = ''): void {
    if (this.has(question, subject)) return
    const key = `${question} ${subject}`
    const fact = factOf(question, subject)
    if (this.digests.get(key) !== fact[2]) this.facts.push(fact)
    this.digests.set(key, fact[2])
    this.askedSinceCheckpoint.add(key)
  }

  /** Brings the log up to date. From here on, a question that is repeated is asked afresh. */
  checkpoint(): void {
    this.unwatched(this.catchUp)
    this.askedSinceCheckpoint.clear()
  }
}
