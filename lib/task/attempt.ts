// One attempt at a task in a worker: the task lifecycle, with scratch files and the files that commit with it.

import type { ByteStream } from '../../codecs/codec.js'
import type { Message } from '../base/message.js'
import { SKIP_ALL } from '../base/units.js'
import { type OutputBuffer, type OutputFormat, readyFormat, type Survey } from '../output/format.js'
import { toRecords } from '../output/formats/records.js'
import { compressorNamed, createOutputFile, type FileHeader, taskFileName } from '../output/part-files.js'
import { type Deliver, PartWriter, withHeader } from '../output/part-writer.js'
import { stagingFormat } from '../output/staged-pairs.js'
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

const NO_FILE: OutputFormat = { name: 'none', lazy: true, open: () => ({ write() {} }) }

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
  /** The format of the task's own output, once it is running. */
  private format!: OutputFormat
  private survey?: Survey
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
      await this.loadFormat()
      return await this.execute(async () => ({ ...(await work()), ...(await this.finishOutput()) }))
    } catch (error) {
      throw store.scratch.failure ?? error
    } finally {
      signal.removeEventListener('abort', onKill)
      store.scratch.close()
    }
  }

  private async loadFormat(): Promise<void> {
    const { destination, step } = this.spec
    const { steps, settings } = this.environment
    const { output } = this.step
    const next = steps.at(step + 1)
    if (destination.typed) {
      this.format = toRecords()
    } else if (next?.isWriting) {
      const sealer = await next.output.sealed?.load()
      this.survey = sealer?.survey(() => {
        const { place } = this.task
        return place && `, from ${place}`
      })
      this.format = stagingFormat(output, this.survey)
    } else {
      this.format = await readyFormat(output, destination.layout, settings.compress)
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
    // A map task that fed reducers has staged nothing.
    const findings = staged && this.survey?.findings()
    return { counters, timings: metrics.timings, files, headers, staged, copy, findings }
  }

  override async abort(reason: unknown): Promise<void> {
    await Promise.all([...Array.from(this.parts, (part) => part.abort()), super.abort(reason)])
  }

  /** The writer of the task's own output. */
  openPart(): PartWriter {
    const { destination } = this.spec
    const { format } = this
    if (destination.kind === 'live') return this.open(format, this.environment.deliverLive)
    if (destination.kind === 'staged') return this.open(format, (body, header) => this.stage(body, header))
    if (destination.copyBytes) this.copy = new ResultsCopyWriter(this.shuffle.store, destination.copyBytes)
    return this.step.hasPartitions ? this.open(NO_FILE, async () => {}) : this.openPartition()
  }

  /** The writer of the task's file in a folder of the output, or at its top. */
  openPartition(folder?: string): PartWriter {
    const { format, task } = this
    const name = format.partName?.(task.phase, task.index) ?? taskFileName('part', task.phase, task.index)
    const path = folder === undefined ? name : `${folder}/${name}`
    const here =
      folder === undefined ? format : { ...format, open: (out: OutputBuffer) => format.open(out, folder) }
    return this.openFile('part', path, this.copy?.tee(here) ?? here)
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

  private openOutput(name: string, given?: OutputFormat): EmitterSink {
    const { output } = this.step
    this.named ??= new NamedOutputs(this.shuffle.store)
    return this.named.open(name, given ?? output.partitioning?.format ?? output)
  }

  private get isLastStep(): boolean {
    return this.spec.step === this.environment.steps.length - 1
  }

  private async openNamedPart(name: string, given: OutputFormat): Promise<PartWriter> {
    const { step, index } = this.spec
    const { steps, settings } = this.environment
    const format = await readyFormat(given, undefined, settings.compress)
    // Two steps of a chain may use one name. The suffix cannot clash, because "~" in a name is escaped.
    const suffix = steps.at(step + 1)?.isWriting || this.isLastStep ? '' : `~step${step + 1}`
    return this.openFile(name + suffix, taskFileName(name + suffix, this.task.phase, index), format)
  }

  private openFile(output: string, baseName: string, format: OutputFormat): PartWriter {
    const { settings, codecs } = this.environment
    const compress = format.sealed ? undefined : settings.compress
    const codec = compress === undefined ? undefined : compressorNamed(compress, codecs)
    const extension = format.sealed || this.step.hasPartitions ? format.extension : undefined
    const name = baseName + (extension ?? '') + (codec?.extensions[0] ?? '')
    const part = this.open(format, async (body, header) => {
      const plain = withHeader(body, header)
      await this.addFile(name, codec ? codec.compress(plain) : plain)
      this.parts.delete(part)
      if (part.headerInUse)
        this.noteHeader(`${output}-${this.task.phase[0]}`, part.headerInUse.toString('latin1'))
    })
    return part
  }

  private noteHeader(series: string, header: string): void {
    const last = this.headers.at(-1)
    if (last?.series !== series || last.header !== header) this.headers.push({ series, header })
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
