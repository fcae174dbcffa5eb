import { checkOptions } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { type Counters, Metrics } from '../base/metrics.js'
import { describe } from '../base/text.js'
import { asStrings } from '../base/units.js'
import type { AnyDefinition, Chain, Emit, JobDefinition, Reduce, Unannotated } from '../task/definition.js'
import { LateEmitsInHost } from '../task/late-emits.js'
import { stepsOf } from '../task/step.js'
import { Vitals } from '../task/vitals.js'
import { budgetOf, type SortingOptions } from './buffers.js'
import { type DuplexOf, Operator, type Stage, type Take } from './operator.js'
import { StepStage } from './step-stage.js'
import { Workspace } from './workspace.js'

/** Options of `mapReduce`. */
export interface MapReduceOptions extends SortingOptions {
  /** Becomes `task.params`, with every value as a string. */
  params?: Readonly<Record<string, string | number | boolean>>
  /** The path that `task.sideFile` returns for each name. */
  sideFiles?: Readonly<Record<string, string>>
  /** The `emit` that `task.output` returns for a name. */
  output?: (name: string) => Emit
  /** The codec for runs, or `none`. `lz4` by default. */
  spillCodec?: string
}

/** Records in, `[key, value]` out. */
export interface MapReduceStream<K, V> extends DuplexOf<[key: K, value: V]> {
  /** Hadoop's counters and the job's own. They are complete once the stream has ended. */
  readonly counters: Counters
}

function noOutput(name: string): never {
  throw new UsageError(
    `The job writes to task.output(${describe(name)}), so mapReduce() needs its output option.`,
  )
}

/** Runs a job, or a chain of them, in this thread, on the records written to it. Pairs come out in key order. */
export function mapReduce<
  R = Unannotated,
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
  options?: MapReduceOptions,
): MapReduceStream<K2, V2>
export function mapReduce<
  R = Unannotated,
  K = Unannotated,
  V = Unannotated,
  S = V,
  C = V,
  State = Unannotated,
>(
  definition: JobDefinition<R, K, V, S, C, State> & { reduce?: undefined },
  options?: MapReduceOptions,
): MapReduceStream<K, C>
export function mapReduce(
  definition: AnyDefinition | Chain,
  options?: MapReduceOptions,
): MapReduceStream<Unannotated, Unannotated>
export function mapReduce(definition: AnyDefinition | Chain, options: MapReduceOptions = {}) {
  const { memory, tmp, signal, params = {}, sideFiles = {}, output = noOutput, spillCodec } = options
  checkOptions('mapReduce', options, [
    'memory',
    'tmp',
    'signal',
    'params',
    'sideFiles',
    'output',
    'spillCodec',
  ])
  const steps = stepsOf(definition ?? null)
  const budgetBytes = budgetOf(memory) / steps.length
  const workspace = new Workspace(tmp)
  const metrics = new Metrics()

  async function open(give: Take): Promise<Stage> {
    const services = {
      ...{
        budgetBytes,
        metrics,
        sideFiles,
        output,
        signal: workspace.signal,
        vitals: new Vitals(),
        status() {},
      },
      params: asStrings(params),
      store: await workspace.store(
        spillCodec,
        steps.flatMap((step) => step.codecs),
      ),
    }
    const late = new LateEmitsInHost()
    const stages: StepStage[] = []
    for (const step of steps.toReversed())
      stages.unshift(new StepStage(step, { ...services, late }, stages.at(0)?.take ?? give))
    return started(stages, late)
  }

  class Counting extends Operator {
    get counters(): Counters {
      return Object.fromEntries(metrics.counters)
    }
  }
  return new Counting(workspace, open, signal)
}

/** Steps in a row as one stage. */
async function started(stages: readonly StepStage[], late: LateEmitsInHost): Promise<Stage> {
  async function abandon() {
    late.work.forget()
    await Promise.allSettled(stages.map((stage) => stage.abandon()))
  }
  try {
    for (const stage of stages) await stage.start()
  } catch (error) {
    await abandon()
    throw error
  }
  return {
    take: stages[0].take,
    async finish() {
      for (const stage of stages) await stage.finish()
      await late.settle()
    },
    abandon,
  }
}
