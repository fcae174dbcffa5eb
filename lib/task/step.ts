// A definition, checked and with its defaults filled in. A job is one step, or a chain of them.

import { types } from 'node:util'
import type { Codec } from '../../codecs/codec.js'
import { CODECS, checkKeyOf, type Kind } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { MAX_REDUCERS } from '../base/limits.js'
import { describe } from '../base/text.js'
import { lines } from '../formats/lines.js'
import { records } from '../formats/records.js'
import type { InputFormat } from '../input/format.js'
import type { InputFile } from '../input/split.js'
import type { OutputFormat } from '../output/format.js'
import { toTsv } from '../output/formats/text.js'
import { type Combine, type Combiner, combinerOf } from '../shuffle/combiner.js'
import { byItself, KeyLayout } from '../shuffle/key-layout.js'
import type { BulkMap, BulkReduce } from './bulk.js'
import { type AnyDefinition, Chain, type Mapping } from './definition.js'
import type { TaskEnvironment } from './environment.js'

/** One of a step's inputs. It has a name only if the step has `inputs`. */
export interface StepInput extends Pick<Mapping, 'map' | 'mapper'> {
  readonly name?: string
  readonly format: InputFormat
  /** Called before each map task takes its buffer. */
  readonly prepare?: (environment: TaskEnvironment) => Promise<void>
  /** In place of `map` or `mapper`. */
  readonly bulkMap?: BulkMap
  /** Whether a file can add nothing to the output, and so is left out of the plan. */
  readonly skipsFile?: (file: InputFile) => boolean
}

/** One round of map, shuffle and reduce. */
export interface Step
  extends Pick<AnyDefinition, 'reduce' | 'partition' | 'reducers' | 'concurrency' | 'setup' | 'cleanup'> {
  readonly inputs: readonly StepInput[]
  /** In place of `reduce`. */
  readonly bulkReduce?: BulkReduce
  readonly combiner?: Combiner
  readonly valueOrder?: (value: unknown) => unknown
  readonly output: OutputFormat
  readonly codecs: readonly Codec[]
  /** Whether the engine added it, to write the output of the step before. */
  readonly isWriting?: boolean
  /** Whether its `bulkReduce` writes the files of partitions, in place of the task's own. */
  readonly hasPartitions?: boolean
}

/** What a built-in job, such as `riffle sort` or a query, exports in order to use `bulkMap` and `bulkReduce`. */
export class BuiltStep {
  constructor(readonly step: Step) {}
}

const MAX_CONCURRENCY = 10_000

const isFunction = (value: unknown) => typeof value === 'function'
const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null
const hasMethods =
  (...names: string[]) =>
  (value: unknown) =>
    isObject(value) && names.every((name) => isFunction(value[name]))

// A generator's body would never run, and the job would succeed with no output.
const CALLBACK: Kind = [
  (value) => isFunction(value) && !types.isGeneratorFunction(value),
  'a function, not a generator',
]

const MAPPING_RULES: Record<string, Kind> = {
  input: [hasMethods('read'), 'an InputFormat, such as lines() with its brackets'],
  map: CALLBACK,
  mapper: CALLBACK,
}

const JOB_RULES: Record<string, Kind> = {
  ...MAPPING_RULES,
  inputs: [(value) => isObject(value) && Object.keys(value).length > 0, 'an object of named inputs'],
  combine: [
    (value) => isFunction(value) || hasMethods('start', 'merge', 'finish')(value),
    'a function, or an object with start, merge and finish',
  ],
  sortValues: [(value) => typeof value === 'boolean' || isFunction(value), 'true or a function'],
  reduce: CALLBACK,
  partition: CALLBACK,
  reducers: [
    (value) => Number.isInteger(value) && (value as number) >= 0 && (value as number) <= MAX_REDUCERS,
    `a whole number from 0 to ${MAX_REDUCERS}`,
  ],
  concurrency: [
    (value) => Number.isInteger(value) && (value as number) >= 1 && (value as number) <= MAX_CONCURRENCY,
    `a whole number from 1 to ${MAX_CONCURRENCY}`,
  ],
  output: [hasMethods('open'), 'an OutputFormat, such as toTsv() with its brackets'],
  codecs: CODECS,
  setup: CALLBACK,
  cleanup: CALLBACK,
}

