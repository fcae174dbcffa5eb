// What a step's tasks left in the folder that Hadoop committed, taken into the job's status and output.
// Invariant: nothing is taken until every task has reported, and every shuffled record has arrived.

import { json } from 'node:stream/consumers'
import type { ByteStream } from '../../../codecs/codec.js'
import { RiffleError } from '../../base/errors.js'
import { formatCount } from '../../base/text.js'
import type { InputFile } from '../../input/split.js'
import { createOutputFile } from '../../output/part-files.js'
import { hdfs } from '../../storage/hdfs.js'
import { inside } from '../../storage/locate.js'
import type { PlannedMap } from '../../task/plan.js'
import { JoinedParts } from '../joined-parts.js'
import { checkKeyTypes, spendAllowance } from '../local/map-phase.js'
import { noteAttempt, type YarnJob } from './application.js'
import { mapAtOnce } from './at-once.js'
import { type Attachment, attachmentName, type Phase, type TaskReport } from './protocol.js'
import { fileAt, until } from './shared-inputs.js'

/** A step that Hadoop has run. */
export interface FinishedStep {
  readonly step: number
  readonly maps: readonly PlannedMap[]
  readonly reducers: number
  /** Its name to the committer, and its folder in HDFS, which may be the committer's. */
  readonly id: string
  readonly folder: string
}

type Task = TaskReport & { readonly phase: Phase; readonly index: number }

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
    const reportsOf = (phase: Phase, count: number) =>
      mapAtOnce(Array.from({ length: count }), async (_, index) => {
        const path = inside(finished.folder, attachmentName('report', phase, index))
        return { ...((await json(hdfs.read(path, 0, Infinity))) as TaskReport), phase, index }
      })
    const maps = await reportsOf('map', finished.maps.length)
    const results = new StepResults(yarn, finished, maps, await reportsOf('reduce', finished.reducers))
    results.checkShuffle()
    results.checkKeyTypes()
    results.count()
    await results.takeRejects()
    await results.commitFiles()
    return results
  }

  /** What the next step reads. */
  parts(): Promise<InputFile[]> {
    const { step } = this.finished
    return mapAtOnce(this.writers, (task) =>
      fileAt(this.pathOf('held', task), `part ${task.index + 1} of step ${step + 1}`),
    )
  }

  /** Gives the last step's pairs to the job's stream, or to its `results()`. */
  async deliver(): Promise<void> {
    const { job, tracker } = this.yarn
    for (const { counters, phase } of this.writers) {
      tracker.outputRecords += counters[`${phase.toUpperCase()}_OUTPUT_RECORDS`] ?? 0
    }
    if (job.stream) {
      const joined = new JoinedParts(job.stream)
      for (const task of this.writers) {
        if (task.header !== undefined) joined.startPart(Buffer.from(task.header, 'base64'))
        for await (const chunk of this.read('held', [task])) await joined.write(chunk)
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

  private checkKeyTypes(): void {
    const { step, maps } = this.finished
    const outputs = this.maps.map(({ index, keyTypes = [] }) => ({ input: maps[index].input, keyTypes }))
    checkKeyTypes(this.yarn.job.plan.steps[step], outputs)
  }

  private count(): void {
    const { tracker } = this.yarn
    const isFirst = this.finished.step === 0
    for (const task of [...this.maps, ...this.reduces]) {
      noteAttempt(this.yarn, task)
      // What one step hands to the next is not the job's input.
      tracker.addResult(isFirst ? task : { ...task, counters: { ...task.counters, BYTES_READ: 0 } })
      if (isFirst) tracker.addAccounts(task.accounts ?? [])
      tracker.addRejections(task.firstRejections ?? [])
      tracker.addHeavyKeys(task)
    }
  }

  /** Each task may spend the whole allowance, so only the total says whether it was kept. */
  private async takeRejects(): Promise<void> {
    const { job } = this.yarn
    for (const { counters, firstRejections = [] } of this.maps) {
      spendAllowance(this.yarn, counters.MAP_SKIPPED_RECORDS ?? 0, firstRejections)
    }
    if (job.settings.rejects) await job.writeRejects(this.read('rejects', this.maps))
  }

  private async commitFiles(): Promise<void> {
    const { committer, signal } = this.yarn.job
    const { id, folder } = this.finished
    if (!committer) return
    for (const { headers } of [...this.maps, ...this.reduces]) committer.checkHeaders(headers)
    const names = [...this.maps, ...this.reduces].flatMap(({ files }) => files)
    await mapAtOnce(names, async (name) => {
      signal.throwIfAborted()
      if (folder !== committer.folderOf(id)) {
        const content = until(signal, hdfs.read(inside(folder, name), 0, Infinity))
        await createOutputFile(inside(committer.folderOf(id), name), content)
      }
      await committer.commitTask(id, [name])
    })
  }

  private async *read(kind: Attachment, tasks: readonly Task[]): ByteStream {
    for (const task of tasks) {
      yield* until(this.yarn.job.signal, hdfs.read(this.pathOf(kind, task), 0, task.attachedBytes[kind] ?? 0))
    }
  }

  private pathOf(kind: Attachment, { phase, index }: Task): string {
    return inside(this.finished.folder, attachmentName(kind, phase, index))
  }
}
