// A thread's connections to S3, kept within its share of the open files, however many hosts it talks to.
//
// The agent's own `maxSockets` would not do. It counts each bucket's host apart, and a download whose reader waits for
// an upload would keep that upload from ever getting a connection.

import http from 'node:http'
import https from 'node:https'
import { roomForConnections } from '../../base/open-files.js'

/** Enough to hide the round trips. */
export const CONCURRENT_REQUESTS = 32

export class Connections {
  /** Whether any server has answered. Until then, a failure more often means a wrong endpoint than a passing fault. */
  haveWorked = false
  readonly agent: http.Agent
  /** One more, so that a commit can renew its claim while all its other requests are slow. */
  private readonly limit = Math.min(CONCURRENT_REQUESTS + 1, roomForConnections())
  private readonly waiting: (() => void)[] = []
  private busy = 0

  constructor(isSecure: boolean, ca?: Buffer) {
    const closeSpare = () => this.closeSpare()
    class Agent extends (isSecure ? https.Agent : http.Agent) {
      override createConnection(...args: Parameters<http.Agent['createConnection']>) {
        closeSpare()
        return super.createConnection(...args)
      }
    }
    const pooling = { keepAlive: true, ca }
    this.agent = new Agent(pooling)
  }

  /** Runs `exchange` once there is room. It must end by itself, and not call this again. */
  async inTurn<T>(exchange: () => Promise<T>): Promise<T> {
    if (this.busy < this.limit) this.busy++
    else await new Promise<void>((wake) => this.waiting.push(wake))
    try {
      return await exchange()
    } finally {
      const next = this.waiting.shift()
      if (next) next()
      else this.busy--
    }
  }

  /** Makes room for a new connection by closing an idle one, which is to another host. */
  private closeSpare(): void {
    const [idle, active] = [this.agent.freeSockets, this.agent.sockets].map((byHost) =>
      Object.values(byHost).flatMap((sockets) => sockets?.filter(({ destroyed }) => !destroyed) ?? []),
    )
    if (idle.length + active.length >= this.limit) idle.at(0)?.destroy()
  }
}
