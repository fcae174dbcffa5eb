// Starts the process that holds a job's workers. It leads a group of its own, so that all that job code starts
// can be ended with it.

import { type ChildProcess, fork } from 'node:child_process'
import { availableParallelism } from 'node:os'
import { engineFile } from '../base/engine-files.js'
import { kernelFlags } from './address-space.js'
import type { MemoryPlan } from './memory-plan.js'
import { HAS_PROCESS_GROUPS } from './process-group.js'
import type { ToSupervisor } from './protocol.js'

/** These would override the workers' own limits. */
const HEAP_FLAGS = /--max[-_](?:old[-_]space|semi[-_]space|heap)[-_]size(?:[-_]percentage)?(?:=|\s+)\S+/g

/**
 * Huge pages suit the arenas, which are read at random. Fixed thresholds make glibc give a huge record's buffers back
 * to the system: left to itself, it raises them to 32 and 64 MiB, and keeps that much freed memory for each thread.
 */
const GLIBC_MALLOC = { hugetlb: 1, mmap_threshold: 4 << 20, trim_threshold: 8 << 20 }

let spare: ChildProcess | undefined

function start(): ChildProcess {
  const tuning = {
    UV_THREADPOOL_SIZE: String(Math.max(4, 2 * availableParallelism())),
    GLIBC_TUNABLES: Object.entries(GLIBC_MALLOC)
      .map(([name, value]) => `glibc.malloc.${name}=${value}`)
      .join(':'),
  }
  const added = Object.keys(tuning).filter((name) => process.env[name] === undefined)
  return fork(engineFile('lib/workers/supervisor.js'), added, {
    execArgv: kernelFlags(),
    env: { ...tuning, ...process.env, NODE_OPTIONS: process.env.NODE_OPTIONS?.replace(HEAP_FLAGS, '') },
    stdio: ['ignore', 2, 2, 'ipc'],
    serialization: 'advanced',
    detached: HAS_PROCESS_GROUPS,
  })
}

/** Lets the process boot while this one loads its own code. If no job takes it, it ends when this one does. */
export function startSupervisorEarly(): void {
  spare = start().on('error', () => {})
  spare.unref()
  spare.channel?.unref()
}

/** Lets that process load its first worker too, once the job's memory is known. */
export function prepareWorker(memory: MemoryPlan): void {
  spare?.send({ type: 'prepare', memory } satisfies ToSupervisor, () => {})
}

/** A supervisor that is waiting for its `start` message. */
export function takeSupervisor(): ChildProcess {
  const child = spare?.connected ? spare : start()
  spare = undefined
  child.ref()
  child.channel?.ref()
  return child
}
