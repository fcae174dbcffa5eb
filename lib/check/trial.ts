// One step of a job, run on a sample in this thread, with its work shared out in a chosen way.
// Every task gets a newly loaded job, as it might on another worker, so module variables count as state too.

import { Metrics } from '../base/metrics.js'
import { describe } from '../base/text.js'
import type { Key } from '../bytes/keys.js'
import { plainKey } from '../bytes/keys.js'
import { copyOf } from '../bytes/values.js'
import { mapReduce } from '../operators/map-reduce.js'
import { Cursor } from '../shuffle/cursor.js'
import { KeyLayout } from '../shuffle/key-layout.js'
import { RecordWriter } from '../shuffle/record.js'
import { type Origin, TaskContext } from '../task/context.js'
import type { AnyDefinition, Task } from '../task/definition.js'
import { Emitter } from '../task/emitter.js'
import { jobError } from '../task/job-error.js'
import { lateEmitsOfThread } from '../task/late-emits.js'
import { mapperOf } from '../task/mappers.js'
import { Reducer } from '../task/reducer.js'
import type { Step } from '../task/step.js'
import { Vitals } from '../task/vitals.js'

/** What one call to `emit` gave. */
export type Pair = [key: Key, value: unknown]
/** A key and all its values, in order. */
export type Group = [key: Key, values: unknown[]]

/** One record, and what job code may ask about it. */
export interface Sample {
  /** The number of the step's input that it belongs to. */
  readonly input: number
  /** A private copy, because a mapper may change it. */
  record(): unknown
  readonly origin?: Origin
  /** Its place and text, for people. */
  describe(): Promise<string>
}

/** How many tasks share the work of each phase. */
export interface Sharing {
  readonly splits: number
  readonly reducers: number
}

/** One task for each phase: the run that others are compared with. */
export const UNSHARED: Sharing = { splits: 1, reducers: 1 }

/** `count` neighbouring parts of about one size, none of them empty. */
function partsOf<T>(items: readonly T[], count: number): T[][] {
  const cut = (part: number) => Math.ceil((part * items.length) / count)
  return Array.from({ length: count }, (_, part) => items.slice(cut(part), cut(part + 1))).filter(
    (part) => part.length > 0,
  )
}

/** Runs one step, any number of times. */
export class Trials {
  constructor(
    private readonly load: () => Promise<Step>,
    private readonly settings: Pick<Task, 'params'> & { sideFiles: Record<string, string> },
  ) {}

  /** The step's pairs, and those of its named outputs with each name in front of its key. */
  async outputOf(samples: readonly Sample[], sharing: Sharing): Promise<{ pairs: Pair[]; named: Pair[] }> {
    const named: Pair[] = []
    const mapped = await this.map(samples, sharing.splits, named)
    const step = await this.load()
    if (step.reducers === 0) return { pairs: mapped, named }
    const pairs: Pair[] = []
    for (const range of partsOf(await shuffle(mapped, step), sharing.reducers))
      await this.runTask('reduce', pairs, named, (fresh, task, emitter) =>
        reduceAll(range, fresh, task, emitter),
      )
    return { pairs, named }
  }

  /** Each key's values as the mapper emitted them. */
  async groupsOf(samples: readonly Sample[]): Promise<Group[]> {
    return shuffle(await this.map(samples, 1, []), {})
  }

  private async map(samples: readonly Sample[], splits: number, named: Pair[]): Promise<Pair[]> {
    const pairs: Pair[] = []
    for (const input of new Set(samples.map((sample) => sample.input))) {
      const own = samples.filter((sample) => sample.input === input)
      for (const split of partsOf(own, splits)) {
        await this.runTask('map', pairs, named, async (step, task, emitter) => {
          const mapper = mapperOf(step.inputs[input], emitter, task, new Vitals())
          for (const sample of split) {
            task.origin = sample.origin
            try {
              await lateEmitsOfThread.work.during(() => mapper.map({ records: [sample.record()] }))
            } catch (error) {
              throw jobError(error, await sample.describe())
            }
          }
          await mapper.end()
        })
      }
    }
    return pairs
  }

  private async runTask(
    phase: Task['phase'],
    pairs: Pair[],
    named: Pair[],
    work: (step: Step, task: TaskContext, emitter: Emitter) => Promise<void>,
  ): Promise<void> {
    const step = await this.load()
    const snapshot = (key: unknown, value: unknown) =>
      [plainKey(key), value].map(step.reducers === 0 ? copyIfPlain : copyOf) as Pair
    const emitter = new Emitter(
      { emit: (...pair) => void pairs.push(snapshot(...pair)) },
      lateEmitsOfThread,
      step.cleanup !== undefined,
    )
    const namedEmitter = new Emitter(
      { emit: (...pair) => void named.push(copyOf(pair) as Pair) },
      lateEmitsOfThread,
    )
    const task = new TaskContext({
      ...{ ...this.settings, id: `attempt_check_${phase[0]}_000000_0`, phase, index: 0, status() {} },
      ...{ signal: new AbortController().signal, metrics: new Metrics(), vitals: new Vitals() },
      output: (name) => (key, value) => namedEmitter.emit([name, plainKey(key)], value),
    })
    task.state = await step.setup?.(task as Task)
    await work(step, task, emitter)
    await step.cleanup?.(task, emitter.emit)
    emitter.close()
    namedEmitter.close()
    lateEmitsOfThread.watch([emitter, namedEmitter])
    if (namedEmitter.pairs === 0) emitter.assertNothingReturned()
  }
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

/** Through the engine's own reducer, so that `values` refuses all that it would in a run. */
async function reduceAll(groups: readonly Group[], { reduce }: Step, task: Task, emitter: Emitter) {
  const records = new RecordWriter()
  for (const [key, values] of groups) for (const value of values) records.add(key, value)
  const blocks = [records.asBlock()]
  const cursor = new Cursor({ next: () => blocks.pop() })
  const reducer = new Reducer({ layout: new KeyLayout() }, cursor, {
    reduce,
    emitter,
    task,
    vitals: new Vitals(),
  })
  try {
    while (await reducer.slice());
  } catch (error) {
    throw jobError(error, `At the key ${describe(reducer.key)}`)
  }
}

/** A private copy, unless it is an instance of a class, as a format of the job's own may give or take. */
export function copyIfPlain(value: unknown): unknown {
  try {
    return copyOf(value)
  } catch {
    return value
  }
}
