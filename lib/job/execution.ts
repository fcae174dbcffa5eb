// One job from submission to clean-up, in Hadoop's order: check the output, bundle, plan, run, commit.

import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { engineFile } from '../base/engine-files.js'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import type { InputFile } from '../input/split.js'
import { Committer } from '../output/committer.js'
import { checkReport } from '../report/report-file.js'
import { bundleJob } from '../runners/bundle.js'
import { RUNNERS } from '../runners/registry.js'
import type { SubmittedJob } from '../scheduler/submitted-job.js'
import type { Tracker } from '../scheduler/tracker.js'
import { Scratch } from '../scratch/scratch.js'
import { localDisk } from '../storage/local-disk.js'
import { makePrivateFolder, removePrivateFolder, sweepPrivateFolders } from '../storage/private-folder.js'
import type { TaskSettings } from '../task/spec.js'
import { planMemory, workersFitting } from '../workers/memory-plan.js'
import { WorkerPool } from '../workers/pool.js'
import { listJobInputs } from './job-inputs.js'
import { planInSlices } from './planning.js'
import { RejectsFile } from './rejects-file.js'
import { findSideFiles, type SideFile, unpackSideFiles } from './side-files.js'

/** One worker maps this much before another could start. */
const INPUT_BYTES_PER_WORKER = 256 << 10

/** The part of a job that is known before it is submitted. */
type JobRequest = Pick<SubmittedJob, 'id' | 'name' | 'code' | 'settings' | 'stream' | 'resultsCopy'>

/** Owns a job's workers and temporary files. `release` must always be called. */
export class Execution {
  /** The paths of the inputs and side files, once they are listed. */
  sources: readonly string[] = []
  private rejects?: RejectsFile
  private committer?: Committer
  private stagingFolder?: string
  private pool?: WorkerPool

  constructor(
    private readonly request: JobRequest,
    private readonly tracker: Tracker,
    private readonly stopping: AbortController,
    private readonly scratchKey?: Uint8Array,
  ) {
    stopping.signal.addEventListener('abort', () => void this.pool?.close())
  }

  /** Runs the job, and commits its output folder. `accepted` is called once nothing can refuse it. */
  async run(accepted: () => void): Promise<void> {
    const job = await this.submit()
    if (this.isLocal) accepted()
    const runner = await RUNNERS[job.settings.runner]()
    await runner(job, this.tracker, accepted)
    accepted()
    job.signal.throwIfAborted()
    void job.pool.close()
    await this.rejects?.close()
    await this.committer?.commit()
  }

  /** Ends the workers, and removes all that is not committed output. */
  async release(): Promise<void> {
    await this.pool?.close()
    await this.rejects?.close().catch(() => {}) // open only if the job has failed already
    await this.committer?.abort()
    // What cannot be removed now, a later job sweeps up.
    if (this.stagingFolder) await removePrivateFolder(this.stagingFolder).catch(() => {})
  }

  /** Does everything that can refuse a job. */
  private async submit(): Promise<SubmittedJob> {
    const { request, scratchKey, stopping } = this
    const { code, settings } = request
    if (settings.output) this.committer = await Committer.check(settings.output, settings.overwrite)
    if (typeof code === 'string') await assertIsJobFile(code)
    const files = await listJobInputs(settings, this.committer?.path)
    stopping.signal.throwIfAborted()

    const stagingFolder = makePrivateFolder(settings.tmp)
    this.stagingFolder = stagingFolder
    const bundle = join(stagingFolder, 'job.mjs')
    const sideFiles = await findSideFiles(settings, stagingFolder)
    const inputs = Object.values(files).flat()
    this.sources = [...inputs.map(({ path }) => path), ...sideFiles.map(({ source }) => source)]
    if (settings.report) await checkReport(settings.report, this.sources)
    const { pool, taskSettings, workers } = this.startWorkers(stagingFolder, bundle, sideFiles, inputs)
    const fitted = this.isLocal ? { ...settings, workers } : settings
    await bundleJob(code, bundle)
    // There is time for these while the first worker loads.
    await Promise.all([
      unpackSideFiles(sideFiles),
      sweepPrivateFolders(settings.tmp),
      RUNNERS[settings.runner](),
    ])
    const plan = await planInSlices(pool, files, fitted)
    if (!this.tracker.query) this.tracker.inputFields = plan.inputFields

    await this.committer?.begin()
    if (settings.rejects) this.rejects = new RejectsFile(settings.rejects)
    await this.rejects?.open(this.sources)
    stopping.signal.throwIfAborted()
    return {
      ...request,
      settings: fitted,
      taskSettings,
      plan,
      stagingFolder,
      bundle,
      pool,
      store: { scratch: new Scratch(() => stagingFolder), key: scratchKey },
      committer: this.committer,
      writeRejects: async (ndjson) => this.rejects?.add(ndjson),
      signal: stopping.signal,
    }
  }

  private get isLocal(): boolean {
    return this.request.settings.runner === 'local'
  }

  /** Called before the job is bundled, because starting a process and its threads takes as long. */
  private startWorkers(
    scratchFolder: string,
    bundle: string,
    sideFiles: readonly SideFile[],
    files: readonly InputFile[],
  ) {
    const { tracker, scratchKey, stopping } = this
    const { settings } = this.request
    stopping.signal.throwIfAborted()
    const { maxRecordBytes, encoding, salvage, skipBad, spillCodec, mergeWidth, compress, params } = settings
    // On a cluster, each container is one worker with all the memory. The one here only plans and samples.
    const workers = Math.min(
      this.isLocal ? settings.workers : 1,
      workersFitting(settings.memoryBytes, files.length),
    )
    const memory = planMemory(settings.memoryBytes, workers, files.length)
    const taskSettings: TaskSettings = {
      maxRecordBytes,
      encoding,
      salvage,
      skipBad,
      spillCodec,
      mergeWidth,
      compress,
      params,
      audience: tracker.audience,
      bufferBytes: memory.bufferBytes,
      bufferAndRunsBytes: memory.bufferAndRunsBytes,
      slots: memory.slots,
      watchesReads: settings.state !== undefined,
      sideFiles: Object.fromEntries(sideFiles.map(({ name, path }) => [name, path])),
    }
    const extraMethods = settings.state && pathToFileURL(engineFile('lib/state/methods.js')).href
    this.pool = new WorkerPool({
      config: { bundle, scratchFolder, scratchKey, settings: taskSettings, extraMethods },
      memory,
      workers,
      timeoutMs: settings.taskTimeoutMs,
      onMemory: (bytes) => tracker.noteMemory(bytes),
      onStrayError: (error) => stopping.abort(error),
    })
    const inputBytes = files.reduce((total, file) => total + file.size, 0)
    this.pool.start(Math.min(workers, 1 + Math.floor(inputBytes / INPUT_BYTES_PER_WORKER)))
    return { pool: this.pool, taskSettings, workers }
  }
}

async function assertIsJobFile(path: string): Promise<void> {
  const name = printable(path)
  const entry = await localDisk.stat(path).catch((cause) => {
    throw new UsageError(`Cannot read the job file ${name}: ${printable(messageOf(cause))}.`, { cause })
  })
  if (entry?.kind !== 'file') throw new UsageError(`The job file ${name} does not exist.`)
  if (!/\.[cm]?[jt]sx?$/.test(path))
    throw new UsageError(`${name} is not a .ts or .js file. Name the job first, and then its inputs.`)
}
