// What a thread needs in order to run a job's tasks, whichever runner started it.

import { pathToFileURL } from 'node:url'
import { getHeapStatistics } from 'node:v8'
import type { BlockCodec, ByteStream, Codec } from '../../codecs/codec.js'
import { codecNamed, codecNames } from '../../codecs/registry.js'
import { UsageError } from '../base/errors.js'
import { collectGarbage } from '../base/pacing.js'
import { describe } from '../base/text.js'
import type { InputFile } from '../input/split.js'
import type { Deliver } from '../output/part-writer.js'
import type { Arena } from '../shuffle/arena.js'
import { jobError } from './job-error.js'
import type { TaskSettings } from './spec.js'
import { type Step, stepsOf } from './step.js'
import type { Vitals } from './vitals.js'

/** The memory plan leaves this much to a job's modules and `setup`. More comes out of the collector's buffer. */
const JOB_ALLOWANCE_BYTES = 24 << 20
const MIN_BUFFER_BYTES = 8 << 20

/** A loaded job. */
export interface LoadedJob {
  readonly steps: readonly Step[]
  /** Every step's own codecs. */
  readonly codecs: readonly Codec[]
  readonly spillCodec?: BlockCodec
}

/** One thread's lasting state, and its line to the runner. */
export interface TaskEnvironment extends LoadedJob {
  readonly settings: TaskSettings
  readonly scratchFolder: string
  readonly scratchKey?: Uint8Array
  /** Used by one task after another, because fresh pages are slow to touch and slower to give back. */
  readonly arena: Arena
  readonly vitals: Vitals
  /** Aborted when the job is killed. */
  readonly signal: AbortSignal
  openStream(file: InputFile): ByteStream
  readonly deliverLive: Deliver
  status(text: string): void
}

/** Imports a bundled job and checks it. */
export async function loadJob(bundle: string, settings: TaskSettings): Promise<LoadedJob> {
  const module = await import(pathToFileURL(bundle).href).catch((error) => {
    throw error instanceof UsageError ? error : jobError(error, 'While loading the job')
  })
  const steps = stepsOf(module.default)
  const codecs = [...new Set(steps.flatMap((step) => step.codecs))]
  return { steps, codecs, spillCodec: await spillCodecNamed(settings.spillCodec, codecs) }
}

/** The block functions that `--spill-codec` names. */
export async function spillCodecNamed(name: string, own: readonly Codec[]): Promise<BlockCodec | undefined> {
  if (name === 'none') return undefined
  const codec = codecNamed(name, own)
  if (codec?.blocks) return codec.blocks()
  const able = codecNames(own).filter((known) => codecNamed(known, own)?.blocks)
  throw new UsageError(`--spill-codec cannot be ${describe(name)}. It takes none, ${able.join(', ')}.`)
}

let jobBytes = 0

/** The buffer that a task may take, less whatever the job's code is keeping, such as a lookup table. */
export function bufferBudget({ settings }: TaskEnvironment): number {
  const keptBytes = () => getHeapStatistics().used_heap_size - JOB_ALLOWANCE_BYTES
  if (keptBytes() > jobBytes) {
    collectGarbage('all')
    jobBytes = Math.max(jobBytes, keptBytes())
  }
  return Math.max(Math.min(MIN_BUFFER_BYTES, settings.bufferBytes), settings.bufferBytes - 2 * jobBytes)
}
