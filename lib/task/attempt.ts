// One attempt at a task in a worker: the task lifecycle, with scratch files and the files that commit with it.

import type { ByteStream } from '../../codecs/codec.js'
import type { Message } from '../base/message.js'
import { SKIP_ALL } from '../base/units.js'
import type { OutputFormat } from '../output/format.js'
import { toRecords } from '../output/formats/records.js'
import { compressorNamed, createOutputFile, type FileHeader, taskFileName } from '../output/part-files.js'
import { type Deliver, PartWriter, withHeader } from '../output/part-writer.js'
import { BlockWriter, forRunner } from '../scratch/blocks.js'
import type { Cursor } from '../shuffle/cursor.js'
import type { ShuffleContext } from '../shuffle/merge.js'
import { inside } from '../storage/paths.js'
import { BulkError } from './bulk.js'
import { WINDOW_SHARE } from './call-window.js'
import type { Task } from './definition.js'
import type { Emitter, EmitterSink } from './emitter.js'
import type { TaskEnvironment } from './environment.js'
import { jobError } from './job-error.js'
import { lateEmitsOfThread } from './late-emits.js'
import { TaskLifecycle } from './lifecycle.js'
import { NamedOutputs } from './named-outputs.js'
import type { RecordEncoding, Reduction } from './reducer.js'
import { ResultsCopyWriter } from './results-copy.js'
import { shuffleContextFor } from './shuffle-context.js'
import type { AttemptResult, AttemptSpec, StagedPart } from './spec.js'

/** Not a method, because late emits are found by garbage collection, so no frame may refer to the attempt. */
async function failOnLateEmits<T>(attempt: Promise<T>, { workerState }: TaskEnvironment): Promise<T> {
  const result = await attempt
  await lateEmitsOfThread.wait(() => workerState.markAlive())
  return result
}

export class TaskAttempt extends TaskLifecycle {
  readonly shuffle: ShuffleContext
  private readonly parts = new Set<PartWriter>()
  private readonly files: string[] = []
  private readonly headers: FileHeader[] = []
  private named?: NamedOutputs
  private staged?: StagedPart
  private copy?: ResultsCopyWriter

  constructor(
    readonly environment: TaskEnvironment,
    readonly spec: AttemptSpec,
    phase: Task['phase'],
  ) {
    const { steps, settings, workerState, status } = environment
    const shuffle = shuffleContextFor(environment, spec)
    super(steps[spec.step], {
      id: spec.id,
      phase,
      index: spec.index,
      params: settings.params,
      sideFiles: settings.sideFiles,
      metrics: shuffle.metrics,
      workerState,
      status,
      lateEmits: lateEmitsOfThread,
      openOutput: spec.destination.folder ? (name, format) => this.openOutput(name, format) : undefined,
      windowOptions: () => ({
        budgetBytes: WINDOW_SHARE * settings.bufferBytes,
        store: shuffle.store,
        skipsBad: phase === 'map' && settings.skipBad > 0,
      }),
      blame: (error, where) => this.blame(error, where),
    })
    this.shuffle = shuffle
  }

  /** Runs `setup` and then `work`, which must end the task with `cleanUp` or `reduce`. */
  run<T>(work: () => Promise<T>): Promise<T & AttemptResult> {
    const attempt = this.runToEnd(work)
    return this.environment.isBounded ? attempt : failOnLateEmits(attempt, this.environment)
  }

  private async runToEnd<T>(work: () => Promise<T>): Promise<T & AttemptResult> {
    const { store } = this.shuffle
    const { workerState, signal } = this.environment
    const onKill = () => this.controller.abort(signal.reason)
    signal.addEventListener('abort', onKill)
    workerState.idle()
    workerState.progress = 0
    try {
      return await this.execute(async () => ({ ...(await work()), ...(await this.finishOutput()) }))
    } catch (error) {
      throw store.scratch.failure ?? error
    } finally {
      signal.removeEventListener('abort', onKill)
      store.scratch.close()
    }
  }

