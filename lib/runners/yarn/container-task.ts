// One attempt in a YARN container. The task runs in a worker, exactly as it does locally and under the same
// memory and time limits. This thread runs no job code: it moves runs between that worker and Hadoop.

import { readSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { Metrics } from '../../base/metrics.js'
import { paced } from '../../base/pacing.js'
import { describeSplits } from '../../input/split.js'
import { createOutputFile } from '../../output/part-files.js'
import { type BlockFile, type BlockStore, readBlocks } from '../../scratch/blocks.js'
import { Cursor } from '../../shuffle/cursor.js'
import { KeyLayout } from '../../shuffle/key-layout.js'
import { type Run, writeRun } from '../../shuffle/run.js'
import { RunBlocks } from '../../shuffle/run-blocks.js'
import { inside } from '../../storage/paths.js'
import type { AttemptResult, AttemptSpec } from '../../task/spec.js'
import type { CallHooks, WorkerPool } from '../../workers/pool.js'
import {
  type Attachment,
  type AttemptInfo,
  attachmentName,
  type ManifestLine,
  type PhaseName,
  type StepSpec,
  type TaskReport,
} from './protocol.js'
import { PairBlocks, PairFramer } from './raw-bytes.js'

const STDIN = 0

export interface Container {
  readonly id: string
  /** The attempt's folder, which Hadoop commits. */
  readonly folder: string
  readonly stepSpec: StepSpec
  readonly skipBad: number
  readonly pool: WorkerPool
  readonly hooks: CallHooks
  readonly store: BlockStore
}

/** The task that Hadoop has given this container. */
export interface Assignment {
  readonly phase: PhaseName
  readonly index: number
  /** What it reads, in words. */
  readonly input: string
  readonly work?: ManifestLine
}

type Outcome = Omit<TaskReport, keyof AttemptInfo>

/** A map's task is the one line on its stdin. A reducer's is its number. */
export async function readAssignment(phase: PhaseName, { reducers }: StepSpec): Promise<Assignment> {
  if (phase === 'reduce') {
    const index = Number(process.env.mapreduce_task_partition)
    return { phase, index, input: `Part ${index + 1} of ${reducers}` }
  }
  const line = await text(process.stdin)
  const work: ManifestLine = JSON.parse(line.slice(line.indexOf('{')))
  return { phase, index: work.index, input: describeSplits(work.splits), work }
}

/** Runs the task, and leaves everything but its report in the attempt's folder. */
export function runAssignment(container: Container, { index, work }: Assignment): Promise<Outcome> {
  const { id, folder, stepSpec } = container
  const destination = { ...stepSpec.destination, folder: stepSpec.hasOutputFolder ? folder : undefined }
  const spec = { id, step: stepSpec.step, index, reducers: stepSpec.reducers, destination }
  return work ? map(container, spec, work) : reduce(container, spec)
}

async function map(container: Container, spec: AttemptSpec, work: ManifestLine): Promise<Outcome> {
  const { pool, hooks, skipBad } = container
  const result = await pool.call('runMapTask', { ...work, ...spec, skipsLeft: skipBad }, hooks)
  const { accounts, firstRejections, keyTypes, runs } = result
  const shuffled = await sendToShuffle(container, spec.index, runs)
  const saved = await saveAttachments(container, 'map', spec.index, result)
  return { ...saved, shuffled, accounts, firstRejections, keyTypes }
}

/** Runs are sent one after another, unmerged, since Hadoop sorts whatever it is given. */
async function sendToShuffle(
  { stepSpec, store }: Container,
  map: number,
  runs: readonly Run[],
): Promise<number> {
  const cuts = stepSpec.cuts.map((hex) => Buffer.from(hex, 'hex'))
  const framer = new PairFramer(map, cuts)
  for (const run of runs) {
    for (const chunk of framer.frame(new Cursor(new RunBlocks({ store }, run)))) {
      await new Promise((done, fail) => process.stdout.write(chunk, (error) => (error ? fail : done)(error)))
    }
    store.scratch.remove(run.path)
  }
  return framer.records
}

/** A key's values are walked synchronously, so the shuffle's output becomes a run before the reducer starts. */
async function reduce(container: Container, spec: AttemptSpec): Promise<Outcome> {
  const { pool, hooks, store } = container
  const context = { store, layout: new KeyLayout(), metrics: new Metrics() }
  const run = await paced(writeRun(context, new PairBlocks((into) => readSync(STDIN, into))))
  const runs = [{ ...run, isUncombined: true }]
  const result = await pool.call('runReduceTask', { ...spec, runs, range: {} }, hooks)
  const saved = await saveAttachments(container, 'reduce', spec.index, result)
  return { ...saved, shuffled: run.records, heaviestKeys: result.heaviestKeys }
}

/** Scratch is removed with the container, so the files that the submitter needs are copied out. */
async function saveAttachments(
  { folder, store }: Container,
  phase: PhaseName,
  index: number,
  result: AttemptResult & { rejects?: BlockFile },
): Promise<Omit<Outcome, 'shuffled'>> {
  const attachedBytes: Partial<Record<Attachment, number>> = {}
  for (const kind of ['staged', 'rejects', 'copy'] as const) {
    const file = result[kind]
    const path = inside(folder, attachmentName(kind, phase, index))
    if (file) attachedBytes[kind] = await createOutputFile(path, readBlocks(store, file))
  }
  const { counters, timings, files, headers, staged, findings } = result
  const header = staged?.header && Buffer.from(staged.header).toString('base64')
  return { counters, timings, files, headers, attachedBytes, header, findings }
}
