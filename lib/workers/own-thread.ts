// A host with one worker, which runs in the submitting thread. Nothing can watch or stop it there, so it is only
// for work that is sure to be short and small.

import type { MemoryFiles } from '../scratch/memory-files.js'
import { WorkerState } from '../task/worker-state.js'
import { CallServer } from './call-server.js'
import type { Host, HostEvents } from './host.js'
import type { FromSupervisor, FromWorker, ToWorker } from './protocol.js'

export function hostInOwnThread(events: HostEvents): Host {
  const workerState = new WorkerState()
  const files: MemoryFiles = new Map()
  const server = new CallServer(workerState, fromWorker)
  let callId: number | undefined
  let isEnded = false
  let submitterBytes = 0

  // Messages are copied and arrive later, as between threads: a sender may reuse its buffers, or be half done.
  function fromWorker(original: FromWorker): void {
    if (original.type === 'files') {
      for (const [path, file] of original.files) files.set(path, file)
      return
    }
    const message = structuredClone(original)
    const relayed = { type: 'relay', worker: 0, callId, message, heartbeat: workerState.heartbeat() } as const
    if (message.type === 'result' || message.type === 'failure') {
      workerState.endCall()
      // The pool adds the submitter's share, which is part of this process.
      const residentBytes = process.memoryUsage.rss() - submitterBytes
      toPool({ type: 'heartbeat', residentBytes, filesBytes: 0, heartbeats: [] })
    }
    toPool(relayed)
  }

  function toPool(message: FromSupervisor): void {
    setImmediate(() => isEnded || events.message(message))
  }

  function toWorker(message: ToWorker): void {
    if (isEnded) return
    if (message.type === 'call') {
      callId = message.id
      server.receive({ type: 'files', files, mayAdd: true })
    }
    server.receive(message)
  }

  async function end(): Promise<void> {
    toWorker({ type: 'abort' })
    isEnded = true
    await undefined
    events.ended('stopped')
  }

  workerState.idle()
  return {
    send(message) {
      if (message.type === 'start') {
        submitterBytes = message.plan.memory.submitterBytes
        toWorker({ type: 'configure', config: message.plan.config, slots: [], workers: 1 })
      }
      if (message.type === 'relay') setImmediate(toWorker, structuredClone(message.message))
      if (message.type === 'terminate') void end()
    },
    end,
  }
}