  private async finishOutput(): Promise<AttemptResult> {
    const { metrics, store } = this.shuffle
    metrics.start('writing')
    await this.named?.write((name, format) => this.openNamedPart(name, format))
    metrics.start('writing')
    const copy = this.copy?.close()
    if (store.scratch.failure) throw store.scratch.failure
    const counters = Object.fromEntries(metrics.counters)
    const { files, headers, staged } = this
    return { counters, timings: metrics.timings, files, headers, staged, copy }
  }

  override async abort(reason: unknown): Promise<void> {
    await Promise.all([...Array.from(this.parts, (part) => part.abort()), super.abort(reason)])
  }

  /** The writer of the task's own output. */
  openPart(): PartWriter {
    const { destination, index } = this.spec
    const format = destination.typed ? toRecords() : this.step.output
    if (destination.kind === 'live') return this.open(format, this.environment.deliverLive)
    if (destination.kind === 'staged') return this.open(format, (body, header) => this.stage(body, header))
    if (destination.copyBytes) this.copy = new ResultsCopyWriter(this.shuffle.store, destination.copyBytes)
    const name = format.partName?.(this.task.phase, index) ?? taskFileName('part', this.task.phase, index)
    return this.openFile('part', name, this.copy?.tee(format) ?? format)
  }

  /** Writes a file that commits with the task. Its name may include folders. */
  async addFile(name: string, content: ByteStream): Promise<void> {
    const path = inside(this.spec.destination.folder ?? '', name)
    this.shuffle.metrics.count('BYTES_WRITTEN', await createOutputFile(path, content))
    this.files.push(name)
  }

  /** Wraps an error as the job's, unless it is the engine's own and only passed through job code. */
  blame(error: unknown, where: string, advice?: Message): unknown {
    const isOurs =
      error instanceof BulkError ||
      error === this.shuffle.store.scratch.failure ||
      [...this.parts].some((part) => part.failedWith(error))
    return isOurs || this.task.signal.aborted ? error : jobError(error, where, advice)
  }

  /** Notes a record that was read and then skipped whole, so that `--skip-bad all` can tell if any was good. */
  countRefusal(): void {
    if (this.environment.settings.skipBad === SKIP_ALL) this.shuffle.metrics.count('MAP_REFUSED_RECORDS')
  }

  protected override startReduction(encoding: RecordEncoding, cursor: Cursor, emitter: Emitter): Reduction {
    return this.step.bulkReduce?.(this, emitter, cursor) ?? super.startReduction(encoding, cursor, emitter)
  }

  private openOutput(name: string, format = this.step.output): EmitterSink {
    this.named ??= new NamedOutputs(this.shuffle.store)
    return this.named.open(name, format)
  }

  private get isLastStep(): boolean {
    return this.spec.step === this.environment.steps.length - 1
  }

  private openNamedPart(name: string, format: OutputFormat): PartWriter {
    const { step, index } = this.spec
    // Two steps of a chain may use one name. The suffix cannot clash, because "~" in a name is escaped.
    const suffix = this.isLastStep ? '' : `~step${step + 1}`
    this.parts.clear()
    return this.openFile(name + suffix, taskFileName(name + suffix, this.task.phase, index), format)
  }

  private openFile(output: string, baseName: string, format: OutputFormat): PartWriter {
    const { settings, codecs } = this.environment
    const codec = settings.compress === undefined ? undefined : compressorNamed(settings.compress, codecs)
    const name = baseName + (codec?.extensions[0] ?? '')
    const part = this.open(format, async (body, header) => {
      const plain = withHeader(body, header)
      await this.addFile(name, codec ? codec.compress(plain) : plain)
      const series = `${output}-${this.task.phase[0]}`
      if (part.headerInUse) this.headers.push({ series, header: part.headerInUse.toString('latin1') })
    })
    return part
  }

  /** Writes the part to scratch, where it waits for its turn or for the next step. */
  private async stage(body: ByteStream, header: Buffer | undefined): Promise<void> {
    const { store } = this.shuffle
    const file = new BlockWriter(this.isLastStep ? forRunner(store) : store)
    for await (const chunk of body) file.write(chunk)
    this.staged = { ...file.close(), header }
  }

  private open(format: OutputFormat, deliver: Deliver): PartWriter {
    const part = new PartWriter(format, this.shuffle.store, deliver)
    this.parts.add(part)
    return part
  }
}
