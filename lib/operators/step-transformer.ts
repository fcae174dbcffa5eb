// One step of a job, run in the caller's thread: mapper → collector → merge → reducer.
// `emit` cannot wait for a slow reader, so the step's output passes through a queue that overflows to scratch.

import { RiffleError } from '../base/errors.js'
import { maybeYield } from '../base/pacing.js'
import { describe } from '../base/text.js'
import type { Blocks } from '../kernel/block.js'
import type { BlockStore } from '../scratch/blocks.js'
import type { Collector } from '../shuffle/collector.js'
import { collectorFor } from '../shuffle/hashing-collector.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import { mergeBlocks, type ShuffleContext } from '../shuffle/merge.js'
import { type CallWindow, WINDOW_SHARE } from '../task/call-window.js'
import type { Task } from '../task/definition.js'
import type { Emitter } from '../task/emitter.js'
import { assertKeysCanJoin, trackingKeyTypes } from '../task/key-types.js'
import { type InProcessHost, inProcessTask, type TaskLifecycle } from '../task/lifecycle.js'
import { type BatchMapper, type MapFunction, mapperOf } from '../task/mappers.js'
import { type PairQueue, spooledQueue } from '../task/pair-queue.js'
import { roughBytesOf } from '../task/rough-bytes.js'
import type { Step } from '../task/step.js'
import { arenaWithin } from './buffers.js'
import { blameRecord, type Consumer, type Transformer } from './operator.js'

const QUEUE_SHARE = 1 / 64

/** What the steps of one `mapReduce` share. */
interface StepServices extends Omit<InProcessHost, 'windowOptions'> {
  readonly store: BlockStore
  readonly signal: AbortSignal
  /** For each step. */
  readonly budgetBytes: number
  /** Fails the stream, for an error that no write is waiting for. Otherwise `flush` throws it. */
  fail?(error: unknown): void
}

/** Each input has a collector of its own, because a key's values must arrive input by input. */
interface MapInput {
  readonly map?: MapFunction
  readonly mapper: BatchMapper
  readonly emitter: Emitter
  readonly collector?: Collector
  readonly keyTypes: Set<string>
}

/** With `concurrency`: what was written, and whether `map` has been called for it. */
interface Written {
  readonly item: unknown
  readonly isCalled: boolean
}

export class StepTransformer implements Transformer {
  private readonly context: ShuffleContext
  private readonly queue: PairQueue
  private readonly inputs = new Map<string | undefined, MapInput>()
  /** The map task and then the reduce task, once each has started. */
  private readonly tasks: TaskLifecycle[] = []
  private records = 0
  private window?: CallWindow<Written>
  private joining?: Promise<void>

  constructor(
    private readonly step: Step,
    private readonly services: StepServices,
    private readonly push: Consumer,
  ) {
    const { store, metrics, budgetBytes } = services
    const { valueOrder, combiner } = step
    this.context = { store, metrics, combiner, layout: new KeyLayout({ valueOrder }) }
    this.queue = spooledQueue(store, QUEUE_SHARE * budgetBytes)
  }

  async start(): Promise<void> {
    const { inputs, reducers } = this.step
    const task = await this.startTask('map')
    const window = inputs.some(({ map }) => map) ? task.openWindow<Written>() : undefined
    const arenasBytes = this.services.budgetBytes * ((this.step.concurrency ?? 1) > 1 ? 1 - WINDOW_SHARE : 1)
    for (const input of inputs) {
      const arena = arenaWithin(arenasBytes / inputs.length)
      const collector = reducers === 0 ? undefined : collectorFor(this.context, arena)
      const keyTypes = new Set<string>()
      const emitter = task.emitterTo(
        collector && inputs.length > 1 ? trackingKeyTypes(collector, keyTypes) : (collector ?? this.queue),
      )
      const mapper = task.startMapper(emitter, (context) =>
        mapperOf(window?.joining(input) ?? input, context, true),
      )
      this.inputs.set(input.name, { map: input.map, mapper, emitter, collector, keyTypes })
    }
    this.window = window
    this.joining = window && this.joinCalls(window)
    this.joining?.catch((error) => this.services.fail?.(error))
  }

  readonly transform: Consumer = (item) =>
    this.window ? this.startCall(this.window, item) : this.mapItem(item)

