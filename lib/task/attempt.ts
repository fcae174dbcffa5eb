// What an attempt of either phase does around its own work: setup, cleanup, scratch and output files.

import type { ByteStream } from '../../codecs/codec.js'
import { UsageError } from '../base/errors.js'
import type { OutputFormat } from '../output/format.js'
import { toRecords } from '../output/formats/records.js'
import { compressorNamed, createOutputFile, type FileHeader, taskFileName } from '../output/part-files.js'
import { type Deliver, PartWriter, withHeader } from '../output/part-writer.js'
import { BlockWriter, forRunner } from '../scratch/blocks.js'
import type { PairSink } from '../shuffle/collector.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import { inside } from '../storage/locate.js'
import { BulkError } from './bulk.js'
import { TaskContext } from './context.js'
import type { Emit, Task } from './definition.js'
import { Emitter } from './emitter.js'
import type { TaskEnvironment } from './environment.js'
import { jobError } from './job-error.js'
import { lateEmitsOfThread } from './late-emits.js'
import { NamedOutputs } from './named-outputs.js'
import { ResultsCopy } from './results-copy.js'
import { shuffleContextFor } from './shuffle-context.js'
import type { AttemptResult, AttemptSpec, HeldPart } from './spec.js'
import type { Step } from './step.js'

const passThrough = (emit: Emit) => emit

/** It stands outside the attempt, which must be garbage by the time that this looks for what holds it. */
async function unlessEmitsAreLate<T>(attempt: Promise<T>, { vitals }: TaskEnvironment): Promise<T> {
  const result = await attempt
  await lateEmitsOfThread.settle(() => vitals.beat())
  return result
}

/** One attempt at a task. */
export class Attempt {
  readonly step: Step
  readonly shuffle: ShuffleContext
  readonly task: TaskContext
  /** Lets the map task stand in front of each named output. */
  interceptOutput: (emit: Emit, name: string) => Emit = passThrough
  private readonly failing = new AbortController()
  private readonly ended = new AbortController()
  private readonly parts = new Set<PartWriter>()
  private readonly files: string[] = []
  private readonly headers: FileHeader[] = []
  private emitter?: Emitter
  private named?: NamedOutputs
  private held?: HeldPart
  private copy?: ResultsCopy
  private cleanupIsDue = true
  private isOpen = true

  constructor(
    readonly environment: TaskEnvironment,
    readonly spec: AttemptSpec,
    private readonly phase: Task['phase'],
  ) {
    const { settings, vitals, signal, status } = environment
    this.step = environment.steps[spec.step]
    this.shuffle = shuffleContextFor(environment, spec)
    const stop = () => this.failing.abort(signal.reason)
    signal.addEventListener('abort', stop, { signal: this.ended.signal })
    this.task = new TaskContext({
      id: spec.id,
      phase,
      index: spec.index,
      params: settings.params,
      sideFiles: settings.sideFiles,
      signal: this.failing.signal,
      metrics: this.shuffle.metrics,
      output: (name, format) => this.emitTo(name, format ?? this.step.output),
      vitals,
      status,
    })
  }

  /** Runs `setup` and then `work`, which calls `cleanUp` once it has emitted everything else. */
  run<T>(work: () => Promise<T>): Promise<T & AttemptResult> {
    return unlessEmitsAreLate(this.runToEnd(work), this.environment)
  }

  /** The emitter of the task's own pairs. */
  emitterTo(sink: Omit<PairSink, 'settle'>): Emitter {
    this.emitter = new Emitter(sink, lateEmitsOfThread, this.step.cleanup !== undefined)
    return this.emitter
  }

  private async runToEnd<T>(work: () => Promise<T>): Promise<T & AttemptResult> {
    const { metrics, store } = this.shuffle
    this.environment.vitals.rest()
    this.environment.vitals.progress = 0
    try {
      this.task.state = await this.callHook('setup', () => this.step.setup?.(this.task as Task))
      const result = await work()
      metrics.start('writing')
      await this.named?.write((name, format) => this.openNamedOutput(name, format))
      metrics.start('writing')
      const copy = this.copy?.close()
      if (store.scratch.failure) throw store.scratch.failure
      const counters = Object.fromEntries(metrics.counters)
      const { files, headers, held } = this
      return { ...result, counters, timings: metrics.timings, files, headers, held, copy }
    } catch (error) {
      this.emitter?.abandon()
      this.named?.abandon()
      this.failing.abort(error)
      await this.cleanUpAfterFailure()
      throw store.scratch.failure ?? error
    } finally {
      this.ended.abort()
      store.scratch.close()
    }
  }

