// One step of a job, run in the caller's thread: mapper → collector → merge → reducer.
// `emit` cannot wait for a slow reader, so what leaves a step passes through a queue that overflows to scratch.

import { RiffleError } from '../base/errors.js'
import { breathe } from '../base/pacing.js'
import { describe } from '../base/text.js'
import { KeyReader } from '../bytes/keys.js'
import { readValue } from '../bytes/values.js'
import type { Blocks } from '../kernel/block.js'
import type { BlockStore } from '../scratch/blocks.js'
import type { Collector, PairSink } from '../shuffle/collector.js'
import { Cursor } from '../shuffle/cursor.js'
import { collectorFor } from '../shuffle/hashing-collector.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import { mergeBlocks, type ShuffleContext } from '../shuffle/merge.js'
import { RecordQueue } from '../shuffle/record-queue.js'
import { TaskContext, type TaskServices } from '../task/context.js'
import type { Emit, Task } from '../task/definition.js'
import { Emitter } from '../task/emitter.js'
import { assertKeysCanMeet, noteKeyType } from '../task/key-types.js'
import type { LateEmitsInHost } from '../task/late-emits.js'
import { type BatchMapper, mapperOf } from '../task/mappers.js'
import { Reducer } from '../task/reducer.js'
import type { Step } from '../task/step.js'
import { arenaWithin } from './buffers.js'
import { blameRecord, type Stage, type Take } from './operator.js'

const QUEUE_SHARE = 1 / 64

/** What the steps of one `mapReduce` share. */
export interface StepServices extends Omit<TaskServices, 'id' | 'phase' | 'index'> {
  readonly store: BlockStore
  readonly late: LateEmitsInHost
  /** For each step. */
  readonly budgetBytes: number
}

/** Each input has a collector of its own, because a key's values must arrive input by input. */
interface Inlet {
  readonly mapper: BatchMapper
  readonly emitter: Emitter
  readonly collector?: Collector
  readonly keyTypes: Set<string>
}

/** A step as the work of a stream. Call `start` first. */
export class StepStage implements Stage {
  private readonly context: ShuffleContext
  private readonly queue: RecordQueue
  private readonly keys = new KeyReader()
  private readonly inlets = new Map<string | undefined, Inlet>()
  /** The task whose `cleanup` is due. */
  private task?: TaskContext
  /** Those of the current task. */
  private readonly emitters: Emitter[] = []
  private hasNamedOutputs = false
  private records = 0

  constructor(
    private readonly step: Step,
    private readonly services: StepServices,
    private readonly give: Take,
  ) {
    const { store, metrics, budgetBytes } = services
    const { valueOrder, combiner } = step
    this.context = { store, metrics, combiner, layout: new KeyLayout({ valueOrder }) }
    this.queue = new RecordQueue(store, QUEUE_SHARE * budgetBytes)
  }

  async start(): Promise<void> {
    const { inputs, reducers } = this.step
    const task = await this.setUp('map')
    for (const input of inputs) {
      const arena = arenaWithin(this.services.budgetBytes / inputs.length)
      const collector = reducers === 0 ? undefined : collectorFor(this.context, arena)
      const keyTypes = new Set<string>()
      const emitter = this.emitterTo({
        emit: (key, value) => {
          if (!collector) return this.enqueue(key, value)
          collector.emit(key, value)
          if (inputs.length > 1) noteKeyType(keyTypes, key)
        },
      })
      const mapper = mapperOf(input, emitter, task, this.services.vitals)
      this.inlets.set(input.name, { mapper, emitter, collector, keyTypes })
    }
  }

  readonly take: Take = (item) => {
    const number = ++this.records
    const blame = (error: unknown) => {
      throw this.context.store.scratch.failure ?? blameRecord(error, number, item)
    }
    let inlet = this.inlets.get(undefined)
    let mapping: Promise<void> | undefined
    try {
      const record = inlet ? item : (item as unknown[])[1]
      inlet ??= this.inletOf(item)
      const { mapper } = inlet
      mapping = this.services.late.work.during(() => mapper.map({ records: [record] }), true)
    } catch (error) {
      blame(error)
    }
    const { collector } = inlet as Inlet
    return mapping ? mapping.then(() => this.settle(collector), blame) : this.settle(collector)
  }