function checkFields(fields: unknown, rules: Record<string, Kind>, owner: string): void {
  if (!isObject(fields))
    throw new UsageError(`${owner} must be an object with a map function, not ${describe(fields)}.`)
  for (const [name, value] of Object.entries(fields)) {
    if (!Object.hasOwn(rules, name)) {
      throw new UsageError(
        `${owner} has no field ${describe(name)}. Its fields are ${Object.keys(rules).join(', ')}.`,
      )
    }
    const [isValid, expected] = rules[name]
    if (value !== undefined && !isValid(value))
      throw new UsageError(`${owner}'s ${name} must be ${expected}.`)
  }
}

function inputOf({ input, map, mapper }: Mapping, owner: string, fallback: InputFormat): StepInput {
  if (!map === !mapper) throw new UsageError(`${owner} needs either map or mapper${map ? ', not both' : ''}.`)
  return { format: input ?? fallback, map, mapper }
}

function inputsOf(definition: AnyDefinition, owner: string, isLaterStep: boolean): StepInput[] {
  const { inputs, input, map, mapper } = definition
  if (isLaterStep && (inputs || (input && input.name !== 'records'))) {
    throw new UsageError(`${owner} reads the pairs of the step before it, so it takes no input or inputs.`)
  }
  if (!inputs) return [inputOf(definition, owner, isLaterStep ? records() : lines())]
  if (input || map || mapper)
    throw new UsageError(`${owner} has inputs, so input, map and mapper belong inside each.`)
  return Object.entries(inputs).map(([name, mapping]) => {
    const inputOwner = `The input ${describe(name)}`
    checkFields(mapping, MAPPING_RULES, inputOwner)
    return { name, ...inputOf(mapping, inputOwner, lines()) }
  })
}

/** Checks one definition. `owner` is what messages call it. */
export function stepOf(definition: AnyDefinition, owner = 'The job', isLaterStep = false): Step {
  checkFields(definition, JOB_RULES, owner)
  const { combine, sortValues, reduce, partition, reducers, concurrency, setup, cleanup } = definition
  if (typeof sortValues === 'function') checkKeyOf(`${owner}'s sortValues`, sortValues)
  if (combine && sortValues) {
    throw new UsageError(
      `${owner} has combine, which leaves each key one value, so it cannot have sortValues.`,
    )
  }
  const step = {
    inputs: inputsOf(definition, owner, isLaterStep),
    combiner: combine && combinerOf(combine as Combine),
    valueOrder: sortValues === true ? byItself : sortValues || undefined,
    output: definition.output ?? toTsv(),
    codecs: definition.codecs ?? [],
    reduce,
    partition,
    reducers,
    concurrency,
    setup,
    cleanup,
  }
  if (concurrency && concurrency > 1 && !reduce && !step.inputs.some(({ map }) => map))
    throw new UsageError(
      `${owner} has concurrency, which is for map and reduce. A mapper takes one record at a time.`,
    )
  if (reducers === 0) assertCanSkipShuffle(step, owner)
  return step
}

/** Throws if a step has anything that needs reducers. */
export function assertCanSkipShuffle({ combiner, reduce, valueOrder, partition }: Step, owner: string): void {
  const fields = { combine: combiner, reduce, sortValues: valueOrder, partition }
  const [needsShuffle] = Object.entries(fields).find(([, value]) => value) ?? []
  if (needsShuffle)
    throw new UsageError(`${owner} has ${needsShuffle}, which would never run with 0 reducers.`)
}

/** The steps of whatever a job file exports. */
export function stepsOf(exported: unknown): Step[] {
  if (exported === undefined) {
    throw new UsageError('The job file has no default export. End it with: export default defineJob({ … })')
  }
  if (exported instanceof BuiltStep) return [exported.step]
  if (!(exported instanceof Chain)) return [stepOf(exported as AnyDefinition)]
  return exported.steps.map((link, index) =>
    link instanceof BuiltStep ? link.step : stepOf(link, `Step ${index + 1}`, index > 0),
  )
}

export function layoutOf({ partition, valueOrder }: Step, reducers: number | undefined): KeyLayout {
  return new KeyLayout({ partition, valueOrder, reducers })
}
