// A worker that is lost cannot say where it was, so its last heartbeat is turned into a record or a key.

import { message, option } from '../base/message.js'
import { describe, formatBytes, printable } from '../base/text.js'
import { asBuffer } from '../bytes/byte-writer.js'
import { KeyReader } from '../bytes/keys.js'
import type { MapSpec } from '../task/spec.js'
import type { Failure, WorkerFailure } from './failure.js'
import type { CallHooks, WorkerPool } from './pool.js'
import { tryOnce } from './retry.js'

const MEMORY_CAUSE = "The engine's buffers spill to disk, so the job's own code is keeping too much."
const MEMORY_ADVICE = message`Keep less (walk values without collecting them), or raise ${option('memory')}.`

/** What a message needs to know about a task. */
export interface TaskDescription extends Pick<CallHooks, 'answer'> {
  readonly phase: 'map' | 'reduce'
  /** What it reads, in words. */
  readonly input: string
  readonly work?: Pick<MapSpec, 'input' | 'splits' | 'segment'>
  /** Finds the `file:line` of a record, for a task that does not read its splits in the ordinary way. */
  locate?(split: number, ordinal: number): Promise<string>
}

/** The failure of an attempt, with its place in the message if the worker could not put it there. */
export async function explainFailure(
  job: { pool: WorkerPool; settings: { memoryBytes: number } },
  error: WorkerFailure,
  id: string,
  task: TaskDescription,
): Promise<Failure> {
  const { failure } = error
  if (!['crash', 'timeout', 'memory'].includes(failure.kind)) return failure
  const limit = formatBytes(job.settings.memoryBytes)
  const problem =
    failure.kind === 'memory'
      ? message`ran out of memory: ${failure.message}, and ${option('memory')} is ${limit}. ${MEMORY_CAUSE} ${MEMORY_ADVICE}`
      : message`failed: ${failure.message}.`
  const where = await placeOf(job.pool, error, task)
  return { ...failure, message: message`${where}: the ${task.phase} task ${id} ${problem}` }
}

async function placeOf(pool: WorkerPool, { failure, heartbeat }: WorkerFailure, task: TaskDescription) {
  const { work, answer } = task
  const record = heartbeat?.record
  const split = record && work?.splits.at(record.split)
  if (!record || !work || !split)
    return heartbeat?.key
      ? `At the key ${describe(new KeyReader().read(asBuffer(heartbeat.key), 0))}`
      : task.input

  const { ordinal } = record
  const { input, segment } = work
  const start = segment?.number ? segment.start : split.start
  const byOrdinal = `${printable(split.file.name)}, record ${ordinal + 1}${start > 0 ? ` from byte ${start}` : ''}`
  // Finding the line means reading the input again, which may run out of memory again.
  if ((split.file.isStream && !segment) || failure.kind === 'memory') return byOrdinal
  const locate = () =>
    task.locate?.(record.split, ordinal) ??
    pool.call('locateRecord', { input, split, segment, ordinal }, { answer })
  return tryOnce(pool, locate).catch(() => byOrdinal)
}
