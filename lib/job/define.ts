// The typed front of a job definition. At run time these only pass their arguments through.

import { UsageError } from '../errors.js'
import {
  type AnyDefinition,
  Chain,
  type JobDefinition,
  type Reduce,
  type Unannotated,
} from '../task/definition.js'

declare const types: unique symbol

/** A job that reads records of type `R`, and whose output is `[K, V]` pairs. */
export type DefinedJob<R, K, V> = AnyDefinition & { readonly [types]?: (record: R) => [K, V] }

/** Defines a job, as a job file's default export. Annotate `emit` in `map`, and the other types follow. */
export function defineJob<
  R = string,
  K = Unannotated,
  V = Unannotated,
  S = V,
  C = V,
  K2 = Unannotated,
  V2 = Unannotated,
  State = Unannotated,
>(
  definition: JobDefinition<R, K, V, S, C, State> & {
    reduce: Reduce<NoInfer<K>, NoInfer<C>, K2, V2, NoInfer<State>>
  },
): DefinedJob<R, K2, V2>
export function defineJob<R = string, K = Unannotated, V = Unannotated, S = V, C = V, State = Unannotated>(
  definition: JobDefinition<R, K, V, S, C, State> & { reduce?: undefined },
): DefinedJob<R, K, C>
export function defineJob(definition: AnyDefinition): AnyDefinition {
  return definition
}

/** Jobs in a row, as a job file's default export. Each one's `[key, value]` pairs are the next one's records. */
export function chain(...steps: readonly (AnyDefinition | Chain)[]): Chain {
  if (steps.length === 0) throw new UsageError('chain() needs at least one job.')
  return new Chain(steps.flatMap((step) => (step instanceof Chain ? step.steps : [step])))
}
