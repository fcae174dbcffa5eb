// The entry of the process that holds a job's worker threads. It is a process of its own because a worker at
// its heap limit can abort all of it. It runs no job code, so it can always watch the workers that do.

import { setFlagsFromString } from 'node:v8'
import { Worker } from 'node:worker_threads'
import { engineFile } from '../base/engine-files.js'
import { codeOf, messageOf } from '../base/errors.js'
import { allowForcedGc, collectGarbage, countGarbage } from '../base/gc.js'
import { bytesOf, type MemoryFiles, moveToDisk } from '../scratch/memory-files.js'
import { WorkerState } from '../task/worker-state.js'
import { lostWorker } from './failure.js'
import type { MemoryPlan } from './memory-plan.js'
import type { Method } from './methods.js'
import { ignoreKeyboardSignals, killGroup } from './process-group.js'
import type { FromSupervisor, FromWorker, PoolPlan, ToSupervisor, ToWorker } from './protocol.js'

const MIB = 1 << 20
const WATCH_EVERY_MS = 10
const WATCHES_PER_HEARTBEAT = 10
const SHRINKING_MS = 5000
/** A collection that freed nothing is not worth repeating until memory has grown by this much. */
const COLLECT_AGAIN_AFTER_BYTES = 8 * MIB
/** Several workers are stopped this far below the limit: fewer can go on, and memory grows between two checks. */
const SHRINK_MARGIN_BYTES = 16 * MIB
const MAP_METHODS: readonly string[] = ['runMapTask', 'mapGaps'] satisfies Method[]
/** The methods that are given the runs in memory. */
const RUN_READERS: readonly string[] = ['cutRanges', 'runReduceTask'] satisfies Method[]

let plan: PoolPlan
let cores: number
const workers: ({ thread: Worker; workerState: WorkerState; callId?: number } | undefined)[] = []

/** Resolves once every worker that has been terminated is gone. */
let terminating = Promise.resolve()
/** While fewer workers take over from more, this is when the memory limit is enforced again. */
let shrinkingUntil = 0
const prepared: ReturnType<typeof startThread>[] = []
const busy = new Set<number>()

/** For the pieces of shared inputs. Until one is written to, it takes no memory. */
let slots: Uint8Array[] = []
/** The runs that map tasks have left in memory. */
const files: MemoryFiles = new Map()
/** The size of all such runs. Moving them to disk frees that only once every worker has collected its garbage. */
let madeBytes = 0
let wasShortOfMemory = false
let isMovingFiles = false
let isTuned = false

function noteBusy(index: number, isBusy: boolean): void {
  if (isBusy) busy.add(index)
  else busy.delete(index)
  for (const worker of workers) if (worker) worker.workerState.coresAreBusy = busy.size >= cores
}

/** A chunk of standard input or output is copied as it arrives, and again as it leaves. */
function noteRelayed(chunk: unknown): void {
  if (chunk instanceof Uint8Array) countGarbage(2 * chunk.length)
}

/**
 * Node 20 optimises eagerly, on cores that the workers need: some 200 functions for each, most of them barely
 * warm. Later versions have a cheap tier for those. Set late, because a flag slows the start of a worker.
 */
function optimiseOnlyHotCode(): void {
  if (!isTuned && process.versions.node.startsWith('20.')) setFlagsFromString('--interrupt-budget=600000')
  isTuned = true
}

function send(message: FromSupervisor, sent = () => {}): void {
  process.send?.(message, undefined, undefined, sent)
}

function startThread({ youngHeapBytes, oldHeapBytes }: MemoryPlan) {
  const workerState = new WorkerState()
  workerState.idle()
  const thread = new Worker(engineFile('lib/workers/worker.js'), {
    workerData: workerState.shared,
    // A descriptor that is handed to a Socket would be closed again, under another owner, when the thread ends.
    trackUnmanagedFds: false,
    resourceLimits: {
      maxYoungGenerationSizeMb: youngHeapBytes / MIB,
      maxOldGenerationSizeMb: oldHeapBytes / MIB,
    },
  })
  return { thread, workerState, oldHeapBytes }
}

function spawn(index: number) {
  // A long list of files may have changed the plan since.
  if (prepared[0]?.oldHeapBytes !== plan.memory.oldHeapBytes)
    for (const { thread } of prepared.splice(0)) void thread.terminate()
  const { thread, workerState } = prepared.shift() ?? startThread(plan.memory)
  thread.postMessage({
    type: 'configure',
    config: plan.config,
    slots,
    workers: plan.workers,
  } satisfies ToWorker)
  function relay(message: FromWorker): void {
    if (workers[index]?.thread !== thread) return
    if (message.type === 'files') {
      for (const [path, file] of message.files) files.set(path, file)
      madeBytes += bytesOf(message.files)
      return
    }
    const { callId } = workers[index]
    send({ type: 'relay', worker: index, callId, message, heartbeat: workerState.heartbeat() })
    if (message.type === 'question' && 'chunk' in message.question) noteRelayed(message.question.chunk)
    if (message.type === 'result' || message.type === 'failure') {
      workerState.endCall()
      noteBusy(index, false)
    }
    if (message.type === 'broken') terminate(index)
  }
  thread.on('message', relay)
  thread.on('error', (error) => {
    const isMemory = codeOf(error) === 'ERR_WORKER_OUT_OF_MEMORY'
    const failure = isMemory
      ? lostWorker('memory', 'its heap is full')
      : lostWorker('crash', `its worker failed: ${messageOf(error)}`)
    relay({ type: 'broken', failure })
  })
  thread.on('exit', (code) =>
    relay({ type: 'broken', failure: lostWorker('crash', `its worker exited with code ${code}`) }),
  )
  workers[index] = { thread, workerState }
  return workers[index]
}

