// A job's workers, as the submitting process sees them: calls that resolve, or reject with a WorkerFailure.

import { setTimeout as delay } from 'node:timers/promises'
import { message, option } from '../base/message.js'
import { formatBytes } from '../base/text.js'
import type { Heartbeat } from '../task/worker-state.js'
import { errorOf, type Failure, lostWorker, WorkerFailure } from './failure.js'
import type { Host, HostEvents } from './host.js'
import { usableCores } from './machine.js'
import { replanMemory } from './memory-plan.js'
import type { ArgumentOf, Method, ResultOf } from './methods.js'
import type { Answer, FromSupervisor, PoolPlan, Question, ToSupervisor } from './protocol.js'

/** How long running attempts get for their `cleanup` when the job is stopped. */
const GRACE_MS = 300
/** A lone worker that runs out of memory is tried again if its runs in memory took more than this. */
const WORTH_RETRYING_BYTES = 4 << 20

interface PoolOptions extends PoolPlan {
  /** 0 for none. */
  readonly timeoutMs: number
  startHost(events: HostEvents): Host
  onMemory(residentBytes: number): void
  /** Job code failed while none of its tasks was running, so something may have been lost. */
  onStrayError(error: Error): void
}

/** How a caller follows its call. */
export interface CallHooks {
  started?(worker: number): void
  /** Only a call that has this hook can time out. */
  progress?(fraction: number): void
  mapped?(records: number): void
  status?(text: string): void
  answer?(question: Question): Promise<Answer>
}

interface Call {
  readonly id: number
  readonly hooks: CallHooks
  readonly settled: Promise<unknown>
  resolve(result: unknown): void
  reject(error: unknown): void
  heartbeat?: Heartbeat
  silentMs: number
  questions: number
}

/** The workers of one job. It must be closed. */
export class WorkerPool {
  private plan: PoolPlan
  private host?: Host
  private readonly calls: (Call | undefined)[]
  /** Calls that wait for an idle worker, which happens only after the pool has shrunk. */
  private readonly queued: (() => void)[] = []
  private lastCallId = 0
  private isShrinking = false
  /** Whether the workers' process may hold memory that a restart with one worker would free. */
  private hasLeftovers = false
  private lastHeartbeatAt = performance.now()
  private closing?: Promise<void>
  /** How often the workers' process has been lost, and with it all that they kept in memory. */
  losses = 0

  constructor(private readonly options: PoolOptions) {
    const { config, memory, workers } = options
    this.plan = { config, memory, workers }
    this.calls = Array.from({ length: workers })
  }

  /** Halved whenever the workers run out of memory. */
  get workers(): number {
    return this.plan.workers
  }

  /** Starts this many workers now, so that they are ready when the job is. Others start when first called. */
  start(readyWorkers: number): void {
    const host = this.options.startHost({
      message: (message) => {
        if (this.host === host) this.receive(message)
      },
      ended: (how) => {
        if (this.host === host)
          this.lose(lostWorker(how === 'SIGABRT' ? 'memory' : 'crash', `the workers' process ended (${how})`))
      },
    })
    this.host = host
    this.send({ type: 'start', plan: this.plan, readyWorkers, cores: usableCores() })
  }

  /** Has the first worker wait for a debugger. One that replaces it does not wait. */
  inspect(port: number): void {
    this.send({ type: 'relay', worker: 0, message: { type: 'inspect', port } })
  }

  /** Runs a method on the next idle worker. */
  async call<M extends Method>(
    method: M,
    argument: ArgumentOf<M>,
    hooks: CallHooks = {},
  ): Promise<ResultOf<M>> {
    const idleWorker = () => (this.isShrinking ? -1 : this.calls.slice(0, this.workers).indexOf(undefined))
    while (idleWorker() < 0 && !this.closing) await new Promise<void>((wake) => this.queued.push(wake))
    try {
      return await this.callOn(idleWorker(), method, argument, hooks)
    } finally {
      this.wakeQueued()
    }
  }

  /** Runs a method on a thread beside the workers, which ends with the call. */
  async callAside<M extends Method>(
    method: M,
    argument: ArgumentOf<M>,
    hooks: CallHooks,
  ): Promise<ResultOf<M>> {
    const worker = this.calls.push(undefined) - 1
    this.hasLeftovers ||= this.losses === 0 // a reader fills the shared slots
    try {
      return await this.callOn(worker, method, argument, hooks)
    } finally {
      this.send({ type: 'terminate', worker })
    }
  }

  private callOn<M extends Method>(worker: number, method: M, argument: ArgumentOf<M>, hooks: CallHooks) {
    if (this.closing) return Promise.reject(new Error('the pool is closed'))
    if (!this.host) this.start(0)
    let settle!: Pick<Call, 'resolve' | 'reject'>
    const settled = new Promise((resolve, reject) => {
      settle = { resolve, reject }
    })
    const id = ++this.lastCallId
    this.calls[worker] = { ...settle, id, settled, hooks, silentMs: 0, questions: 0 }
    hooks.started?.(worker)
    this.send({ type: 'relay', worker, message: { type: 'call', id, method, argument } })
    return settled as Promise<ResultOf<M>>
  }

  get isClosed(): boolean {
    return this.closing !== undefined
  }

  /** Ends the workers, and all that they started. Calls under way reject. */
  close(): Promise<void> {
    this.closing ??= this.stop()
    this.wakeQueued()
    return this.closing
  }

