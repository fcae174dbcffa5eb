// The right to change an output folder, which one process at a time holds by a small object in that folder. It is a
// lease: the holder keeps writing it, and one that has fallen silent may be taken over from any machine. Every write
// is conditional, and is preceded by a look, for the stores that ignore conditions.

import { randomUUID } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { CLAIM_FILE } from '../commit.js'
import { ownerHasEnded, ownerTag } from '../owner.js'
import { ignoring, S3Error } from './errors.js'
import { below, type Location } from './location.js'
import { conditionally, getText, putText, remove } from './objects.js'

const LEASE_MS = 15_000
const RENEW_EVERY_MS = 3000
const POLL_MS = 250

/** What a claim says of its folder. */
export interface Terms {
  /** The key of the stage whose commit has not ended. */
  readonly stage?: string
  /** Whether the folder holds parts of two outputs, and can only be replaced. */
  readonly isMixed?: boolean
}

interface Stored extends Terms {
  /** Absent once it has been given up. */
  readonly holder?: string
}

/** A claim as it was read. */
export interface Sighting extends Stored {
  readonly etag: string
  readonly ageMs: number
  readonly body: string
}

export class Claim {
  private readonly holder = ownerTag()
  private renewing: Promise<unknown> = Promise.resolve()
  private renewedMs = 0
  private timer?: NodeJS.Timeout

  private constructor(
    private readonly at: Location,
    private readonly terms: Terms,
  ) {}

  /** Waits until nobody holds an output's claim. Gives what its last holder left, if anything. */
  static async vacant(output: Location): Promise<Sighting | undefined> {
    for (; ; await sleep(POLL_MS)) {
      const seen = await look(below(output, CLAIM_FILE))
      if (!seen?.holder || ownerHasEnded(seen.holder) || !(seen.ageMs < LEASE_MS)) return seen
    }
  }

  /** Undefined if the claim is no longer as `vacant` saw it. It must be ended with `release` or `leave`. */
  static async take(output: Location, seen: Sighting | undefined, terms: Terms): Promise<Claim | undefined> {
    const claim = new Claim(below(output, CLAIM_FILE), terms)
    if (!(await write(claim.at, seen, { ...terms, holder: claim.holder }))) return undefined
    claim.timer = setInterval(() => claim.renew().catch(() => {}), RENEW_EVERY_MS).unref()
    return claim
  }

  /** Throws if another process has taken it over. Call it before each step that cannot be undone. */
  async renew(): Promise<void> {
    const startedMs = Date.now()
    await this.inTurn((seen) => write(this.at, seen, { ...this.terms, holder: this.holder }))
    this.renewedMs = startedMs
  }

  /** The same for one of many small steps. It goes by the wall clock, which also runs while a machine sleeps. */
  async renewIfOld(): Promise<void> {
    if (Date.now() - this.renewedMs > LEASE_MS / 2) await this.renew()
  }

  /** Removes it, which says that the folder is whole or absent. */
  release(): Promise<void> {
    clearInterval(this.timer)
    return this.inTurn(() => remove(this.at).then(() => true))
  }

  /** Gives it up but keeps it there, so that readers stay away, and the next job need not wait. */
  leave(terms = this.terms): Promise<void> {
    clearInterval(this.timer)
    return this.inTurn((seen) => write(this.at, seen, terms))
  }

  private inTurn(change: (seen: Sighting) => Promise<boolean>): Promise<void> {
    const changing = this.renewing.then(async () => {
      const seen = await look(this.at)
      if (seen?.holder === this.holder && (await change(seen))) return
      throw new S3Error(
        this.at,
        'ENOLCK',
        'this commit stalled, and another job took it over. Run the job again.',
      )
    })
    this.renewing = changing.catch(() => {})
    return changing
  }
}

async function look(at: Location): Promise<Sighting | undefined> {
  const reply = await getText(at)
  if (!reply) return undefined
  const { body, headers } = reply
  // Both times are the server's, so no machine's clock matters.
  const ageMs = (Date.parse(headers.date ?? '') || Date.now()) - Date.parse(headers['last-modified'] ?? '')
  try {
    return { ...(JSON.parse(body) as Stored), etag: headers.etag ?? '', ageMs, body }
  } catch {
    throw new S3Error(at, 'EINVAL', 'Riffle needs this name, but did not write this object. Remove it.')
  }
}

/** Whether it was written. That is read back, since a retry after a lost reply fails its own condition. */
async function write(at: Location, seen: Sighting | undefined, stored: Stored): Promise<boolean> {
  const body = JSON.stringify({ ...stored, version: randomUUID() })
  const condition = seen ? { 'if-match': seen.etag } : { 'if-none-match': '*' }
  await conditionally(condition, (headers) => putText(at, body, headers)).catch(ignoring('ESTALE', 'ENOENT'))
  return (await look(at))?.body === body
}
