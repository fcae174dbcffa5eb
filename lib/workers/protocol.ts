// The messages between the pool, in the submitting process, and the workers of its supervisor process.
//
//   pool ◄─ IPC ─► supervisor ◄─ port ─► worker      The supervisor relays, and watches time and memory.

import type { SharingAnswer, SharingQuestion } from '../input/segments.js'
import type { InputFile } from '../input/split.js'
import type { MemoryFiles } from '../scratch/memory-files.js'
import type { Draft, TaskSettings } from '../task/spec.js'
import type { Heartbeat } from '../task/worker-state.js'
import type { Failure } from './failure.js'
import type { MemoryPlan } from './memory-plan.js'

/** What every worker of a job is started with. */
export interface WorkerConfig {
  readonly bundle: string
  readonly hasSourceMap: boolean
  /** Whether the bundle is there already, so that a worker need not wait for a call to load it. */
  readonly loadsAtOnce?: boolean
  /** As in `JobSource`. */
  readonly isBounded?: boolean
  readonly scratchFolder: string
  readonly scratchKey?: Uint8Array
  readonly settings: TaskSettings
  /** If so, the memory limit is not enforced, because a debugger keeps objects and takes snapshots. */
  readonly isDebugged?: boolean
  /** The URL of a module whose exports are more methods. */
  readonly extraMethods?: string
}

/** How many workers a job has, and what each is given. */
export interface PoolPlan {
  readonly config: WorkerConfig
  readonly memory: MemoryPlan
  readonly workers: number
}

/** What a worker asks of the submitting process, which alone has the job's standard input and output. */
export type Question =
  | { readonly ask: 'read'; readonly file: InputFile }
  | { readonly ask: 'write'; readonly chunk: Uint8Array; readonly header?: Uint8Array }
  | { readonly ask: 'draft'; readonly draft: Draft }
  | SharingQuestion

/** A chunk of a stream, a piece of a shared input, or nothing. */
export type Answer = Uint8Array | SharingAnswer | undefined

export type ToWorker =
  | {
      readonly type: 'configure'
      readonly config: WorkerConfig
      readonly slots: readonly Uint8Array[]
      readonly workers: number
    }
  | { readonly type: 'call'; readonly id: number; readonly method: string; readonly argument: unknown }
  | { readonly type: 'answer'; readonly id: number; readonly answer: Answer }
  | { readonly type: 'abort' }
  /** Before the first call: the worker waits for a debugger on this port. */
  | { readonly type: 'inspect'; readonly port: number }
  /** Before each call: the runs that are in memory, and whether there is room for more. */
  | { readonly type: 'files'; readonly files: MemoryFiles; readonly mayAdd: boolean }
  /** For an idle worker, which cannot see that it has been asked for memory. */
  | { readonly type: 'collect' }

export type FromWorker =
  /** Before a result, and only as far as the supervisor: the runs that the call has left in memory. */
  | { readonly type: 'files'; readonly files: MemoryFiles }
  | { readonly type: 'result'; readonly result: unknown }
  | { readonly type: 'failure'; readonly failure: Failure }
  | { readonly type: 'question'; readonly id: number; readonly question: Question }
  | { readonly type: 'status'; readonly text: string }
  /** The worker can do no more, and must be replaced. */
  | { readonly type: 'broken'; readonly failure: Failure }

export type ToSupervisor =
  /** Before `start`: lets this many workers load while the job is being submitted. */
  | { readonly type: 'prepare'; readonly memory: MemoryPlan; readonly workers: number }
  /** `readyWorkers` are started now, and the others when they are first called. */
  | { readonly type: 'start'; readonly plan: PoolPlan; readonly readyWorkers: number; readonly cores: number }
  /** Ends the workers. Their replacements follow this plan. */
  | { readonly type: 'shrink'; readonly plan: PoolPlan }
  | { readonly type: 'relay'; readonly worker: number; readonly message: ToWorker }
  | { readonly type: 'terminate'; readonly worker: number }

export type FromSupervisor =
  /** The workers that `shrink` ended are gone, and so is their memory. */
  | { readonly type: 'shrunk' }
  | {
      readonly type: 'relay'
      readonly worker: number
      /** The last call that this thread was given. The pool may have sent another since. */
      readonly callId?: number
      readonly message: FromWorker
      readonly heartbeat: Heartbeat
    }
  | {
      /** When over memory, the supervisor has ended its workers and, if there was only one, will end itself. */
      readonly type: 'heartbeat' | 'over memory'
      readonly residentBytes: number
      /** How much of that is runs, which could be on disk. */
      readonly filesBytes: number
      readonly heartbeats: readonly (Heartbeat | undefined)[]
    }
