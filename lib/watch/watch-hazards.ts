// Notes when job code uses the clock, randomness, or anything else that no later run could check.

import childProcess from 'node:child_process'
import crypto from 'node:crypto'
import dgram from 'node:dgram'
import dns from 'node:dns'
import http from 'node:http'
import net from 'node:net'
import os from 'node:os'
import workerThreads from 'node:worker_threads'
import type { Hazard } from './hazards.js'
import type { ReadLog } from './read-log.js'
import { spyOn, spyOnConstant } from './spy.js'

type Functions = readonly [owner: object, names: readonly string[]]

const matching = (owner: object, pattern: RegExp): Functions => [
  owner,
  Object.getOwnPropertyNames(owner).filter((name) => pattern.test(name)),
]

const WATCHED: Partial<Record<Hazard, readonly Functions[]>> = {
  UNKEPT_FOR_CLOCK: [
    [Date, ['now']],
    [performance, ['now', 'mark', 'measure']],
    [process.hrtime, ['bigint']],
    [process, ['hrtime', 'uptime']],
    [os, ['uptime']],
  ],
  UNKEPT_FOR_RANDOMNESS: [
    [Math, ['random']],
    matching(crypto, /^(?:random|generate)/),
    [crypto.webcrypto, ['getRandomValues', 'randomUUID']],
    [crypto.webcrypto.subtle, ['generateKey']],
  ],
  UNKEPT_FOR_NETWORK: [
    [globalThis, ['fetch', 'WebSocket', 'EventSource']],
    [net.Socket.prototype, ['connect']],
    [net.Server.prototype, ['listen']],
    [http.Agent.prototype, ['addRequest']], // which may reuse a socket
    [dgram.Socket.prototype, ['bind']],
    ...[dns, dns.promises, dns.Resolver.prototype, dns.promises.Resolver.prototype].map((owner) =>
      matching(owner, /^(?:lookup|resolve|reverse)/),
    ),
  ],
  UNKEPT_FOR_CHILD_PROCESS: [
    [childProcess.ChildProcess.prototype, ['spawn']],
    [childProcess, ['spawnSync', 'execSync', 'execFileSync']],
  ],
  UNKEPT_FOR_THREAD: [[workerThreads, ['Worker']]],
  UNKEPT_FOR_PROCESS_STATE: [
    [process, ['cpuUsage', 'memoryUsage', 'resourceUsage']],
    [os, ['freemem', 'loadavg', 'cpus']],
  ],
  UNKEPT_FOR_NATIVE_CODE: [[process, ['dlopen']]],
}

export function watchHazards(log: ReadLog): void {
  for (const hazard of Object.keys(WATCHED) as Hazard[]) {
    for (const [owner, names] of WATCHED[hazard] ?? []) spyOn(owner, names, () => log.noteHazard(hazard))
  }
  const noteClock = () => log.noteHazard('UNKEPT_FOR_CLOCK')
  spyOnConstant(process, 'pid', () => log.noteHazard('UNKEPT_FOR_PROCESS_STATE'))
  spyOnConstant(performance, 'timeOrigin', noteClock)
  watchNewDates(noteClock)
  watchDateFormats(noteClock)
}

/** Formats make a date for each record, so this is a plain function, which V8 inlines, and not a proxy. */
function watchNewDates(noteClock: () => void): void {
  const RealDate = Date
  function WatchedDate(...args: []) {
    if (!new.target || args.length === 0) noteClock()
    if (!new.target) return RealDate()
    return new.target === WatchedDate ? new RealDate(...args) : Reflect.construct(RealDate, args, new.target)
  }
  Object.defineProperties(WatchedDate, Object.getOwnPropertyDescriptors(RealDate))
  RealDate.prototype.constructor = WatchedDate
  globalThis.Date = WatchedDate as unknown as DateConstructor
}

/** Given no date, these format the present. */
function watchDateFormats(noteClock: () => void): void {
  const { prototype } = Intl.DateTimeFormat
  const check = ([date]: unknown[]) => date === undefined && noteClock()
  spyOn(prototype, ['formatToParts'], check)
  const boundFormatOf = Object.getOwnPropertyDescriptor(prototype, 'format')?.get
  Object.defineProperty(prototype, 'format', {
    get() {
      const format = boundFormatOf?.call(this)
      return (date: unknown) => {
        check([date])
        return format(date)
      }
    },
  })
}