  private async stop(): Promise<void> {
    const running = this.calls.flatMap((call, worker) => {
      if (call) this.send({ type: 'relay', worker, message: { type: 'abort' } })
      return call ? [call.settled] : []
    })
    await Promise.race([Promise.allSettled(running), delay(GRACE_MS, undefined, { ref: false })])
    await this.host?.end()
  }

  private send(message: ToSupervisor): void {
    this.host?.send(message)
  }

  private receive(message: FromSupervisor): void {
    if (message.type === 'relay') return void this.onWorkerMessage(message)
    if (message.type === 'shrunk') return void this.endShrinking()
    const residentBytes = message.residentBytes + this.plan.memory.submitterBytes
    this.options.onMemory(residentBytes)
    // A long gap means that this process was stopped or busy, not that the workers were silent.
    const elapsedMs = Math.min(1000, performance.now() - this.lastHeartbeatAt)
    this.lastHeartbeatAt = performance.now()
    for (const [worker, heartbeat] of message.heartbeats.entries())
      if (heartbeat) this.onHeartbeat(worker, heartbeat, elapsedMs)
    if (message.type !== 'over memory' || this.isShrinking) return
    if (this.workers > 1) return void this.shrink()
    // After a loss, runs and the pieces of shared inputs are on disk, so the next attempt has their memory too.
    const couldFree = this.hasLeftovers || message.filesBytes > WORTH_RETRYING_BYTES
    this.lose(lostWorker(couldFree ? 'preempted' : 'memory', `the job reached ${formatBytes(residentBytes)}`))
  }

  private onHeartbeat(worker: number, heartbeat: Heartbeat, elapsedMs: number): void {
    const call = this.calls[worker]
    if (!call) return
    const isSilent = heartbeat.activity === call.heartbeat?.activity && call.questions === 0
    call.silentMs = isSilent ? call.silentMs + elapsedMs : 0
    call.heartbeat = heartbeat
    call.hooks.progress?.(heartbeat.progress)
    call.hooks.mapped?.(heartbeat.records)
    const { timeoutMs } = this.options
    if (timeoutMs === 0 || call.silentMs < timeoutMs || !call.hooks.progress) return
    this.send({ type: 'terminate', worker })
    const problem = message`it made no progress for ${timeoutMs / 1000} s, the limit set by ${option('taskTimeout')}`
    this.fail(worker, lostWorker('timeout', problem))
  }

  private onWorkerMessage({ worker, callId, message, heartbeat }: FromSupervisor & { type: 'relay' }): void {
    const call = this.calls[worker]
    // A message from a thread that has since been replaced must not settle the call of its successor.
    if (!call || call.id !== callId) {
      const isExpected = this.isShrinking && message.type === 'broken' && message.failure.kind === 'memory'
      if (message.type === 'broken' && !isExpected) this.options.onStrayError(errorOf(message.failure))
      return
    }
    call.heartbeat = heartbeat
    call.hooks.mapped?.(heartbeat.records)
    if (message.type === 'status') call.hooks.status?.(message.text)
    if (message.type === 'question') void this.answer(worker, call, message)
    if (message.type === 'failure' || message.type === 'broken') {
      if (message.failure.kind === 'memory' && this.workers > 1) this.shrink()
      this.fail(worker, message.failure)
    }
    if (message.type === 'result') {
      this.calls[worker] = undefined
      call.resolve(message.result)
    }
  }

  private async answer(worker: number, call: Call, { id, question }: { id: number; question: Question }) {
    call.questions++
    try {
      const answer = await call.hooks.answer?.(question)
      if (this.calls[worker] === call)
        this.send({ type: 'relay', worker, message: { type: 'answer', id, answer } })
    } catch (error) {
      if (this.calls[worker] !== call) return
      this.send({ type: 'terminate', worker })
      this.calls[worker] = undefined
      call.reject(error)
    }
    call.questions--
  }

  private fail(worker: number, failure: Failure): void {
    const call = this.calls[worker]
    this.calls[worker] = undefined
    call?.reject(new WorkerFailure(failure, call.heartbeat))
  }

  /** Gives up the workers' process. The next call starts another. */
  private lose(failure: Failure): void {
    void this.host?.end()
    this.host = undefined
    this.losses++
    this.hasLeftovers = false
    const canShrink = failure.kind === 'memory' && this.workers > 1
    if (canShrink) this.shrink()
    for (const worker of this.calls.keys())
      this.fail(worker, canShrink ? lostWorker('crash', failure.message) : failure)
    this.endShrinking()
  }

  /** Ends every task under way, and shares the memory among half as many workers. */
  private shrink(): void {
    const before = this.workers
    const workers = before >> 1
    const memory = replanMemory(this.plan.memory, workers)
    const { bufferBytes, bufferAndRunsBytes } = memory
    const settings = { ...this.plan.config.settings, bufferBytes, bufferAndRunsBytes }
    this.plan = { workers, memory, config: { ...this.plan.config, settings } }
    this.isShrinking = true
    this.hasLeftovers = this.host !== undefined
    this.send({ type: 'shrink', plan: this.plan })
    const failure = lostWorker(
      'preempted',
      message`${before} workers did not fit in ${option('memory')}, so the job goes on with ${workers}`,
    )
    for (let worker = 0; worker < before; worker++) this.fail(worker, failure)
  }

  private endShrinking(): void {
    this.isShrinking = false
    this.wakeQueued()
  }

  private wakeQueued(): void {
    for (const wake of this.queued.splice(0)) wake()
  }
}
