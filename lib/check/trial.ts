// One step of a job, run on a sample in this thread, with a chosen number of tasks.
// Every task gets a newly loaded job, as it might on another worker, so module variables count as state too.

import { Metrics } from '../base/metrics.js'
import { type Key, plainKey } from '../bytes/keys.js'
import { copyOf } from '../bytes/values.js'
import type { Blocks } from '../kernel/block.js'
import { mapReduce } from '../operators/map-reduce.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import { RecordWriter } from '../shuffle/record.js'
import type { Origin } from '../task/context.js'
import type { AnyDefinition, Emit, Task } from '../task/definition.js'
import type { EmitterSink } from '../task/emitter.js'
import { jobError } from '../task/job-error.js'
import { lateEmitsOfThread } from '../task/late-emits.js'
import { type InProcessHost, inProcessTask, type TaskLifecycle } from '../task/lifecycle.js'
import { mapperOf } from '../task/mappers.js'
import type { Step } from '../task/step.js'

export type Pair = [key: Key, value: unknown]
export type Group = [key: Key, values: unknown[]]

/** One record, and what job code may ask about it. */
export interface SampledRecord {
  /** The number of the step's input that it belongs to. */
  readonly input: number
  /** A private copy, because a mapper may change it. */
  record(): unknown
  readonly origin?: Origin
  /** Its place and text, for people. */
  describe(): Promise<string>
}

/** How many tasks each phase has. */
export interface TaskCounts {
  readonly splits: number
  readonly reducers: number
}

/** One task for each phase: the run that others are compared with. */
export const BASELINE: TaskCounts = { splits: 1, reducers: 1 }

/** At most `count` slices of about equal size, none of them empty. */
function slicesOf<T>(items: readonly T[], count: number): T[][] {
  const cut = (part: number) => Math.ceil((part * items.length) / count)
  const slices = Array.from({ length: count }, (_, part) => items.slice(cut(part), cut(part + 1)))
  return slices.filter((slice) => slice.length > 0)
}

/** Runs one step, any number of times. */
export class Trials {
  constructor(
    private readonly load: () => Promise<Step>,
    private readonly settings: Pick<InProcessHost, 'params' | 'sideFiles'>,
  ) {}

  /** The step's pairs, and those of its named outputs with each name in front of its key. */
  async outputOf(samples: readonly SampledRecord[], counts: TaskCounts) {
    const named: Pair[] = []
    const mapped = await this.map(samples, counts.splits, named)
    const step = await this.load()
    if (step.reducers === 0) return { pairs: mapped, named }
    const pairs: Pair[] = []
    for (const range of slicesOf(await shuffle(mapped, step), counts.reducers)) {
      const task = await this.newTask('reduce', named)
      await task.execute(() => task.reduce({ layout: new KeyLayout() }, blocksOf(range), sinkTo(pairs)))
    }
    return { pairs, named }
  }

  /** Each key's values as the mapper emitted them. */
  async groupsOf(samples: readonly SampledRecord[]): Promise<Group[]> {
    return shuffle(await this.map(samples, 1, []), {})
  }

  private async map(samples: readonly SampledRecord[], splits: number, named: Pair[]): Promise<Pair[]> {
    const pairs: Pair[] = []
    for (const input of new Set(samples.map((sample) => sample.input))) {
      const own = samples.filter((sample) => sample.input === input)
      for (const split of slicesOf(own, splits)) {
        const task = await this.newTask('map', named)
        await task.execute(() => mapSplit(task, split, pairs))
      }
    }
    return pairs
  }

  private async newTask(phase: Task['phase'], named: Pair[]): Promise<TaskLifecycle> {
    const { emit } = sinkTo(named)
    return inProcessTask('check', await this.load(), phase, {
      ...this.settings,
      metrics: new Metrics(),
      lateEmits: lateEmitsOfThread,
      openOutput: (name) => ({ emit: (key, value) => emit([name, plainKey(key)], value) }),
      windowOptions: () => ({ budgetBytes: Infinity }),
      blame: jobError,
    })
  }
}

function sinkTo(pairs: Pair[], copy: (value: unknown) => unknown = copyOf): EmitterSink {
  return { emit: (key, value) => pairs.push([plainKey(key), value].map(copy) as Pair) }
}

async function mapSplit(lifecycle: TaskLifecycle, samples: readonly SampledRecord[], pairs: Pair[]) {
  const { step, task } = lifecycle
  const emitter = lifecycle.emitterTo(sinkTo(pairs, step.reducers === 0 ? copyIfPlain : copyOf))
  const input = step.inputs[samples[0].input]
  const window = input.map && lifecycle.openWindow<SampledRecord>()
  const mapper = lifecycle.startMapper(emitter, (context) =>
    mapperOf(window?.joining(input) ?? input, context),
  )
  const feeding = window?.feed(async () => {
    for (const ticket of samples) {
      await window.room()
      const run = (emit: Emit, own: Task) => input.map?.(ticket.record(), emit, own)
      window.start({ ticket, bytes: 0, origin: ticket.origin, run })
    }
  })
  for (const sample of samples) {
    task.origin = sample.origin
    try {
      await mapper.map({ records: [sample.record()] })
    } catch (error) {
      throw jobError(error, await sample.describe())
    }
  }
  await feeding
  await lifecycle.endMappers()
  await lifecycle.cleanUp(emitter)
}

function shuffle(pairs: readonly Pair[], { combiner, valueOrder }: Partial<Step>): Promise<Group[]> {
  const grouping = mapReduce({
    map: ([key, value], emit) => emit(key, value),
    combine: combiner,
    sortValues: valueOrder,
    reduce: (key, values, emit) => emit(key, [...values]),
  } as AnyDefinition)
  for (const pair of pairs) grouping.write(pair)
  return grouping.end().toArray()
}

function blocksOf(groups: readonly Group[]): Blocks {
  const records = new RecordWriter()
  for (const [key, values] of groups) for (const value of values) records.add(key, value)
  const blocks = [records.asBlock()]
  return { next: () => blocks.pop() }
}

/** A private copy, unless it is an instance of a class, which a job's own format may read or write. */
export function copyIfPlain(value: unknown): unknown {
  try {
    return copyOf(value)
  } catch {
    return value
  }
}
