// What a worker does with the messages that it is sent: it loads the job once, and serves one call at a time.

import type { ByteStream } from '../../codecs/codec.js'
import { collectGarbage } from '../base/gc.js'
import { asBuffer } from '../bytes/byte-writer.js'
import type { SharingAnswer } from '../input/segments.js'
import type { InputFile } from '../input/split.js'
import { dropMoved } from '../scratch/memory-files.js'
import { TaskBuffer } from '../task/buffer.js'
import { loadJob, type TaskEnvironment } from '../task/environment.js'
import type { WorkerState } from '../task/worker-state.js'
import { failureOf } from './failure.js'
import { METHODS, type Method, type Methods } from './methods.js'
import type { Answer, FromWorker, Question, ToWorker, WorkerConfig } from './protocol.js'

const STATUS_EVERY_MS = 100

export class CallServer {
  private readonly killed = new AbortController()
  private readonly unanswered = new Map<number, (answer: Answer) => void>()
  private readonly memoryFiles: TaskEnvironment['memoryFiles'] = {
    given: new Map(),
    made: new Map(),
    mayAdd: false,
  }
  private config!: WorkerConfig & Pick<TaskEnvironment, 'slots'>
  private questions = 0
  private isBusy = false
  private lastStatusAt = -Infinity
  private environment?: Promise<TaskEnvironment>

  /** `expectMessage` is told whether the server is idle or awaits an answer, whenever that may have changed. */
  constructor(
    private readonly workerState: WorkerState,
    private readonly post: (message: FromWorker) => void,
    private readonly expectMessage: (isExpected: boolean) => void = () => {},
  ) {
    workerState.onGcRequest = () => this.freeMemory()
  }

  receive(message: ToWorker): void {
    if (message.type === 'configure') {
      this.config = { ...message.config, slots: message.slots }
      // The first call reports any failure.
      if (this.config.loadsAtOnce) this.loaded().catch(() => {})
    }
    if (message.type === 'call') void this.serve(message.method as Method, message.argument)
    if (message.type === 'files') {
      for (const [path, file] of message.files) this.memoryFiles.given.set(path, file)
      this.memoryFiles.mayAdd = message.mayAdd
    }
    if (message.type === 'collect') this.freeMemory()
    if (message.type === 'abort') this.killed.abort()
    if (message.type === 'answer') {
      this.unanswered.get(message.id)?.(message.answer)
      this.unanswered.delete(message.id)
      this.noteWaiting()
    }
  }

  private async serve(method: Method, argument: unknown): Promise<void> {
    const { given, made } = this.memoryFiles
    this.isBusy = true
    this.lastStatusAt = -Infinity
    this.noteWaiting()
    try {
      const loaded = await this.loaded()
      const result = await (await this.methodNamed(method))(loaded, argument as never)
      if (made.size > 0) this.post({ type: 'files', files: made })
      this.post({ type: 'result', result })
    } catch (error) {
      this.post({ type: 'failure', failure: failureOf(error) })
    }
    given.clear()
    made.clear()
    this.isBusy = false
    this.noteWaiting()
  }

  private loaded(): Promise<TaskEnvironment> {
    this.environment ??= this.load()
    return this.environment
  }

  private async load(): Promise<TaskEnvironment> {
    const { config } = this
    if (config.hasSourceMap) process.setSourceMapsEnabled(true)
    return {
      ...config,
      ...(await loadJob(config.bundle, config.settings)),
      buffer: new TaskBuffer(config.settings),
      memoryFiles: this.memoryFiles,
      workerState: this.workerState,
      signal: this.killed.signal,
      openStream: (file) => this.openStream(file),
      askRunner: (question) => this.ask(question) as Promise<SharingAnswer | undefined>,
      deliverLive: (body, header) => this.deliverLive(body, header),
      deliverDraft: (draft) => this.ask({ ask: 'draft', draft }),
      status: (text) => this.status(text),
    }
  }

  private async methodNamed(name: Method): Promise<Methods[Method]> {
    const builtIn: Partial<Methods> = METHODS
    return builtIn[name] ?? (await import(String(this.config.extraMethods)))[name]
  }

  private noteWaiting(): void {
    this.expectMessage(!this.isBusy || this.unanswered.size > 0)
  }

  private ask(question: Question): Promise<Answer> {
    return new Promise((resolve) => {
      this.unanswered.set(++this.questions, resolve)
      this.noteWaiting()
      this.post({ type: 'question', id: this.questions, question })
    })
  }

  private async *openStream(file: InputFile): ByteStream {
    for (let next = this.ask({ ask: 'read', file }); ; ) {
      const chunk = (await next) as Uint8Array | undefined
      if (!chunk) return
      next = this.ask({ ask: 'read', file }) // on its way while this one is mapped
      yield asBuffer(chunk)
    }
  }

  private async deliverLive(body: ByteStream, header: Buffer | undefined): Promise<void> {
    if (header) await this.ask({ ask: 'write', chunk: new Uint8Array(), header })
    for await (const chunk of body) await this.ask({ ask: 'write', chunk })
  }

  private status(text: string): void {
    if (performance.now() - this.lastStatusAt < STATUS_EVERY_MS) return
    this.lastStatusAt = performance.now()
    this.post({ type: 'status', text })
  }

  private freeMemory(): void {
    dropMoved(this.memoryFiles.given)
    collectGarbage('all')
  }
}
