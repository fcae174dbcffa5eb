// The entry of a worker thread.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import { threadPool } from '../../codecs/flow.js'
import { allowForcedGc, expectSmallHeap } from '../base/gc.js'
import { sharing } from '../base/open-files.js'
import { uncaughtError } from '../task/job-error.js'
import { lateEmitsOfThread } from '../task/late-emits.js'
import { WorkerState } from '../task/worker-state.js'
import { blockOnStderr } from './blocking-stdio.js'
import { CallServer } from './call-server.js'
import { failureOf, lostWorker } from './failure.js'
import { waitForDebugger } from './inspector.js'
import type { FromWorker, ToWorker } from './protocol.js'

const workerState = new WorkerState(workerData)
const port = parentPort as MessagePort

function post(message: FromWorker): void {
  port.postMessage(message)
}

// Unless a message is expected, the port is unreferenced, so that `beforeExit` reveals a stuck promise.
const server = new CallServer(workerState, post, (isExpected) => (isExpected ? port.ref() : port.unref()))

allowForcedGc()
blockOnStderr()
threadPool.hasIdleCore = () => !workerState.coresAreBusy
Error.stackTraceLimit = 30 // enough to reach the job's frames below those of `emit`

/** With this much buffer, the heap's share of memory is over twice what a query without code of its own needs. */
const ROOMY_BUFFER_BYTES = 64 << 20

port.on('message', (message: ToWorker) => {
  if (message.type === 'inspect') return waitForDebugger(message.port)
  if (message.type === 'configure') sharing.workers = message.workers
  const config = message.type === 'configure' ? message.config : undefined
  if (config?.isBounded && config.settings.bufferBytes >= ROOMY_BUFFER_BYTES) expectSmallHeap()
  server.receive(message)
})

process.on('uncaughtException', (error) => {
  post({ type: 'broken', failure: failureOf(uncaughtError(error)) })
})

process.on('beforeExit', () => {
  if (lateEmitsOfThread.isWaiting) return
  const problem = "the job's code is waiting for a promise or callback that can never come"
  post({ type: 'broken', failure: lostWorker('timeout', problem) })
  port.ref()
})
