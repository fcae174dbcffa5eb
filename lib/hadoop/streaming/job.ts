// A Streaming job as a step of the engine's: the stages of its map and reduce tasks, put in a row.

import type { ByteSpan } from '../../bytes/byte-span.js'
import type { Cursor } from '../../shuffle/cursor.js'
import type { TaskAttempt } from '../../task/attempt.js'
import type { BulkMap, BulkReduce } from '../../task/bulk.js'
import type { Emit } from '../../task/definition.js'
import type { Emitter } from '../../task/emitter.js'
import { HeavyKeys } from '../../task/heavy-keys.js'
import { BuiltStep } from '../../task/step.js'
import { AggregateStage } from './aggregate.js'
import { bzip2Command } from './bzip2-command.js'
import { CombiningStage } from './combining.js'
import { CommandStage } from './command-stage.js'
import type { PairTypes } from './data-types.js'
import { inputFormatFor, type PairBatch } from './input-formats.js'
import { outputFormatFor } from './output-formats.js'
import { type Encoder, oneSideEncoder, PROTOCOLS } from './protocols.js'
import { cacheBytesFor, type RepeatConsumer, RepeatCounter } from './repeats.js'
import { packer, type RoutedKey, Unpacker } from './shuffled-pairs.js'
import type { StreamingSpec } from './spec.js'
import { type Stage, sinkStage } from './stage.js'
import { mapOutputTypes, outputTypes } from './stage-types.js'
import { Workspace } from './workspace.js'

/** What the job file of a Streaming job exports. */
export function streamingJob(spec: StreamingSpec): BuiltStep {
  return new BuiltStep({
    inputs: [{ format: inputFormatFor(spec), bulkMap: (...given) => mapperFor(spec, ...given) }],
    reducers: spec.reducers,
    partition: spec.reducers > 1 ? (key: RoutedKey) => key.partition : undefined,
    bulkReduce: (...given) => reductionFor(spec, ...given),
    output: outputFormatFor(spec.output, outputTypes(spec)),
    codecs: [bzip2Command],
    cleanup: (task) => (task.state as Workspace | undefined)?.remove(),
  })
}

function openWorkspace(spec: StreamingSpec, attempt: TaskAttempt): Workspace {
  const workspace = new Workspace(attempt, spec.commands)
  attempt.task.state = workspace
  return workspace
}

function mapperFor(
  spec: StreamingSpec,
  ...[attempt, { emit }, sink]: Parameters<BulkMap>
): ReturnType<BulkMap> {
  const { mapper, mapWiring, reducers, ignoreKey } = spec
  const workspace = openWorkspace(spec, attempt)
  const settle = () => sink.settle()
  const first =
    reducers === 0
      ? sinkStage(writerOf(spec, emit), settle)
      : shufflingStage(spec, workspace, sinkStage(packer(spec, emit), settle))

  const encoderFor = (types: PairTypes): Encoder =>
    ignoreKey ? oneSideEncoder(types, 'piped', 'value') : PROTOCOLS[mapWiring.input].encoder(types, mapWiring)
  const command =
    mapper === 'identity'
      ? undefined
      : new CommandStage(
          { role: 'mapper', words: mapper, workspace, counts: true },
          mapWiring,
          () => {},
          first,
        )
  const stage = command ?? first

  return {
    map(batch: PairBatch) {
      attempt.environment.workerState.idle()
      if (command) command.encode = encoderFor(batch.types)
      if (command && ignoreKey && batch.valueLines) command.takeEncoded(batch.valueLines)
      else batch.giveTo(stage)
      return stage.settle()
    },
    end: () => stage.end().then(() => workspace.commitOutput()),
    destroy() {}, // a failure aborts the task's signal, which ends its commands
  }
}

/** What stands between a mapper and the shuffle. */
function shufflingStage(spec: StreamingSpec, workspace: Workspace, shuffle: RepeatConsumer): Stage {
  const { attempt } = workspace
  const { arena } = attempt.environment.buffer
  // Keys that a comparator finds equal must keep their order too, and the cache would mix them.
  const cacheBytes = spec.order.length === 0 ? cacheBytesFor(arena.budgetBytes) : 0
  arena.budgetBytes -= cacheBytes
  const startCombiner = (next: Stage) => reducingStage(spec, 'combiner', workspace, next)
  const next =
    spec.combiner === 'identity' ? shuffle : new CombiningStage(spec, attempt, startCombiner, shuffle)
  return cacheBytes > 0 ? new RepeatCounter(cacheBytes, attempt.shuffle.metrics, next) : next
}

function reductionFor(
  spec: StreamingSpec,
  attempt: TaskAttempt,
  { emit }: Emitter,
  cursor: Cursor,
): ReturnType<BulkReduce> {
  const workspace = openWorkspace(spec, attempt)
  const heavyKeys = new HeavyKeys()
  const pairs = new Unpacker(spec, cursor, attempt.shuffle.layout.prefixBytes, heavyKeys)
  // Hadoop starts a reducer that has no input, but throws away its output and its counters.
  const hasInput = !pairs.isDone
  const last = sinkStage(hasInput ? writerOf(spec, emit) : () => {})
  const stage = reducingStage(spec, 'reducer', workspace, last, hasInput)
  const reduction = {
    ...{ key: undefined, heavyKeys, groups: 0, records: 0, bytes: 0 },
    async slice() {
      pairs.slice(stage)
      Object.assign(reduction, { groups: pairs.groups, records: pairs.records, bytes: pairs.bytes })
      attempt.environment.workerState.markAlive()
      await stage.settle()
      if (!pairs.isDone) return true
      await stage.end()
      await workspace.commitOutput()
      return false
    },
  }
  return reduction
}

/** A combiner reads and writes as the reducer does. */
function reducingStage(
  spec: StreamingSpec,
  role: 'combiner' | 'reducer',
  workspace: Workspace,
  next: Stage,
  counts = true,
): Stage {
  const { [role]: words, reduceWiring } = spec
  if (words === 'identity') return next
  if (words === 'aggregate') return new AggregateStage(role, next)
  const encode = PROTOCOLS[reduceWiring.input].encoder(mapOutputTypes(spec), reduceWiring)
  return new CommandStage({ role, words, workspace, counts }, reduceWiring, encode, next)
}

function writerOf({ output }: StreamingSpec, emit: Emit): (key: ByteSpan, value: ByteSpan) => void {
  return output.kind === 'null' ? () => {} : emit
}