  /** Runs the job's `cleanup`, which is the last that may emit. */
  async cleanUp(emitter: Emitter): Promise<void> {
    this.environment.vitals.rest()
    this.task.origin = undefined
    this.cleanupIsDue = false
    await this.callHook('cleanup', () =>
      lateEmitsOfThread.work.during(() => this.step.cleanup?.(this.task, emitter.emit)),
    )
    this.isOpen = false
    emitter.close()
    this.named?.close()
    if (!this.named) emitter.assertNothingReturned()
    // From here on, whatever still holds one of these is job code.
    this.emitter = undefined
    this.interceptOutput = passThrough
    lateEmitsOfThread.watch(
      this.named ? [emitter, ...this.named.emitters] : [emitter],
      this.spec.destination.folder ? this.task : undefined,
    )
  }

  /** The writer of the task's own output. */
  openPart(): PartWriter {
    const { destination, index } = this.spec
    const format = destination.typed ? toRecords() : this.step.output
    if (destination.kind === 'live') return this.open(format, this.environment.deliverLive)
    if (destination.kind === 'held') return this.open(format, (body, header) => this.hold(body, header))
    if (destination.copyBytes) this.copy = new ResultsCopy(this.shuffle.store, destination.copyBytes)
    const name = format.partName?.(this.phase, index) ?? taskFileName('part', this.phase, index)
    return this.openFile('part', name, this.copy?.beside(format) ?? format)
  }

  /** Writes a file that commits with the task. Its name may lead through folders. */
  async addFile(name: string, content: ByteStream): Promise<void> {
    const path = inside(this.spec.destination.folder ?? '', name)
    this.shuffle.metrics.count('BYTES_WRITTEN', await createOutputFile(path, content))
    this.files.push(name)
  }

  /** What to throw for an error that came out of job code, which may only have been passing through it. */
  blame(error: unknown, where: string, advice?: string): unknown {
    const isOurs =
      error instanceof BulkError ||
      error === this.shuffle.store.scratch.failure ||
      [...this.parts].some((part) => part.failedWith(error))
    return isOurs || this.task.signal.aborted ? error : jobError(error, where, advice)
  }

  private get isLastStep(): boolean {
    return this.spec.step === this.environment.steps.length - 1
  }

  private async callHook(name: string, hook: () => unknown): Promise<unknown> {
    try {
      return await hook()
    } catch (error) {
      throw this.blame(error, `In ${name}`)
    }
  }

  private async cleanUpAfterFailure(): Promise<void> {
    await Promise.all([...this.parts].map((part) => part.abort()))
    try {
      if (this.cleanupIsDue) await this.step.cleanup?.(this.task, () => {})
    } catch {
      // The first failure is the one to report.
    }
  }

  private emitTo(name: string, format: OutputFormat): Emit {
    if (!this.spec.destination.folder)
      throw new UsageError('task.output() writes files, so the job needs -o DIR.')
    if (this.task.signal.aborted) return () => {}
    if (!this.isOpen) throw lateEmitsOfThread.refuse()
    this.named ??= new NamedOutputs(this.shuffle.store)
    return this.interceptOutput(this.named.emitTo(name, format), name)
  }

  private openNamedOutput(name: string, format: OutputFormat): PartWriter {
    const { step, index } = this.spec
    // Two steps of a chain may use one name. No name has a "~" of its own, because that is escaped.
    const suffix = this.isLastStep ? '' : `~step${step + 1}`
    this.parts.clear()
    return this.openFile(name + suffix, taskFileName(name + suffix, this.phase, index), format)
  }

  private openFile(output: string, baseName: string, format: OutputFormat): PartWriter {
    const { settings, codecs } = this.environment
    const codec = settings.compress === undefined ? undefined : compressorNamed(settings.compress, codecs)
    const name = baseName + (codec?.extensions[0] ?? '')
    const part = this.open(format, async (body, header) => {
      const plain = withHeader(body, header)
      await this.addFile(name, codec ? codec.compress(plain) : plain)
      const series = `${output}-${this.phase[0]}`
      if (part.headerInUse) this.headers.push({ series, header: part.headerInUse.toString('latin1') })
    })
    return part
  }

  private async hold(body: ByteStream, header: Buffer | undefined): Promise<void> {
    const { store } = this.shuffle
    const file = new BlockWriter(this.isLastStep ? forRunner(store) : store)
    for await (const chunk of body) file.write(chunk)
    this.held = { ...file.close(), header }
  }

  private open(format: OutputFormat, deliver: Deliver): PartWriter {
    const part = new PartWriter(format, this.shuffle.store, deliver)
    this.parts.add(part)
    return part
  }
}
