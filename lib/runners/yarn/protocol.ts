// What the submitter and a container tell each other. All of it is JSON in files.
//
//   the container's folder     riffle/            the shipment, unpacked by YARN (see shipment.ts)
//                              riffle-step.json   a StepSpec
//   a map's stdin              offset TAB ManifestLine
//   the attempt's folder       part files and named outputs, _report-m-00000, and its attachments
//   the staging folder         failures/ATTEMPT   a FailureReport
//
// Hadoop commits one attempt's folder for each task, so a report always describes the files beside it.

import { taskFileName } from '../../output/part-files.js'
import type { TaskResult } from '../../scheduler/task-results.js'
import type { MapWork, TaskDestination, TaskSettings } from '../../task/spec.js'
import type { Failure } from '../../workers/failure.js'

/** What the distributed cache calls each thing in a container's folder. */
export const LINKS = { shipment: 'riffle', step: 'riffle-step.json', node: 'riffle-node' }

/** A container that cannot leave a FailureReport has only its exit code to say why. */
export const EXIT_CODES = { noNode: 80, oldNode: 81, noHdfs: 82 }

export type PhaseName = 'map' | 'reduce'

/** What all of a job's containers need. */
export interface ShippedJob {
  /** Side files' paths are relative to the shipment. */
  readonly settings: TaskSettings
  readonly memoryBytes: number
  readonly taskTimeoutMs: number
  readonly encryptSpills: boolean
  /** Variables that say who the submitter is to WebHDFS, and where it finds S3. */
  readonly identity: Readonly<Record<string, string>>
  /** The system that the shipped add-ons were installed on. */
  readonly platform: string
}

/** What one step's containers need. */
export interface StepSpec {
  readonly step: number
  readonly reducers: number
  /** In hex: the first sort key of each reducer after the first. */
  readonly cuts: readonly string[]
  readonly destination: Omit<TaskDestination, 'folder'>
  readonly hasOutputFolder: boolean
  readonly failuresFolder: string
}

/** One map task. */
export interface ManifestLine extends MapWork {
  readonly index: number
}

/** Which attempt it was, and when, by its own machine's clock. */
export interface AttemptInfo {
  readonly id: string
  readonly host: string
  readonly input: string
  readonly startedAt: number
  readonly finishedAt: number
}

/** The scratch files that an attempt copies beside its report: its staged part, bad records, and copy for `results()`. */
export type Attachment = 'staged' | 'rejects' | 'copy'

/** What a successful attempt leaves. */
export interface TaskReport extends AttemptInfo, Omit<TaskResult, 'id' | 'input'> {
  /** The names of the files that it made in its folder. */
  readonly files: readonly string[]
  /** How many records it gave to the shuffle, or took from it. */
  readonly shuffled: number
  readonly attachedBytes: Partial<Record<Attachment, number>>
  /** In base64: the header of its staged part. */
  readonly header?: string
}

/** What a failed attempt leaves. */
export interface FailureReport extends AttemptInfo {
  readonly failure: Failure
}

/** No named output starts with an underscore. */
export function attachmentName(kind: Attachment | 'report', phase: PhaseName, index: number): string {
  return taskFileName(`_${kind}`, phase, index)
}

/** The kind of machine that a native add-on is built for. */
export function thisPlatform(): string {
  return `${process.platform}-${process.arch}`
}
