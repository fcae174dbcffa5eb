import type { Duplex } from 'node:stream'
import { checkOptions, FUNCTION, type Kinds, PARAMS, TEXT, TEXTS_BY_NAME } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { type Counters, Metrics } from '../base/metrics.js'
import { describe } from '../base/text.js'
import type { DuplexOf } from '../base/typed-streams.js'
import { asStrings } from '../base/units.js'
import type { DefinedChain, DefinedJob } from '../job/define.js'
import type { Params } from '../job/options.js'
import type {
  AnyDefinition,
  Chain,
  Combined,
  Emit,
  Unannotated,
  UnknownInputs,
  WithoutReduce,
  WithReduce,
} from '../task/definition.js'
import { LateEmitsOfStream } from '../task/late-emits.js'
import { stepsOf } from '../task/step.js'
import { budgetOf, SORTING_OPTIONS, type SortingOptions } from './buffers.js'
import { type Consumer, Operator, type Transformer } from './operator.js'
import { ScratchFolder } from './scratch-folder.js'
import { StepTransformer } from './step-transformer.js'

/** Options of `mapReduce`. */
export interface MapReduceOptions extends SortingOptions {
  /** Becomes `task.params`, with every value as a string. */
  params?: Params | undefined
  /** The path that `task.sideFile` returns for each name. */
  sideFiles?: Readonly<Record<string, string>> | undefined
  /** Gives the `emit` for `task.output(name)`. It is called once for each name in a task. */
  output?: ((name: string) => Emit) | undefined
  /** The codec for runs, or `none`. `lz4` by default. */
  spillCodec?: string | undefined
}

const OPTIONS: Kinds<MapReduceOptions> = {
  ...SORTING_OPTIONS,
  params: PARAMS,
  sideFiles: TEXTS_BY_NAME,
  output: FUNCTION,
  spillCodec: TEXT,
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
export function mapReduce<K, V>(
  job: DefinedJob<never, K, V> | DefinedChain<never, K, V>,
  options?: MapReduceOptions,
): MapReduceStream<K, V>
export function mapReduce<
  R = Unannotated,
  K = Unannotated,
  V = Unannotated,
  S = V,
  C = V,
  State = Unannotated,
  Known = UnknownInputs,
  Selects = false,
>(
  definition: WithoutReduce<R, K, V, S, C, State, Known, Selects>,
  options?: MapReduceOptions,
): MapReduceStream<K, Combined<V, C, Selects>>
export function mapReduce<
  R = Unannotated,
  K = Unannotated,
  V = Unannotated,
  S = V,
  C = V,
  K2 = Unannotated,
  V2 = Unannotated,
  State = Unannotated,
  Known = UnknownInputs,
  Selects = false,
>(
  definition: WithReduce<R, K, V, S, C, K2, V2, State, Known, Selects>,
  options?: MapReduceOptions,
): MapReduceStream<K2, V2>
export function mapReduce(
  definition: AnyDefinition | Chain,
  options?: MapReduceOptions,
): MapReduceStream<Unannotated, Unannotated>
export function mapReduce(definition: object, options: MapReduceOptions = {}): Duplex {
  checkOptions('mapReduce', options, OPTIONS)
  const { memory, tmp, signal, params = {}, sideFiles = {}, output = noOutput, spillCodec } = options
  const steps = stepsOf(definition ?? null)
  const budgetBytes = budgetOf(memory) / steps.length
  const scratchFolder = new ScratchFolder(tmp)
  const metrics = new Metrics()

  async function open(push: Consumer, fail: (error: unknown) => void): Promise<Transformer> {
    const codecs = steps.flatMap((step) => step.codecs)
    const services = {
      params: asStrings(params),
      store: await scratchFolder.store(spillCodec, codecs),
      signal: scratchFolder.signal,
      lateEmits: new LateEmitsOfStream(),
      budgetBytes,
      fail,
      metrics,
      sideFiles,
      openOutput: (name: string) => ({ emit: output(name) }),
      blame: (error: unknown) => error, // the caller's errors reach `pipeline` unchanged
    }
    const chained: StepTransformer[] = []
    for (const step of steps.toReversed())
      chained.unshift(new StepTransformer(step, services, chained.at(0)?.transform ?? push))
    return {
      async start() {
        for (const step of chained) await step.start()
      },
      transform: chained[0].transform,
      async flush() {
        for (const step of chained) await step.flush()
        await services.lateEmits.wait()
      },
      async cancel(reason) {
        services.lateEmits.tracker.reset()
        await Promise.all(chained.map((step) => step.cancel(reason)))
      },
    }
  }

  class MapReduceOperator extends Operator {
    get counters(): Counters {
      return Object.fromEntries(metrics.counters)
    }
  }
  return new MapReduceOperator(scratchFolder, open, signal)
}
