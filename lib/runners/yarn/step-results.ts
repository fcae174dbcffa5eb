// Reads the reports and files that a step's tasks committed, and adds them to the job's status and output.
// Invariant: nothing is added until every task has reported, and every shuffled record has arrived.

import { json } from 'node:stream/consumers'
import type { ByteStream } from '../../../codecs/codec.js'
import { mapConcurrent } from '../../base/concurrency.js'
import { RiffleError } from '../../base/errors.js'
import { formatCount } from '../../base/text.js'
import type { InputFile } from '../../input/split.js'
import { createOutputFile } from '../../output/part-files.js'
import { JoinedParts } from '../../scheduler/joined-parts.js'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import { hdfs } from '../../storage/hdfs/hdfs.js'
import { inside } from '../../storage/paths.js'
import type { PlannedMap } from '../../task/plan.js'
import { recordAttempt, type YarnJob } from './application.js'
import { type Attachment, attachmentName, type PhaseName, type TaskReport } from './protocol.js'
import { abortable, CONCURRENT_REQUESTS, hdfsInputFile } from './uploads.js'

export interface FinishedStep {
  readonly step: number
  readonly maps: readonly PlannedMap[]
  readonly reducers: number
  /** Its name to the committer, and its folder in HDFS, which may be the committer's. */
  readonly id: string
  readonly folder: string
}

interface Task extends TaskReport {
  readonly index: number
  pathOf(kind: Attachment): string
}

/** Takes a step's counters, bad records and files. Resolves with the tasks that wrote its output. */
export async function collectStep(yarn: YarnJob, finished: FinishedStep): Promise<Task[]> {
  const { job, results } = yarn
  const maps = await readReports(finished.folder, 'map', finished.maps.length)
  const reduces = await readReports(finished.folder, 'reduce', finished.reducers)
  checkShuffle(maps, reduces)
  const tasks = [...maps, ...reduces]
  for (const task of tasks) recordAttempt(yarn, task)
  const taskResults = tasks.map((task, at) => ({
    ...task,
    input: at < maps.length ? finished.maps[at].input : undefined,
    // A later step reads the parts of the one before as files, but they are not the job's input.
    counters: finished.step === 0 ? task.counters : { ...task.counters, BYTES_READ: 0 },
  }))
  for (const result of taskResults) results.add(result)
  await results.endPhase(taskResults, (task) =>
    job.settings.rejects ? read(job, 'rejects', [task]) : undefined,
  )
  await commitFiles(job, finished, tasks)
  return finished.reducers === 0 ? maps : reduces
}

/** The output of a step, as the next step's input. */
export function stagedParts(writers: readonly Task[], step: number): Promise<InputFile[]> {
  return mapConcurrent(writers, CONCURRENT_REQUESTS, (task) =>
    hdfsInputFile(task.pathOf('staged'), `part ${task.index + 1} of step ${step + 1}`),
  )
}

/** Gives the last step's pairs to the job's stream, or to its `results()`. */
export async function deliverOutput(job: SubmittedJob, writers: readonly Task[]): Promise<void> {
  const { stream, resultsCopy } = job
  if (stream) {
    const joined = new JoinedParts(stream)
    for (const task of writers) {
      if (task.header !== undefined) joined.startPart(Buffer.from(task.header, 'base64'))
      for await (const chunk of read(job, 'staged', [task])) await joined.write(chunk)
    }
    await joined.end()
  }
  const copyBytes = writers.reduce((total, task) => total + (task.attachedBytes.copy ?? Infinity), 0)
  if (resultsCopy && copyBytes <= resultsCopy.limitBytes) await resultsCopy.keep(read(job, 'copy', writers))
}

function readReports(folder: string, phase: PhaseName, count: number): Promise<Task[]> {
  return mapConcurrent(Array(count).keys(), CONCURRENT_REQUESTS, async (index) => {
    const pathOf = (kind: Attachment | 'report') => inside(folder, attachmentName(kind, phase, index))
    const report = (await json(hdfs.read(pathOf('report'), 0, Infinity))) as TaskReport
    return { ...report, index, pathOf }
  })
}

function checkShuffle(maps: readonly Task[], reduces: readonly Task[]): void {
  const [sent, received] = [maps, reduces].map((tasks) =>
    tasks.reduce((total, task) => total + task.shuffled, 0),
  )
  if (sent === received) return
  throw new RiffleError(
    `The maps gave Hadoop's shuffle ${formatCount(sent)} records, but the reducers got ${formatCount(received)}. ` +
      'If a map had to run again, it emitted something else the second time: test the job with riffle check.',
  )
}

async function commitFiles({ committer, signal }: SubmittedJob, { id, folder }: FinishedStep, tasks: Task[]) {
  if (!committer) return
  const names = tasks.flatMap(({ files }) => files)
  await mapConcurrent(names, CONCURRENT_REQUESTS, async (name) => {
    signal.throwIfAborted()
    if (folder !== committer.folderOf(id)) {
      const content = abortable(signal, hdfs.read(inside(folder, name), 0, Infinity))
      await createOutputFile(inside(committer.folderOf(id), name), content)
    }
    await committer.commitTask(id, [name])
  })
}

async function* read(job: SubmittedJob, kind: Attachment, tasks: readonly Omit<Task, 'input'>[]): ByteStream {
  for (const { pathOf, attachedBytes } of tasks)
    yield* abortable(job.signal, hdfs.read(pathOf(kind), 0, attachedBytes[kind] ?? 0))
}
