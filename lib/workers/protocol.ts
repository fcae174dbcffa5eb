// The messages between the pool, in the submitting process, and the workers of its supervisor process.
//
//   pool ◄─ IPC ─► supervisor ◄─ port ─► worker      The supervisor relays, and watches time and memory.

import type { InputFile } from '../input/split.js'
import type { TaskSettings } from '../task/spec.js'
import type { Pulse } from '../task/vitals.js'
import type { Failure } from './failure.js'
import type { MemoryPlan } from './memory-plan.js'

/** What every worker of a job is started with. */
export interface WorkerConfig {
  readonly bundle: string
  readonly scratchFolder: string
  readonly scratchKey?: Uint8Array
  readonly settings: TaskSettings
}

/** What a worker asks of the submitting process, which alone has the job's standard input and output. */
export type Question =
  | { readonly ask: 'read'; readonly file: InputFile }
  | { readonly ask: 'write'; readonly chunk: Uint8Array; readonly header?: Uint8Array }

export type ToWorker =
  | { readonly type: 'configure'; readonly config: WorkerConfig }
  | { readonly type: 'call'; readonly method: string; readonly argument: unknown }
  | { readonly type: 'answer'; readonly id: number; readonly chunk?: Uint8Array }
  | { readonly type: 'abort' }

export type FromWorker =
  | { readonly type: 'result'; readonly result: unknown }
  | { readonly type: 'failure'; readonly failure: Failure }
  | { readonly type: 'question'; readonly id: number; readonly question: Question }
  | { readonly type: 'status'; readonly text: string }
  /** The worker can do no more, and must be replaced. */
  | { readonly type: 'broken'; readonly failure: Failure }

export type ToSupervisor =
  /** Before `start`: lets a first worker load while the job is being submitted. */
  | { readonly type: 'prepare'; readonly memory: MemoryPlan }
  | {
      readonly type: 'start'
      readonly config: WorkerConfig
      readonly memory: MemoryPlan
      readonly workers: number
      readonly cores: number
    }
  | { readonly type: 'relay'; readonly worker: number; readonly message: ToWorker }
  | { readonly type: 'dismiss'; readonly worker: number }

export type FromSupervisor =
  | { readonly type: 'relay'; readonly worker: number; readonly message: FromWorker; readonly pulse: Pulse }
  | {
      readonly type: 'pulse'
      readonly residentBytes: number
      readonly pulses: readonly (Pulse | undefined)[]
    }
  | {
      readonly type: 'over memory'
      readonly residentBytes: number
      readonly pulses: readonly (Pulse | undefined)[]
    }
