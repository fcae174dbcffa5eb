import { randomBytes, randomInt } from 'node:crypto'
import { EventEmitter } from 'node:events'
import { existsSync } from 'node:fs'
import { hostname, userInfo } from 'node:os'
import { basename } from 'node:path'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { checkOptions, FLAG, isText } from '../base/arguments.js'
import { engineFile } from '../base/engine-files.js'
import { partsOf, RiffleError, UsageError } from '../base/errors.js'
import { spell } from '../base/message.js'
import type { Counters } from '../base/metrics.js'
import type { Settings } from '../base/settings.js'
import type { ReadableOf } from '../base/typed-streams.js'
import { isClosedStdout } from '../output/stdout.js'
import { TerminalReport } from '../report/terminal.js'
import { startTracking, type Tracking } from '../report/tracking.js'
import type { JobSource } from '../runners/bundle.js'
import { Tracker } from '../scheduler/tracker.js'
import { localPath } from '../storage/paths.js'
import type { Unannotated } from '../task/definition.js'
import type { JobState, JobStatus, Progress } from '../task/status.js'
import type { PairOf } from './define.js'
import { Execution } from './execution.js'
import type { JobOptions } from './options.js'
import { Results } from './results.js'
import { settingsOf, withoutSecrets } from './settings-of.js'
import { StreamOutput } from './stream-output.js'

/** What a job that was killed rejects with. */
export class JobKilledError extends RiffleError {
  override name = 'JobKilledError'
}

/** What a `Job` emits. */
export interface JobEvents {
  progress: [progress: Progress]
  state: [state: JobState]
}

/**
 * One run of a job file. Its code runs in workers, never in the caller's process.
 * `Job<typeof job>` gives `results()` the types of that job or chain, and `Job<K, V>` names them.
 */
export class Job<JobOrKey = Unannotated, Value = Unannotated> extends EventEmitter<JobEvents> {
  private readonly localId = `job_local${randomInt(1e9, 1e10)}_0001`
  private readonly code: string | JobSource
  private readonly settings: Settings
  private readonly tracker: Tracker
  private readonly stopping = new AbortController()
  private readonly scratchKey?: Buffer
  private readonly pairs?: Results
  private life: Pick<JobStatus, 'state' | 'startedAt' | 'finishedAt' | 'error'> = { state: 'defined' }
  private tracking?: Tracking
  /** The files that the status may quote. */
  private sources: readonly string[] = []
  private outputClosed?: true
  private completion?: Promise<JobStatus>
  private hasResultsReader = false

  /** `job` is the path or URL of a job file, or its source. Throws a UsageError if an option is wrong. */
  constructor(
    job: string | URL | JobSource,
    private readonly options: JobOptions,
  ) {
    super()
    assertNotBundled()
    this.code = codeOf(job)
    this.settings = settingsOf(options)
    const query = typeof this.code === 'string' ? undefined : this.code.query
    this.tracker = new Tracker(
      this.settings.memoryBytes,
      (progress) => this.emit('progress', progress),
      query,
    )
    this.scratchKey = this.settings.encryptSpills ? randomBytes(32) : undefined
    const { output, results = true } = options
    if (output === undefined || (typeof output === 'string' && results)) {
      this.pairs = new Results(this.settings.tmp, this.scratchKey, output !== undefined)
    }
  }

  /** On YARN, it becomes the application's id once the cluster has given one. */
  get id(): string {
    return this.tracker.id ?? this.localId
  }

  get state(): JobState {
    return this.life.state
  }

  get progress(): Progress {
    return this.tracker.progress
  }

  /** Hadoop's counters and the job's own, from the tasks that have finished. */
  get counters(): Counters {
    return this.tracker.counters
  }

  /** The job's page: with `ui`, or on YARN. */
  get trackingUrl(): string | undefined {
    return this.tracking?.url ?? this.tracker.trackingUrl
  }

  /** All that is known about the job at this moment. */
  get status(): JobStatus {
    const { tracker } = this
    return {
      id: this.id,
      name: this.name,
      ...this.life,
      outputClosed: this.outputClosed,
      user: userName(),
      host: hostname(),
      trackingUrl: this.trackingUrl,
      settings: withoutSecrets(this.settings),
      progress: tracker.progress,
      counters: tracker.counters,
      outputRecords: tracker.outputRecords,
      timings: tracker.timings,
      memory: tracker.memory,
      heaviestKeys: tracker.heaviestKeys,
      rejections: tracker.rejections,
      files: tracker.files,
      inputFields: tracker.inputFields,
      attempts: tracker.attempts,
      query: tracker.query,
      steps: tracker.steps,
      failedFile: tracker.fileNamedBy(this.life.error),
    }
  }

  /** Checks, stages and starts the job. Rejects if it is refused. Call it at most once. */
  submit(): Promise<void> {
    if (this.completion) return Promise.reject(new UsageError('The job has already been submitted.'))
    return new Promise((submitted, refused) => {
      this.completion = this.execute(submitted)
      this.completion.catch(refused)
    })
  }

