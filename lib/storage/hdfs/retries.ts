// When to try a WebHDFS request again, on which NameNode, and without which DataNodes.

import { lookup } from 'node:dns/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { HdfsError } from './errors.js'
import type { Location, Namespace } from './location.js'

const LONGEST_PAUSE_MS = 15_000

/** The addresses of the DataNodes that have failed. A NameNode would go on choosing them for minutes. */
const badDataNodes = new WeakMap<Namespace, Set<string>>()

/** Counts the failures of one operation, and between its attempts pauses and fails over to the next NameNode. */
export class Retries {
  failures = 0
  private readonly bad: Set<string>
  private readonly blamed = new Set<string>()
  /** Whose fault the last failure was. */
  private culprit: 'NameNode' | 'another DataNode' | 'the same DataNode' = 'NameNode'

  constructor(private readonly at: Location) {
    this.bad = badDataNodes.get(at.namespace) ?? new Set()
    badDataNodes.set(at.namespace, this.bad)
  }

  /**
   * Calls `attempt` with a NameNode's origin until it succeeds, or fails permanently. One that needs a DataNode adds
   * `exclusions()` to its query.
   */
  async run<T>(attempt: (origin: string, exclusions: () => object) => Promise<T>): Promise<T> {
    const { origins } = this.at.namespace
    for (;;) {
      const [origin] = origins
      let excluded: string[] = []
      try {
        return await attempt(origin, () => {
          excluded = [...this.bad]
          return excluded.length > 0 ? { excludedatanodes: excluded.join(',') } : {}
        })
      } catch (error) {
        if (!(error instanceof HdfsError)) throw error
        if (this.culprit === 'NameNode') {
          // The NameNode may have refused because every DataNode is excluded, so they get another chance.
          for (const address of excluded) this.bad.delete(address)
          if (!error.transient && excluded.length > 0) continue
          if (!error.transient) throw error
          if (origins[0] === origin) origins.push(...origins.splice(0, 1))
        }
        await this.pauseOrThrow(error)
      }
    }
  }

  /** Leaves a DataNode out of later requests. Hadoop redirects to a host name, but excludes by IPv4 address. */
  async blame({ hostname }: URL): Promise<void> {
    const found = await lookup(hostname, { family: 4, all: true }).catch(() => [{ address: hostname }])
    for (const { address } of found) if (!address.includes(':')) this.bad.add(address)
    this.culprit = this.blamed.has(hostname) ? 'the same DataNode' : 'another DataNode'
    this.blamed.add(hostname)
  }

  async pauseOrThrow(error: HdfsError): Promise<void> {
    const culprit = this.culprit
    this.culprit = 'NameNode'
    // Excluding a bad DataNode is progress, so the next is tried with no pause, and no attempt is counted.
    if (culprit === 'another DataNode') return
    const { config, origins } = this.at.namespace
    const setting = (name: string) => Number(config.get(`dfs.http.client.failover.${name}`))
    // A standby takes some tens of seconds to become active.
    if (++this.failures >= (setting('max.attempts') || (origins.length > 1 ? 8 * origins.length : 6)))
      throw error
    if (this.failures % origins.length > 0) return
    const round = this.failures / origins.length - 1
    await sleep(Math.min((setting('sleep.base.millis') || 250) * 2 ** round, LONGEST_PAUSE_MS))
  }
}
