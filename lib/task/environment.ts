// What a thread needs in order to run a job's tasks, whichever runner started it.

import { pathToFileURL } from 'node:url'
import type { BlockCodec, ByteStream, Codec } from '../../codecs/codec.js'
import { codecNamed, codecNames } from '../../codecs/registry.js'
import { UsageError } from '../base/errors.js'
import { message, option } from '../base/message.js'
import { describe } from '../base/text.js'
import type { SharingAnswer, SharingQuestion } from '../input/segments.js'
import type { InputFile } from '../input/split.js'
import type { Deliver } from '../output/part-writer.js'
import type { MemoryFiles } from '../scratch/memory-files.js'
import type { ReadLog } from '../watch/read-log.js'
import type { TaskBuffer } from './buffer.js'
import { inferFields } from './inferred-fields.js'
import { jobError } from './job-error.js'
import type { Draft, TaskSettings } from './spec.js'
import type { InputFields } from './status.js'
import { type Step, stepsOf } from './step.js'
import type { WorkerState } from './worker-state.js'
import { writingStepFor } from './writing-step.js'

interface LoadedJob {
  readonly steps: readonly Step[]
  readonly inputFields: readonly InputFields[]
  /** Every step's own codecs. */
  readonly codecs: readonly Codec[]
  readonly spillCodec?: BlockCodec
  /** Under `--state`: what the job's code has read in this thread. */
  readonly readLog?: ReadLog
}

/** The state that a thread keeps between tasks, and its calls to the runner. */
export interface TaskEnvironment extends LoadedJob {
  readonly settings: TaskSettings
  readonly scratchFolder: string
  readonly scratchKey?: Uint8Array
  /** Whether the job's code is known to leave nothing running. */
  readonly isBounded?: boolean
  readonly buffer: TaskBuffer
  /** The files in memory that the current call was given, those that it has made, and whether it may make any. */
  readonly memoryFiles: { readonly given: MemoryFiles; readonly made: MemoryFiles; mayAdd: boolean }
  readonly workerState: WorkerState
  /** Aborted when the job is killed. */
  readonly signal: AbortSignal
  openStream(file: InputFile): ByteStream
  /** For the reader of a shared input, and for the tasks that map its segments. */
  readonly slots: readonly Uint8Array[]
  askRunner(question: SharingQuestion): Promise<SharingAnswer | undefined>
  readonly deliverLive: Deliver
  deliverDraft(draft: Draft): Promise<unknown>
  status(text: string): void
}

/** Imports a bundled job and checks it. */
export async function loadJob(bundle: string, settings: TaskSettings): Promise<LoadedJob> {
  const readLog = settings.watchesReads
    ? await (await import('../watch/watch.js')).watchJobCode(bundle, Object.values(settings.sideFiles))
    : undefined
  const module = await import(pathToFileURL(bundle).href).catch((error) => {
    throw error instanceof UsageError ? error : jobError(error, 'While loading the job')
  })
  const [first, ...later] = stepsOf(module.default)
  const { step, inputFields } = await inferFields(first)
  const writing = writingStepFor(later.at(-1) ?? step, settings.target)
  const steps = [step, ...later, ...(writing ? [writing] : [])]
  const codecs = [...new Set(steps.flatMap((step) => step.codecs))]
  return {
    steps,
    inputFields,
    codecs,
    readLog,
    spillCodec: await spillCodecNamed(settings.spillCodec, codecs),
  }
}

/** The block functions that `--spill-codec` names. */
export async function spillCodecNamed(name: string, own: readonly Codec[]): Promise<BlockCodec | undefined> {
  if (name === 'none') return undefined
  const codec = codecNamed(name, own)
  if (codec?.blocks) return codec.blocks()
  const usable = codecNames(own).filter((known) => codecNamed(known, own)?.blocks)
  throw new UsageError(
    message`${option('spillCodec')} cannot be ${describe(name)}. It takes none, ${usable.join(', ')}.`,
  )
}
