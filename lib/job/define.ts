// Type inference for job definitions. At run time these only pass their arguments through.

import { UsageError } from '../base/errors.js'
import {
  type AnyDefinition,
  Chain,
  type Combined,
  type Unannotated,
  type UnknownInputs,
  type WithoutReduce,
  type WithReduce,
} from '../task/definition.js'

declare const types: unique symbol

/** Carries types for the compiler alone. A getter is not spread, so `{ ...job, reduce }` does not claim them. */
declare class Typed<R, K, V> {
  get [types](): (record: R) => [K, V]
}

/** The pairs of a job or chain, or else of a key and a value. */
export type PairOf<JobOrKey, Value> = unknown extends JobOrKey
  ? [key: JobOrKey, value: Value]
  : [JobOrKey] extends [Typed<never, infer K, infer V>]
    ? [key: K, value: V]
    : [JobOrKey] extends [AnyDefinition | Chain]
      ? [key: Unannotated, value: Unannotated]
      : [key: JobOrKey, value: Value]

/** A job that reads records of type `R`, and whose output is `[K, V]` pairs. */
export type DefinedJob<R, K, V> = AnyDefinition & Typed<R, K, V>

/** The same for jobs in a row. */
export type DefinedChain<R, K, V> = Chain & Typed<R, K, V>

/** Defines a job, as a job file's default export. Annotate `emit` in `map`, and the other types follow. */
export function defineJob<
  R = string,
  K = Unannotated,
  V = Unannotated,
  S = V,
  C = V,
  State = Unannotated,
  Known = UnknownInputs,
  Selects = false,
>(definition: WithoutReduce<R, K, V, S, C, State, Known, Selects>): DefinedJob<R, K, Combined<V, C, Selects>>
export function defineJob<
  R = string,
  K = Unannotated,
  V = Unannotated,
  S = V,
  C = V,
  K2 = Unannotated,
  V2 = Unannotated,
  State = Unannotated,
  Known = UnknownInputs,
  Selects = false,
>(definition: WithReduce<R, K, V, S, C, K2, V2, State, Known, Selects>): DefinedJob<R, K2, V2>
export function defineJob(definition: object): object {
  return definition
}

/** A job, or a chain of them, as one link of a chain. */
type Link<R, K, V> = (AnyDefinition | Chain) & Partial<Typed<R, K, V>>
/** A link that reads the pairs of the one before it. */
type After<K, V, K2, V2> = Link<NoInfer<[key: K, value: V]>, K2, V2>

/**
 * Jobs in a row, as a job file's default export. Each one's `[key, value]` pairs are the next one's records.
 * Types are checked for up to four; chains can be nested to keep them for more.
 */
export function chain<R, K, V>(only: Link<R, K, V>): DefinedChain<R, K, V>
export function chain<R, K1, V1, K, V>(
  first: Link<R, K1, V1>,
  second: After<K1, V1, K, V>,
): DefinedChain<R, K, V>
export function chain<R, K1, V1, K2, V2, K, V>(
  first: Link<R, K1, V1>,
  second: After<K1, V1, K2, V2>,
  third: After<K2, V2, K, V>,
): DefinedChain<R, K, V>
export function chain<R, K1, V1, K2, V2, K3, V3, K, V>(
  first: Link<R, K1, V1>,
  second: After<K1, V1, K2, V2>,
  third: After<K2, V2, K3, V3>,
  fourth: After<K3, V3, K, V>,
): DefinedChain<R, K, V>
export function chain<Steps extends readonly (AnyDefinition | Chain)[]>(
  ...steps: Steps & (Steps['length'] extends 2 | 3 | 4 ? never : unknown)
): Chain
export function chain(...steps: readonly (AnyDefinition | Chain)[]): Chain {
  if (steps.length === 0) throw new UsageError('chain() needs at least one job.')
  return new Chain(steps.flatMap((step) => (step instanceof Chain ? step.steps : [step])))
}
