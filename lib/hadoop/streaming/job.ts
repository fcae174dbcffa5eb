// A Streaming job as an engine step: builds the pipeline of stages for each map and reduce task.

import type { BulkMap, BulkReduce } from '../../task/bulk.js'
import type { Emit } from '../../task/definition.js'
import { HeavyKeys } from '../../task/heavy-keys.js'
import { BuiltStep } from '../../task/step.js'
import { AggregateStage } from './aggregate.js'
import { bzip2Command } from './bzip2-command.js'
import { CombiningStage } from './combining.js'
import { CommandContext } from './command-context.js'
import { CommandStage } from './command-stage.js'
import type { PairTypes } from './data-types.js'
import { inputFormatFor, type PairBatch } from './input-formats.js'
import { outputFormatFor } from './output-formats.js'
import { mapOutputTypes, outputTypes } from './pair-types.js'
import { type Encoder, oneSideEncoder, PROTOCOLS } from './protocols.js'
import { cacheBytesFor, type RepeatConsumer, RepeatCounter } from './repeats.js'
import { packer, type RoutedKey, Unpacker } from './shuffled-pairs.js'
import type { StreamingSpec } from './spec.js'
import { type Stage, sinkStage } from './stage.js'

/** What the job file of a Streaming job exports. */
export function streamingJob(spec: StreamingSpec): BuiltStep {
  return new BuiltStep({
    inputs: [{ format: inputFormatFor(spec), bulkMap: (...given) => mapperFor(spec, ...given) }],
    reducers: spec.reducers,
    partition: spec.reducers > 1 ? (key: RoutedKey) => key.partition : undefined,
    bulkReduce: (...given) => reductionFor(spec, ...given),
    output: outputFormatFor(spec.output, outputTypes(spec)),
    codecs: [bzip2Command],
    cleanup: (task) => (task.state as CommandContext | undefined)?.remove(),
  })
}

/** It needs no `destroy`: a failure aborts the task's signal, which ends the commands. */
function mapperFor(
  spec: StreamingSpec,
  ...[attempt, { emit }, sink]: Parameters<BulkMap>
): ReturnType<BulkMap> {
  const { mapper, mapIO, reducers, ignoreKey } = spec
  const context = new CommandContext(attempt, spec.commands)
  const settle = () => sink.settle()
  const first =
    reducers === 0
      ? sinkStage(outputWriter(spec, emit), settle)
      : shufflingStage(spec, context, sinkStage(packer(spec, emit), settle))

  const encoderFor = (types: PairTypes): Encoder =>
    ignoreKey ? oneSideEncoder(types, 'piped', 'value') : PROTOCOLS[mapIO.input].encoder(types, mapIO)
  const options = { role: 'mapper', context, counts: true } as const
  const command =
    mapper === 'identity'
      ? undefined
      : new CommandStage({ ...options, words: mapper }, mapIO, () => {}, first)
  const stage = command ?? first

  return {
    map(batch: PairBatch) {
      attempt.environment.workerState.idle()
      if (command) command.encode = encoderFor(batch.types)
      if (command && ignoreKey && batch.valueLines) command.takeEncoded(batch.valueLines)
      else batch.feed(stage)
      return stage.settle()
    },
    end: () => stage.end().then(() => context.commitOutput()),
  }
}

/** The stages between a mapper and the shuffle. */
function shufflingStage(spec: StreamingSpec, context: CommandContext, shuffle: RepeatConsumer): Stage {
  const { attempt } = context
  const { arena } = attempt.environment.buffer
  // Keys that a comparator finds equal must keep their order too, and the cache would mix them.
  const cacheBytes = spec.order.length === 0 ? cacheBytesFor(arena.budgetBytes) : 0
  arena.budgetBytes -= cacheBytes
  const startCombiner = (next: Stage) => reducingStage(spec, 'combiner', context, next)
  const next =
    spec.combiner === 'identity' ? shuffle : new CombiningStage(spec, attempt, startCombiner, shuffle)
  return cacheBytes > 0 ? new RepeatCounter(cacheBytes, attempt.shuffle.metrics, next) : next
}

function reductionFor(
  spec: StreamingSpec,
  ...[attempt, { emit }, cursor]: Parameters<BulkReduce>
): ReturnType<BulkReduce> {
  const context = new CommandContext(attempt, spec.commands)
  const heavyKeys = new HeavyKeys()
  const pairs = new Unpacker(spec, cursor, attempt.shuffle.layout.prefixBytes, heavyKeys)
  // Hadoop starts a reducer that has no input, but throws away its output and its counters.
  const hasInput = !pairs.isDone
  const last = sinkStage(hasInput ? outputWriter(spec, emit) : () => {})
  const stage = reducingStage(spec, 'reducer', context, last, hasInput)
  const reduction = {
    key: undefined,
    heavyKeys,
    groups: 0,
    records: 0,
    bytes: 0,
    async slice() {
      pairs.feedSlice(stage)
      Object.assign(reduction, { groups: pairs.groups, records: pairs.records, bytes: pairs.bytes })
      attempt.environment.workerState.markAlive()
      await stage.settle()
      if (!pairs.isDone) return true
      await stage.end()
      await context.commitOutput()
      return false
    },
  }
  return reduction
}

/** A combiner reads and writes as the reducer does. */
function reducingStage(
  spec: StreamingSpec,
  role: 'combiner' | 'reducer',
  context: CommandContext,
  next: Stage,
  counts = true,
): Stage {
  const { [role]: words, reduceIO } = spec
  if (words === 'identity') return next
  if (words === 'aggregate') return new AggregateStage(role, next)
  const encode = PROTOCOLS[reduceIO.input].encoder(mapOutputTypes(spec), reduceIO)
  return new CommandStage({ role, words, context, counts }, reduceIO, encode, next)
}

function outputWriter({ output }: StreamingSpec, emit: Emit): Stage['take'] {
  return output.kind === 'null' ? () => {} : emit
}