function terminate(index: number): void {
  terminating = Promise.all([terminating, workers[index]?.thread.terminate()]).then(() => {})
  workers[index] = undefined
  noteBusy(index, false)
}

/** The readers of shared inputs stay, because a pipe cannot be read again. */
function terminateWorkers(): void {
  shrinkingUntil = performance.now() + SHRINKING_MS
  for (let index = 0; index < plan.workers; index++) terminate(index)
}

async function shrink(smaller: PoolPlan): Promise<void> {
  terminateWorkers()
  plan = smaller
  await Promise.all([terminating, evictRuns()])
  shrinkingUntil = 0
  send({ type: 'shrunk' })
}

function requestGc(): void {
  for (const [index, worker] of workers.entries()) {
    if (busy.has(index)) worker?.workerState.requestGc()
    else worker?.thread.postMessage({ type: 'collect' } satisfies ToWorker)
  }
}

/** Runs stay in memory only for as long as nothing else needs it. */
async function evictRuns(): Promise<void> {
  wasShortOfMemory = true
  if (isMovingFiles || files.size === 0) return
  isMovingFiles = true
  await moveToDisk(files)
  isMovingFiles = false
  collectGarbage('all')
  requestGc()
}

function watchMemory(): void {
  const { collectAboveBytes, failAboveBytes } = plan.memory
  const usage = (residentBytes: number) => ({
    residentBytes,
    filesBytes: Math.max(madeBytes, ...Array.from(workers, (worker) => worker?.workerState.runBytes ?? 0)),
    heartbeats: Array.from(workers, (worker) => worker?.workerState.heartbeat()),
  })
  let collectAt = collectAboveBytes
  let peakBytes = 0
  let watches = 0
  const timer = setInterval(() => {
    const residentBytes = process.memoryUsage.rss()
    if (performance.now() < shrinkingUntil) return
    const isLastChance = plan.workers === 1
    if (
      !plan.config.isDebugged &&
      residentBytes > failAboveBytes - (isLastChance ? 0 : SHRINK_MARGIN_BYTES)
    ) {
      send({ type: 'over memory', ...usage(residentBytes) }, () => {
        if (isLastChance) killGroup(process)
      })
      if (isLastChance) clearInterval(timer)
      terminateWorkers()
      return
    }
    const again = Math.max(collectAboveBytes, residentBytes + COLLECT_AGAIN_AFTER_BYTES)
    if (residentBytes > collectAt) {
      requestGc()
      void evictRuns()
    }
    collectAt = residentBytes > collectAt ? again : Math.min(collectAt, again)

    peakBytes = Math.max(peakBytes, residentBytes)
    if (watches++ % WATCHES_PER_HEARTBEAT !== 0) return
    send({ type: 'heartbeat', ...usage(peakBytes) })
    peakBytes = 0
  }, WATCH_EVERY_MS)
}

allowForcedGc()
ignoreKeyboardSignals()
// These variables were for this process's own start, not for the commands that job code runs.
for (const name of process.argv.slice(2)) delete process.env[name]

process.on('message', (message: ToSupervisor) => {
  if (message.type === 'relay') {
    const worker = workers[message.worker] ?? spawn(message.worker)
    const { thread } = worker
    if (message.message.type === 'call') {
      worker.callId = message.message.id
      noteBusy(message.worker, true)
      if (MAP_METHODS.includes(message.message.method)) optimiseOnlyHotCode()
      const given = RUN_READERS.includes(message.message.method) ? files : new Map()
      thread.postMessage({ type: 'files', files: given, mayAdd: !wasShortOfMemory } satisfies ToWorker)
    }
    thread.postMessage(message.message)
    if (message.message.type === 'answer') noteRelayed(message.message.answer)
  }
  if (message.type === 'prepare')
    while (prepared.length < message.workers) prepared.push(startThread(message.memory))
  if (message.type === 'terminate') terminate(message.worker)
  if (message.type === 'shrink') void shrink(message.plan)
  if (message.type === 'start') {
    plan = message.plan
    cores = message.cores
    const { count = 0, bytes = 0 } = plan.config.settings.slots ?? {}
    slots = Array.from({ length: count }, () => new Uint8Array(new SharedArrayBuffer(bytes)))
    for (let index = 0; index < message.readyWorkers; index++) spawn(index)
    watchMemory()
  }
})

process.on('disconnect', () => killGroup(process))
if (!process.connected) killGroup(process) // the submitter died while this module was loading