  async finish(): Promise<void> {
    const { metrics } = this.context
    const inlets = [...this.inlets.values()]
    for (const { mapper } of inlets) await mapper.end()
    await this.end(inlets[inlets.length - 1].emitter)
    metrics.count('MAP_INPUT_RECORDS', this.records)
    for (const { emitter } of inlets) metrics.count('MAP_OUTPUT_RECORDS', emitter.pairs)
    assertKeysCanMeet(new Map([...this.inlets].map(([name = '', { keyTypes }]) => [name, keyTypes])))

    const sorted: Blocks[] = []
    for (const { collector } of inlets)
      if (collector) sorted.push(await collector.drain(this.services.signal))
    if (sorted.length > 0) await this.reduce(new Cursor(mergeBlocks(this.context, sorted)))
    await this.giveQueued()
  }

  async abandon(): Promise<void> {
    for (const { mapper } of this.inlets.values()) mapper.destroy()
    for (const emitter of this.emitters) emitter.abandon()
    await this.cleanUp(() => {})
  }

  private inletOf(item: unknown): Inlet {
    const inlet = Array.isArray(item) && this.inlets.get(item[0])
    if (inlet) return inlet
    const names = [...this.inlets.keys()].map(describe).join(' or ')
    throw new RiffleError(`a job with inputs takes [name, record], where the name is ${names}.`)
  }

  private settle(collector: Collector | undefined): Promise<void> | undefined {
    return (collector ? collector.settle() : this.giveQueued()) ?? breathe()
  }

  private async reduce(cursor: Cursor): Promise<void> {
    const { metrics, vitals, signal, late } = this.services
    const { reduce } = this.step
    const task = await this.setUp('reduce')
    const emitter = this.emitterTo({ emit: (key, value) => this.enqueue(key, value) })
    const reducer = new Reducer(this.context, cursor, {
      reduce,
      work: late.work,
      emitter,
      task,
      vitals,
    })
    while (await reducer.slice()) {
      await (this.giveQueued() ?? breathe())
      signal.throwIfAborted()
    }
    await this.end(emitter)
    metrics.count('REDUCE_INPUT_GROUPS', reducer.groups)
    metrics.count('REDUCE_INPUT_RECORDS', reducer.records)
    metrics.count('REDUCE_OUTPUT_RECORDS', emitter.pairs)
  }

  private enqueue(key: unknown, value: unknown): void {
    this.queue.tail.add(key, value)
    this.queue.added()
  }

  private giveQueued(): Promise<void> | undefined {
    const pause = this.giveUntilPause()
    return pause && this.giveRest(pause)
  }

  private async giveRest(first: Promise<void>): Promise<void> {
    for (let pause: Promise<void> | undefined = first; pause; pause = this.giveUntilPause()) await pause
  }

  private giveUntilPause(): Promise<void> | undefined {
    const { keys } = this
    const { cursor } = this.queue
    while (cursor.step()) {
      const pair = [keys.read(cursor.bytes, cursor.keyAt), readValue(cursor, cursor.valueAt, cursor.end)]
      const pause = this.give(pair) ?? breathe()
      if (pause) return pause
    }
    return undefined
  }

  private async setUp(phase: Task['phase']): Promise<TaskContext> {
    const task = new TaskContext({
      ...this.services,
      id: `attempt_stream_${phase[0]}_000000_0`,
      phase,
      index: 0,
      output: (name, format) => {
        this.hasNamedOutputs = true
        return this.services.output(name, format)
      },
    })
    this.task = task
    task.state = await this.step.setup?.(task as Task)
    return task
  }

  private emitterTo(sink: Pick<PairSink, 'emit'>): Emitter {
    return this.emitters[
      this.emitters.push(new Emitter(sink, this.services.late, this.step.cleanup !== undefined)) - 1
    ]
  }

  /** Ends the current task, whose `cleanup` emits to `last`. */
  private async end(last: Emitter): Promise<void> {
    await this.services.late.work.during(() => this.cleanUp(last.emit))
    const emitters = this.emitters.splice(0)
    for (const emitter of emitters) emitter.close()
    if (!this.hasNamedOutputs && emitters.every(({ pairs }) => pairs === 0))
      for (const emitter of emitters) emitter.assertNothingReturned()
  }

  private async cleanUp(emit: Emit): Promise<void> {
    const { task } = this
    this.task = undefined
    if (task) await this.step.cleanup?.(task, emit)
  }
}
