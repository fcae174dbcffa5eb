// Starts the process that holds a job's workers. It leads a group of its own, so that all that job code starts
// can be ended with it.

import type { ChildProcess } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { engineFile } from '../base/engine-files.js'
import { kernelFlags } from './address-space.js'
import type { Host, HostEvents } from './host.js'
import { withoutInspector } from './inspector.js'
import type { MemoryPlan } from './memory-plan.js'
import { endingOf, HAS_PROCESS_GROUPS, killGroup } from './process-group.js'
import type { ToSupervisor } from './protocol.js'

/** These would override the workers' own limits. */
const HEAP_FLAGS = /--max[-_](?:old[-_]space|semi[-_]space|heap)[-_]size(?:[-_]percentage)?(?:=|\s+)\S+/g

/**
 * Huge pages suit the arenas, which are read at random. Fixed thresholds make glibc give a huge record's buffers back
 * to the system: left to itself, it raises them to 32 and 64 MiB, and keeps that much freed memory for each thread.
 */
const GLIBC_MALLOC = { hugetlb: 1, mmap_threshold: 4 << 20, trim_threshold: 8 << 20 }

let spare: { child: ChildProcess; hasTls: boolean } | undefined

function start(needsTls: boolean): ChildProcess {
  const { fork } = process.getBuiltinModule('node:child_process')
  const tuning = {
    UV_THREADPOOL_SIZE: String(Math.max(4, 2 * availableParallelism())),
    GLIBC_TUNABLES: Object.entries(GLIBC_MALLOC)
      .map(([name, value]) => `glibc.malloc.${name}=${value}`)
      .join(':'),
  }
  const added = Object.keys(tuning).filter((name) => process.env[name] === undefined)
  return fork(engineFile('lib/workers/supervisor.js'), added, {
    execArgv: kernelFlags(),
    env: {
      ...tuning,
      ...process.env,
      NODE_OPTIONS: withoutInspector(process.env.NODE_OPTIONS)?.replace(HEAP_FLAGS, ''),
      // Node 20 parses every certificate as it starts, which can take as long as the rest of its start.
      NODE_EXTRA_CA_CERTS: needsTls ? process.env.NODE_EXTRA_CA_CERTS : undefined,
    },
    stdio: ['ignore', 2, 2, 'ipc'],
    serialization: 'advanced',
    detached: HAS_PROCESS_GROUPS,
  })
}

/** Lets the process boot while this one loads its own code. If no job takes it, it ends when this one does. */
export function startSupervisorEarly({ needsTls }: { needsTls: boolean }): void {
  const child = start(needsTls).on('error', () => {})
  child.unref()
  child.channel?.unref()
  spare = { child, hasTls: needsTls }
}

/** Lets that process load some workers too, once the job's memory is known. */
export function prepareWorkers(memory: MemoryPlan, workers: number): void {
  spare?.child.send({ type: 'prepare', memory, workers } satisfies ToSupervisor, () => {})
}

/** Ends that process, if no job has taken it. */
export function dropSpareSupervisor(): void {
  if (spare?.child.connected) killGroup(spare.child)
  spare = undefined
}

/** A supervisor that is waiting for its `start` message. */
export function hostInSupervisor(events: HostEvents, needsTls: boolean): Host {
  if (needsTls && !spare?.hasTls) dropSpareSupervisor()
  const child = spare?.child.connected ? spare.child : start(needsTls)
  spare = undefined
  child.ref()
  child.channel?.ref()
  child.on('message', events.message)
  const exited = new Promise<string>((resolve) => {
    child.on('close', (code, signal) => resolve(endingOf(code, signal)))
    child.on('error', (error) => resolve(error.message))
  }).then(events.ended)
  return {
    // A failure to send means that the process has gone, which its `close` event reports.
    send: (message) => void child.send(message, () => {}),
    end() {
      killGroup(child)
      return exited
    },
  }
}