  /** Submits the job if need be. Resolves to its final status, or rejects if it fails or is killed. */
  async waitForCompletion(options: { verbose?: boolean } = {}): Promise<JobStatus> {
    checkOptions('waitForCompletion', options, { verbose: FLAG })
    const terminal = options.verbose ? new TerminalReport(this, process.stderr) : undefined
    try {
      return await this.started()
    } finally {
      terminal?.finish()
    }
  }

  /** Stops the job. Resolves once its processes have ended and its temporary files are gone. */
  async kill(): Promise<void> {
    this.stopping.abort(new JobKilledError('The job was killed.'))
    await this.started().catch(() => {})
  }

  /** The job's `[key, value]` pairs, in order and with their types. Submits the job if need be. Call it once. */
  results(): ReadableOf<PairOf<JobOrKey, Value>> {
    if (!this.pairs) throw new UsageError("The job's pairs go only to its output, so it has no results().")
    if (this.hasResultsReader) throw new UsageError('results() can be read only once.')
    this.hasResultsReader = true
    this.started().catch(() => {}) // the stream fails with the same error
    return Readable.from(this.pairs.pairs()) as ReadableOf<PairOf<JobOrKey, Value>>
  }

  private get name(): string {
    return typeof this.code === 'string' ? basename(this.code) : this.code.name
  }

  private started(): Promise<JobStatus> {
    this.completion ??= this.execute(() => {})
    return this.completion
  }

  private async execute(submitted: () => void): Promise<JobStatus> {
    const { signal } = this.stopping
    this.life = { state: 'running', startedAt: Date.now() }
    const stopListening = this.killOnAbort()
    await undefined // a listener may call back in, and must find `completion` set
    let failure: Error | undefined
    try {
      signal.throwIfAborted()
      this.tracking = await startTracking(this.settings, () => this.status)
      this.emit('state', 'running')
      await this.runAndRelease(submitted)
    } catch (error) {
      // Stopping a job makes its tasks fail, and those failures are not the cause.
      if (signal.aborted) failure = signal.reason
      else if (isClosedStdout(error)) this.outputClosed = true
      else failure = error as Error
    }
    stopListening()

    const state = !failure ? 'succeeded' : failure instanceof JobKilledError ? 'killed' : 'failed'
    const error = failure && spell(partsOf(failure), this.tracker.audience)
    this.life = { ...this.life, state, finishedAt: Date.now(), error }
    if (failure) this.pairs?.fail(failure)
    else this.pairs?.end()
    await this.tracking?.finish(this.sources).catch((error) => {
      failure ??= error
    })
    this.emit('state', state)
    if (failure) throw failure
    return this.status
  }

  /** The caller's signal may outlive many jobs, so it has a listener only while this one runs. */
  private killOnAbort(): () => void {
    const { signal } = this.options
    const kill = () =>
      this.stopping.abort(
        new JobKilledError('The job was killed: its signal was aborted.', { cause: signal?.reason }),
      )
    if (signal?.aborted) kill()
    signal?.addEventListener('abort', kill)
    return () => signal?.removeEventListener('abort', kill)
  }

  private async runAndRelease(submitted: () => void): Promise<void> {
    const { id, name, code, settings, tracker, scratchKey, stopping, pairs } = this
    const { output } = this.options
    const writable =
      typeof output === 'object' ? new StreamOutput(output, settings.compress, stopping.signal) : undefined
    const destination = settings.output ? { resultsCopy: pairs } : { stream: writable ?? pairs }
    const execution = new Execution(
      { id, name, code, settings, ...destination },
      tracker,
      stopping,
      scratchKey,
    )
    try {
      await execution.run(submitted)
      await writable?.end()
    } catch (error) {
      writable?.fail(error)
      throw error
    } finally {
      this.sources = execution.sources
      await execution.release()
    }
  }
}

function codeOf(job: string | URL | JobSource): string | JobSource {
  if (typeof job === 'string') return localPath(job, 'The job file')
  if (job instanceof URL && job.protocol === 'file:') return fileURLToPath(job)
  const { name, source } = Object(job)
  if (isText(name) && isText(source)) return job as JobSource
  throw new UsageError(
    'A Job takes the path of a job file, which its workers load, or a file: URL or { name, source }. ' +
      'For a definition, use mapReduce().',
  )
}

function assertNotBundled(): void {
  if (existsSync(engineFile('lib/kernel/kernel.wasm'))) return
  throw new UsageError(
    "A Job starts workers from Riffle's own files, which a bundled program does not have. Keep riffle-mr " +
      'external (esbuild --external:riffle-mr), and ship it and the job file with the program. Or use mapReduce().',
  )
}

function userName(): string {
  try {
    return userInfo().username
  } catch {
    return String(process.getuid?.()) // a container may run as a user that has no name
  }
}
