// The entry of a worker thread: it loads the job once, and then serves one call at a time.

import { type MessagePort, parentPort, workerData } from 'node:worker_threads'
import type { ByteStream } from '../../codecs/codec.js'
import { threadPool } from '../../codecs/flow.js'
import { allowForcedGc, collectGarbage } from '../base/gc.js'
import { asBuffer } from '../bytes/byte-writer.js'
import type { SharingAnswer } from '../input/segments.js'
import type { InputFile } from '../input/split.js'
import { dropMoved } from '../scratch/memory-files.js'
import { TaskBuffer } from '../task/buffer.js'
import { loadJob, type TaskEnvironment } from '../task/environment.js'
import { uncaughtError } from '../task/job-error.js'
import { lateEmitsOfThread } from '../task/late-emits.js'
import { WorkerState } from '../task/worker-state.js'
import { blockOnStderr } from './blocking-stdio.js'
import { failureOf, lostWorker } from './failure.js'
import { METHODS, type Method, type Methods } from './methods.js'
import type { Answer, FromWorker, Question, ToWorker, WorkerConfig } from './protocol.js'

const STATUS_EVERY_MS = 100

const workerState = new WorkerState(workerData)
const port = parentPort as MessagePort
const killed = new AbortController()
const unanswered = new Map<number, (answer: Answer) => void>()
const memoryFiles: TaskEnvironment['memoryFiles'] = { given: new Map(), made: new Map(), mayAdd: false }
let config: WorkerConfig & Pick<TaskEnvironment, 'slots'>
let questions = 0
let isBusy = false
let lastStatusAt = -Infinity
let environment: Promise<TaskEnvironment> | undefined

function post(message: FromWorker): void {
  port.postMessage(message)
}

/** Unless a busy worker awaits an answer, its port is unreferenced, so that `beforeExit` reveals a stuck promise. */
function holdPort(): void {
  if (isBusy && unanswered.size === 0) port.unref()
  else port.ref()
}

function ask(question: Question): Promise<Answer> {
  return new Promise((resolve) => {
    unanswered.set(++questions, resolve)
    holdPort()
    post({ type: 'question', id: questions, question })
  })
}

async function* openStream(file: InputFile): ByteStream {
  for (let next = ask({ ask: 'read', file }); ; ) {
    const chunk = (await next) as Uint8Array | undefined
    if (!chunk) return
    next = ask({ ask: 'read', file }) // on its way while this one is mapped
    yield asBuffer(chunk)
  }
}

async function deliverLive(body: ByteStream, header: Buffer | undefined): Promise<void> {
  if (header) await ask({ ask: 'write', chunk: new Uint8Array(), header })
  for await (const chunk of body) await ask({ ask: 'write', chunk })
}

function status(text: string): void {
  if (performance.now() - lastStatusAt < STATUS_EVERY_MS) return
  lastStatusAt = performance.now()
  post({ type: 'status', text })
}

async function load(): Promise<TaskEnvironment> {
  process.setSourceMapsEnabled(true)
  return {
    ...config,
    ...(await loadJob(config.bundle, config.settings)),
    buffer: new TaskBuffer(config.settings),
    memoryFiles,
    workerState,
    signal: killed.signal,
    openStream,
    askRunner: (question) => ask(question) as Promise<SharingAnswer | undefined>,
    deliverLive,
    status,
  }
}

async function methodNamed(name: Method): Promise<Methods[Method]> {
  const builtIn: Partial<Methods> = METHODS
  return builtIn[name] ?? (await import(String(config.extraMethods)))[name]
}

async function serve(method: Method, argument: unknown): Promise<void> {
  isBusy = true
  lastStatusAt = -Infinity
  holdPort()
  try {
    environment ??= load()
    const loaded = await environment
    const result = await (await methodNamed(method))(loaded, argument as never)
    if (memoryFiles.made.size > 0) post({ type: 'files', files: memoryFiles.made })
    post({ type: 'result', result })
  } catch (error) {
    post({ type: 'failure', failure: failureOf(error) })
  }
  memoryFiles.given.clear()
  memoryFiles.made.clear()
  isBusy = false
  holdPort()
}

function freeMemory(): void {
  dropMoved(memoryFiles.given)
  collectGarbage('all')
}

allowForcedGc()
blockOnStderr()
workerState.onGcRequest = freeMemory
threadPool.hasIdleCore = () => !workerState.coresAreBusy
Error.stackTraceLimit = 30 // enough to reach the job's frames below those of `emit`

port.on('message', (message: ToWorker) => {
  if (message.type === 'configure') config = { ...message.config, slots: message.slots }
  if (message.type === 'call') void serve(message.method as Method, message.argument)
  if (message.type === 'files') {
    for (const [path, file] of message.files) memoryFiles.given.set(path, file)
    memoryFiles.mayAdd = message.mayAdd
  }
  if (message.type === 'collect') freeMemory()
  if (message.type === 'abort') killed.abort()
  if (message.type === 'answer') {
    unanswered.get(message.id)?.(message.answer)
    unanswered.delete(message.id)
    holdPort()
  }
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