  /** An item for a `mapper`, or for no input, only keeps its place in the window. */
  private startCall(window: CallWindow<Written>, item: unknown): Promise<void> | undefined {
    const only = this.inputs.get(undefined)
    const { map, emitter } = only ?? this.namedInput(item) ?? {}
    const ticket = { item, isCalled: map !== undefined }
    const bytes = roughBytesOf(item)
    if (map) {
      const record = only ? item : (item as unknown[])[1]
      window.start({ ticket, emitter, bytes, run: (emit, task) => map(record, emit, task) })
    } else window.reserve(ticket, bytes)
    return window.room() ?? maybeYield()
  }

  /** Runs beside the writes, so that neither pairs nor an error wait for a slow source. */
  private async joinCalls(window: CallWindow<Written>): Promise<void> {
    for (let written = await window.next(); written; written = await window.next()) {
      if (!written.isCalled) await window.pass()
      await this.mapItem(written.item)
    }
  }

  private mapItem(item: unknown): Promise<void> | undefined {
    const number = ++this.records
    const blame = (error: unknown) => {
      throw this.context.store.scratch.failure ?? blameRecord(error, number, item)
    }
    let input = this.inputs.get(undefined)
    let mapping: Promise<void> | undefined
    try {
      const record = input ? item : (item as unknown[])[1]
      input ??= this.inputOf(item)
      mapping = input.mapper.map({ records: [record] })
    } catch (error) {
      return blame(error)
    }
    const { collector } = input
    return mapping ? mapping.then(() => this.settle(collector), blame) : this.settle(collector)
  }

  async flush(): Promise<void> {
    const { context, queue } = this
    const inputs = [...this.inputs.values()]
    const [mapTask] = this.tasks
    this.window?.end()
    await this.joining
    await mapTask.endMappers()
    await mapTask.cleanUp(inputs[inputs.length - 1].emitter)
    context.metrics.count('MAP_INPUT_RECORDS', this.records)
    for (const { emitter } of inputs) context.metrics.count('MAP_OUTPUT_RECORDS', emitter.pairs)
    assertKeysCanJoin(new Map([...this.inputs].map(([name = '', { keyTypes }]) => [name, keyTypes])))

    const sorted: Blocks[] = []
    for (const { collector } of inputs)
      if (collector) sorted.push(await collector.drain(this.services.signal))
    if (sorted.length > 0) {
      const reduceTask = await this.startTask('reduce')
      await reduceTask.reduce(context, mergeBlocks(context, sorted), queue, () => this.settle())
    }
    await this.pushQueued()
  }

  async cancel(reason: unknown): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.abort(reason)))
  }

  private async startTask(phase: Task['phase']): Promise<TaskLifecycle> {
    this.services.signal.throwIfAborted()
    const { store, budgetBytes } = this.services
    const windowOptions = () => ({ store, budgetBytes: WINDOW_SHARE * budgetBytes })
    const task = inProcessTask('stream', this.step, phase, { ...this.services, windowOptions })
    this.tasks.push(task)
    await task.setUp()
    return task
  }

  private namedInput(item: unknown): MapInput | undefined {
    return Array.isArray(item) ? this.inputs.get(item[0]) : undefined
  }

  private inputOf(item: unknown): MapInput {
    const input = this.namedInput(item)
    if (input) return input
    const names = [...this.inputs.keys()].map(describe).join(' or ')
    throw new RiffleError(`a job with inputs takes [name, record], where the name is ${names}.`)
  }

  private settle(collector?: Collector): Promise<void> | undefined {
    return (collector ? collector.settle() : this.pushQueued()) ?? maybeYield()
  }

  private pushQueued(): Promise<void> | undefined {
    const pause = this.pushUntilPause()
    return pause && this.pushRest(pause)
  }

  private async pushRest(first: Promise<void>): Promise<void> {
    for (let pause: Promise<void> | undefined = first; pause; pause = this.pushUntilPause()) await pause
  }

  private pushUntilPause(): Promise<void> | undefined {
    const { queue } = this
    while (queue.step()) {
      const pause = this.push([queue.key, queue.value]) ?? maybeYield()
      if (pause) return pause
    }
    return undefined
  }
}
