// One job from submission to clean-up, in Hadoop's order: check the output, bundle, plan, run, commit.

import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { engineFile } from '../base/engine-files.js'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import type { InputFile } from '../input/split.js'
import { Committer } from '../output/committer.js'
import { checkReport } from '../report/report-file.js'
import { queryModule } from '../runners/query-module.js'
import { RUNNERS } from '../runners/registry.js'
import type { SubmittedJob } from '../scheduler/submitted-job.js'
import type { Tracker } from '../scheduler/tracker.js'
import { Scratch, scratchFailure } from '../scratch/scratch.js'
import { localDisk } from '../storage/local-disk.js'
import { makePrivateFolder, removePrivateFolder, sweepPrivateFolders } from '../storage/private-folder.js'
import type { TaskSettings } from '../task/spec.js'
import { planMemory, tableRoomBytes, workersFitting } from '../workers/memory-plan.js'
import { hostInOwnThread } from '../workers/own-thread.js'
import { WorkerPool } from '../workers/pool.js'
import type { WorkerConfig } from '../workers/protocol.js'
import { dropSpareSupervisor, hostInSupervisor } from '../workers/supervisor-process.js'
import { listJobInputs } from './job-inputs.js'
import { fitsOwnThread, needsTls, workersNeededAtOnce } from './placement.js'
import { planInSlices } from './planning.js'
import { RejectsFile } from './rejects-file.js'
import { findSideFiles, type SideFile, unpackSideFiles } from './side-files.js'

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
    if (settings.output)
      this.committer = await this.unlessStopped(Committer.check(settings.output, settings.overwrite))
    if (typeof code === 'string') await assertIsJobFile(code)
    const files = await this.unlessStopped(
      listJobInputs(settings, this.committer?.path, typeof code === 'string' ? undefined : code.following),
    )
    stopping.signal.throwIfAborted()

    const stagingFolder = makePrivateFolder(settings.tmp)
    this.stagingFolder = stagingFolder
    const bundle = join(stagingFolder, 'job.mjs')
    const sideFiles = await this.unlessStopped(
      findSideFiles(settings, stagingFolder, typeof code === 'string' ? {} : code.sideFiles),
    )
    const inputs = Object.values(files).flat()
    this.sources = [...inputs.map(({ path }) => path), ...sideFiles.map(({ source }) => source)]
    if (settings.report) await checkReport(settings.report, this.sources)
    const module = queryModule(code)
    if (module !== undefined) writeModule(bundle, module)
    const { pool, taskSettings, workers } = this.startWorkers(
      {
        scratchFolder: stagingFolder,
        bundle,
        hasSourceMap: module === undefined,
        loadsAtOnce: module !== undefined && sideFiles.length === 0,
      },
      sideFiles,
      inputs,
      await fitsOwnThread(code, settings, inputs),
    )
    const fitted = this.isLocal ? { ...settings, workers } : settings
    if (module === undefined)
      await (await import('../runners/bundle.js')).bundleJob(code, bundle, {
        isDebugged: settings.inspectBrk,
      })
    // There is time for these while the first worker loads.
    await Promise.all([
      unpackSideFiles(sideFiles),
      sweepPrivateFolders(settings.tmp),
      RUNNERS[settings.runner](),
    ])
    if (settings.inspectBrk) pool.inspect(settings.inspectPort)
    const plan = await planInSlices(pool, files, fitted)
    if (plan.isSealed) request.stream?.skipCompression?.()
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

  /** For a step that leaves nothing to release, and may take minutes on a remote store. It is left to end by itself. */
  private unlessStopped<T>(step: Promise<T>): Promise<T> {
    const { signal } = this.stopping
    return new Promise((resolve, reject) => {
      const stop = () => reject(signal.reason)
      if (signal.aborted) stop()
      signal.addEventListener('abort', stop)
      step.then(resolve, reject).finally(() => signal.removeEventListener('abort', stop))
    })
  }

  private get isLocal(): boolean {
    return this.request.settings.runner === 'local'
  }

  /** Called before the job is bundled, because starting a process and its threads takes as long. */
  private startWorkers(
    staged: Pick<WorkerConfig, 'scratchFolder' | 'bundle' | 'hasSourceMap' | 'loadsAtOnce'>,
    sideFiles: readonly SideFile[],
    files: readonly InputFile[],
    isInOwnThread: boolean,
  ) {
    const { tracker, scratchKey, stopping } = this
    const { code, settings, stream } = this.request
    stopping.signal.throwIfAborted()
    const { maxRecordBytes, encoding, salvage, skipBad, spillCodec, mergeWidth, compress, params } = settings
    // On a cluster, each container is one worker with all the memory. The one here only plans and samples.
    const workers = Math.min(
      this.isLocal && !isInOwnThread ? settings.workers : 1,
      workersFitting(settings.memoryBytes, files.length),
    )
    const memory = planMemory(settings.memoryBytes, workers, files.length)
    const taskSettings: TaskSettings = {
      maxRecordBytes,
      encoding,
      salvage,
      skipBad,
      // Loading the default codec would take longer than writing such small runs.
      spillCodec: isInOwnThread && spillCodec === 'lz4' ? 'none' : spillCodec,
      mergeWidth,
      target: !stream ? 'folder' : stream.typed ? 'results' : 'stream',
      compress,
      params,
      audience: tracker.audience,
      bufferBytes: memory.bufferBytes,
      bufferAndRunsBytes: memory.bufferAndRunsBytes,
      tableRoomBytes: tableRoomBytes(settings.memoryBytes, files.length),
      slots: memory.slots,
      watchesReads: settings.state !== undefined,
      sideFiles: Object.fromEntries(sideFiles.map(({ name, path }) => [name, path])),
    }
    const extraMethods = settings.state && pathToFileURL(engineFile('lib/state/methods.js')).href
    const isBounded = typeof code !== 'string' && code.isBounded
    if (isInOwnThread) dropSpareSupervisor()
    this.pool = new WorkerPool({
      config: {
        ...staged,
        isBounded,
        isDebugged: settings.inspectBrk,
        scratchKey,
        settings: taskSettings,
        extraMethods,
      },
      memory,
      workers,
      timeoutMs: settings.taskTimeoutMs,
      startHost: (events) =>
        isInOwnThread ? hostInOwnThread(events) : hostInSupervisor(events, needsTls(code, settings)),
      onMemory: (bytes) => tracker.noteMemory(bytes),
      onStrayError: (error) => stopping.abort(error),
    })
    const inputBytes = files.reduce((total, file) => total + file.size, 0)
    this.pool.start(workersNeededAtOnce(workers, inputBytes))
    return { pool: this.pool, taskSettings, workers }
  }
}

function writeModule(path: string, text: string): void {
  try {
    writeFileSync(path, text)
  } catch (error) {
    throw scratchFailure(error, dirname(path))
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
