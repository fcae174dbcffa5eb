// What a step's tasks left in the folder that Hadoop committed, taken into the job's status and output.
// Invariant: nothing is taken until every task has reported, and every shuffled record has arrived.

import { json } from 'node:stream/consumers'
import type { ByteStream } from '../../../codecs/codec.js'
import { mapConcurrent } from '../../base/concurrency.js'
import { RiffleError } from '../../base/errors.js'
import { formatCount } from '../../base/text.js'
import type { InputFile } from '../../input/split.js'
import { createOutputFile } from '../../output/part-files.js'
import { JoinedParts } from '../../scheduler/joined-parts.js'
import { hdfs } from '../../storage/hdfs.js'
import { inside } from '../../storage/paths.js'
import type { PlannedMap } from '../../task/plan.js'
import { noteAttempt, type YarnJob } from './application.js'
import { type Attachment, attachmentName, type PhaseName, type TaskReport } from './protocol.js'
import { fileAt, until } from './shared-inputs.js'

/** Enough to hide the round trips to a NameNode. */
const CONCURRENT_REQUESTS = 8

/** A step that Hadoop has run. */
export interface FinishedStep {
  readonly step: number
  readonly maps: readonly PlannedMap[]
  readonly reducers: number
  /** Its name to the committer, and its folder in HDFS, which may be the committer's. */
  readonly id: string
  readonly folder: string
}

type Task = TaskReport & { readonly phase: PhaseName; readonly index: number }

/** Reads and checks one step's reports. */
export class StepResults {
  private constructor(
    private readonly yarn: YarnJob,
    private readonly finished: FinishedStep,
    private readonly maps: readonly Task[],
    private readonly reduces: readonly Task[],
  ) {}

  /** Takes in the step's counters, bad records and files. */
  static async take(yarn: YarnJob, finished: FinishedStep): Promise<StepResults> {
    const reportsOf = (phase: PhaseName, count: number) =>
      mapConcurrent(Array.from({ length: count }), CONCURRENT_REQUESTS, async (_, index) => {
        const path = inside(finished.folder, attachmentName('report', phase, index))
        return { ...((await json(hdfs.read(path, 0, Infinity))) as TaskReport), phase, index }
      })
    const maps = await reportsOf('map', finished.maps.length)
    const results = new StepResults(yarn, finished, maps, await reportsOf('reduce', finished.reducers))
    results.checkShuffle()
    await results.addToJob()
    await results.commitFiles()
    return results
  }

  /** What the next step reads. */
  parts(): Promise<InputFile[]> {
    const { step } = this.finished
    return mapConcurrent(this.writers, CONCURRENT_REQUESTS, (task) =>
      fileAt(this.pathOf('staged', task), `part ${task.index + 1} of step ${step + 1}`),
    )
  }

  /** Gives the last step's pairs to the job's stream, or to its `results()`. */
  async deliver(): Promise<void> {
    const { job } = this.yarn
    if (job.stream) {
      const joined = new JoinedParts(job.stream)
      for (const task of this.writers) {
        if (task.header !== undefined) joined.startPart(Buffer.from(task.header, 'base64'))
        for await (const chunk of this.read('staged', [task])) await joined.write(chunk)
      }
      await joined.end()
    }
    const copyBytes = this.writers.reduce((total, task) => total + (task.attachedBytes.copy ?? Infinity), 0)
    if (job.resultsCopy && copyBytes <= job.resultsCopy.limitBytes) {
      await job.resultsCopy.keep(this.read('copy', this.writers))
    }
  }

  private get writers(): readonly Task[] {
    return this.finished.reducers === 0 ? this.maps : this.reduces
  }

  private checkShuffle(): void {
    const [sent, received] = [this.maps, this.reduces].map((tasks) =>
      tasks.reduce((total, task) => total + task.shuffled, 0),
    )
    if (sent === received) return
    throw new RiffleError(
      `The maps gave Hadoop's shuffle ${formatCount(sent)} records, but the reducers got ${formatCount(received)}. ` +
        'If a map had to run again, it emitted something else the second time: test the job with riffle check.',
    )
  }

  private async addToJob(): Promise<void> {
    const { job, results } = this.yarn
    const { step, maps } = this.finished
    const reports = [...this.maps, ...this.reduces]
    for (const report of reports) noteAttempt(this.yarn, report)
    const tasks = reports.map((report) => ({
      ...report,
      input: report.phase === 'map' ? maps[report.index].input : undefined,
      // A later step reads the parts of the one before as files, but they are not the job's input.
      counters: step === 0 ? report.counters : { ...report.counters, BYTES_READ: 0 },
    }))
    for (const task of tasks) results.add(task)
    await results.endPhase(tasks, (task) => (job.settings.rejects ? this.read('rejects', [task]) : undefined))
  }

  private async commitFiles(): Promise<void> {
    const { committer, signal } = this.yarn.job
    const { id, folder } = this.finished
    if (!committer) return
    const names = [...this.maps, ...this.reduces].flatMap(({ files }) => files)
    await mapConcurrent(names, CONCURRENT_REQUESTS, async (name) => {
      signal.throwIfAborted()
      if (folder !== committer.folderOf(id)) {
        const content = until(signal, hdfs.read(inside(folder, name), 0, Infinity))
        await createOutputFile(inside(committer.folderOf(id), name), content)
      }
      await committer.commitTask(id, [name])
    })
  }

  private async *read(kind: Attachment, tasks: readonly Omit<Task, 'input'>[]): ByteStream {
    for (const task of tasks) {
      yield* until(this.yarn.job.signal, hdfs.read(this.pathOf(kind, task), 0, task.attachedBytes[kind] ?? 0))
    }
  }

  private pathOf(kind: Attachment, { phase, index }: Pick<Task, 'phase' | 'index'>): string {
    return inside(this.finished.folder, attachmentName(kind, phase, index))
  }
}
