// What a job's author writes, and what the engine hands to their functions.
// biome-ignore-all lint/suspicious/noExplicitAny: a job with no annotations must still compile

import type { Transform } from 'node:stream'
import type { Codec } from '../../codecs/codec.js'
import type { Descending, Key } from '../bytes/keys.js'
import type { InputFormat } from '../input/format.js'
import type { OutputFormat } from '../output/format.js'
import type { Aggregator, Selecting } from '../shuffle/combiner.js'

/** The type of whatever a job has not annotated. */
export type Unannotated = any

/** A key of type `K`, in which any part may be wrapped in `desc`. */
export type Ordered<K> =
  K | Descending<K> | (K extends readonly unknown[] ? { readonly [I in keyof K]: Ordered<K[I]> } : never)

/** Takes a snapshot of one pair. Annotate it, as `Emit<string, number>`, and the rest of a job's types follow. */
export type Emit<K = any, V = any> = (
  key: Ordered<K>,
  ...value: undefined extends V ? [value?: V] : [value: V]
) => void

/** What job code can know about, and ask of, the task that is running it. */
export interface Task<State = any> {
  /** The attempt's id, such as `attempt_local1234_0001_m_000002_0`. */
  readonly id: string
  readonly phase: 'map' | 'reduce'
  /** The task's number within its phase, which is also the number of its part file. */
  readonly index: number
  /** The file that the current record came from. Only while mapping. */
  readonly file: string | undefined
  /** Where the current record begins, in decompressed bytes, if that is known. */
  readonly offset: number | undefined
  /** The current record as it stands in its file, if that is text. */
  readonly text: string | undefined
  /** From `--param K=V`. */
  readonly params: Readonly<Record<string, string>>
  /** What `setup` returned. */
  readonly state: State
  /** Aborted when the attempt fails or the job is killed. */
  readonly signal: AbortSignal
  /** Adds to a counter. Only a task's successful attempt counts. */
  count(name: string, by?: number): void
  /** Says what the task is doing, and that it is alive. */
  status(text: string): void
  /** An `emit` that writes to the files `NAME-m-00000`…, which commit with the job. */
  output(name: string, format?: OutputFormat): Emit
  /** The path of a file or unpacked archive that was given with `--files` or `--archives`. */
  sideFile(name: string): string
}

/** How records of type `R` are read, and turned into pairs. Give `map` or `mapper`. */
export interface Mapping<R = any, K = any, V = any, State = any> {
  /** `lines()` by default. */
  input?: InputFormat<R>
  /** Called for each record. A promise that it returns is awaited. */
  map?: (record: R, emit: Emit<K, V>, task: Task<State>) => unknown
  /** Returns an object-mode Transform: records in, `[key, value]` out. */
  mapper?: (task: Task<State>) => Transform
}

/** The record of an input, from what is known of it: its format, or else its `map`'s annotation, or else nothing. */
type RecordOf<Known, Default> =
  Known extends InputFormat<infer R> ? R : unknown extends Known ? Default : Known

/** Inputs whose records may be anything. */
export type UnknownInputs = Record<string, InputFormat<any>>

/** Several inputs, each with a record type of its own. The compiler finds `K` and `V` only in the second half. */
type Inputs<Known, Default, K, V, State> = {
  [Name in keyof Known]: {
    input?: Known[Name] & Pick<InputFormat<unknown>, 'read'>
    map?: (record: RecordOf<Known[Name], Default>, emit: Emit<K, V>, task: Task<State>) => unknown
    mapper?: Mapping<never, K, V, State>['mapper']
  }
} & Record<
  string,
  { input?: unknown; mapper?: unknown; map?: (record: never, emit: Emit<K, V>, task: never) => unknown }
>

/** The fields of a job that do not depend on what its `reduce` emits. */
interface CommonFields<R, K, V, S, C, State, Known, Selects = unknown> extends Mapping<R, K, V, State> {
  /** Several inputs into one shuffle, bound by `--input NAME=GLOB`. A key's values arrive in this order. */
  inputs?: Inputs<Known, NoInfer<R>, K, V, State>
  /** Folds each key's values into one, in input order. It must be associative. */
  combine?:
    | ((a: NoInfer<V>, b: NoInfer<V>) => NoInfer<V>)
    | (Aggregator<NoInfer<V>, S, C> & Selecting<Selects>)
  /** The order in which a key's values arrive: their own, or that of a key made from each. */
  sortValues?: boolean | ((value: NoInfer<V>) => Key)
  /** Picks a key's part file, in place of key ranges. */
  partition?: (key: NoInfer<K>, reducers: number) => number
  /** The number of part files. 0 is map-only: no sort, and output in input order. */
  reducers?: number | undefined
  /** How many calls of an async `map` or `reduce` a task makes at once. The result is that of making them in order. */
  concurrency?: number | undefined
  /** `toTsv()` by default. */
  output?: OutputFormat | undefined
  /** The job's own codecs, for input, output and spills. */
  codecs?: readonly Codec[]
  /** Runs before each attempt of either phase. What it returns is `task.state`. */
  setup?: (task: Task<undefined>) => State | Promise<State>
}

/** All of a job but its `reduce`. A key's values of type `V` are combined, through states `S`, into a `C`. */
export interface JobDefinition<
  R = any,
  K = any,
  V = any,
  S = any,
  C = any,
  State = any,
  Known = UnknownInputs,
> extends CommonFields<R, K, V, S, C, State, Known> {
  /** Runs after each attempt, failed ones too. It may emit last pairs, as `map` or `reduce` would. */
  cleanup?: (task: Task<State>, emit: Emit) => unknown
}

/** What a key's values are combined into. A call such as `topK(3)` is typed before `map` is, so its `C` says too little. */
export type Combined<V, C, Selects> = [Selects] extends [true] ? V[] : C

interface InferredCleanup<K, V, State> {
  /** Runs after each attempt, failed ones too. It may emit last pairs, as `map` or `reduce` would. */
  // The compiler joins the halves. Whole, a `cleanup` written before `map` would settle `K` and `V` as unannotated.
  cleanup?: ((task: Task<State>, emit: never) => unknown) &
    NoInfer<(task: never, emit: Emit<K, V>) => unknown>
}

/** A definition whose types are to be inferred, and whose `reduce` emits `[K2, V2]` pairs. */
export interface WithReduce<R, K, V, S, C, K2, V2, State, Known, Selects>
  extends CommonFields<R, K, V, S, C, State, Known, Selects>,
    InferredCleanup<K | K2, V | V2, State> {
  reduce?: Reduce<NoInfer<K>, NoInfer<Combined<V, C, Selects>>, K2, V2, NoInfer<State>>
}

/** The same with no `reduce`, so that its pairs are `[K, C]`. */
export interface WithoutReduce<R, K, V, S, C, State, Known, Selects>
  extends CommonFields<R, K, V, S, C, State, Known, Selects>,
    InferredCleanup<K, V | Combined<V, C, Selects>, State> {
  reduce?: undefined
}

/** Called once for each key, in key order. `values` can be walked once. A promise that it returns is awaited. */
export type Reduce<K = any, V = any, K2 = any, V2 = any, State = any> = (
  key: K,
  values: Iterable<V>,
  emit: Emit<K2, V2>,
  task: Task<State>,
) => unknown

/** A job with its type parameters erased. */
export type AnyDefinition = JobDefinition & { reduce?: Reduce }

/** Jobs in a row, each reading the pairs of the one before. Made by `chain`. */
export class Chain {
  constructor(readonly steps: readonly AnyDefinition[]) {}
}
