// One step as a Hadoop Streaming command: a map for each line of a manifest, and a shuffle of raw bytes.
// Tasks read and write through WebHDFS themselves, so Hadoop's own formats never see the job's data.

import { existsSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { UsageError } from '../../base/errors.js'
import { type Message, message, option } from '../../base/message.js'
import type { Settings } from '../../base/settings.js'
import { describe, printable } from '../../base/text.js'
import { schemeOf } from '../../storage/paths.js'
import { LINKS } from './protocol.js'

const MIB = 1 << 20
/** What Hadoop's JVM needs in a container, on top of `--memory`: a heap with its sort buffer, and overhead. */
const SORT_BUFFER_MIB = 100
const BASE_HEAP_MIB = 256
const JVM_OVERHEAD_MIB = 192
/** How many copies of one record Streaming and the shuffle may hold. */
const RECORD_COPIES = 4

const PROTOCOL = {
  'mapreduce.framework.name': 'yarn',
  'mapreduce.input.lineinputformat.linespermap': 1,
  'mapreduce.partition.binarypartitioner.left.offset': 0,
  'mapreduce.partition.binarypartitioner.right.offset': 3,
  // Version 2 moves a task's files one by one, so two attempts' files could mix.
  'mapreduce.fileoutputcommitter.algorithm.version': 1,
  'mapreduce.map.failures.maxpercent': 0,
  'mapreduce.reduce.failures.maxpercent': 0,
  'stream.map.output': 'rawbytes',
  'stream.reduce.input': 'rawbytes',
}

/** Settings that would break the protocol or do nothing, with what to use in their place. */
const REPLACED: readonly [RegExp, Message][] = [
  [/^(?:mapreduce\.job\.reduces|mapred\.reduce\.tasks)$/, message`Use ${option('reducers')}.`],
  [
    /^(?:mapreduce\.job\.maps|mapred\.map\.tasks)$|\.split\.(?:min|max)size$|\.(?:min|max)\.split\.size$/,
    message`Use ${option('splitSize')}.`,
  ],
  [/^(?:mapreduce\.output\.fileoutputformat|mapred\.output)\.compress/, message`Use ${option('compress')}.`],
  [/^mapreduce\.(?:map|reduce)\.skip\.|^mapred\.skip\./, message`Use ${option('skipBad')}.`],
  [/^mapreduce\.job\.ubertask\.enable$/, 'Each task needs a container of its own.'],
  [
    /^stream\.(?:map|reduce|num|non\.zero)\.|(?:comparator|partitioner|combiner?|grouping)\b/,
    'The job file decides that.',
  ],
]

/** What differs from one step to the next. */
export interface StepArguments {
  readonly name: string
  readonly reducers: number
  /** Paths or URLs, by what a container calls them. */
  readonly archives: Readonly<Record<string, string>>
  /** On this machine. */
  readonly specFile: string
  /** In HDFS. */
  readonly manifest: string
  readonly output: string
}

/** Refuses the options that cannot work on YARN. */
export function checkYarnSettings({ define, nodeArchive }: Settings): void {
  for (const name of Object.keys(define)) {
    const advice = Object.hasOwn(PROTOCOL, name)
      ? 'Riffle sets it, and depends on its value.'
      : REPLACED.find(([pattern]) => pattern.test(name))?.[1]
    if (advice) throw new UsageError(message`-D cannot set ${printable(name)} for a Riffle job. ${advice}`)
  }
  if (nodeArchive === undefined) return
  if (!/\.(?:tar\.gz|tgz|tar)$/.test(nodeArchive)) {
    throw new UsageError(
      message`${option('nodeArchive')} takes a .tar.gz, .tgz or .tar for YARN to unpack, not ${describe(nodeArchive)}.`,
    )
  }
  if (!schemeOf(nodeArchive) && !existsSync(nodeArchive))
    throw new UsageError(message`${option('nodeArchive')}: ${printable(nodeArchive)} does not exist.`)
}

/** The arguments that follow `hadoop jar hadoop-streaming.jar`. */
export function streamingArguments(settings: Settings, step: StepArguments): string[] {
  const { queue, reservation, encryptSpills, define } = settings
  const all = {
    'mapreduce.job.name': step.name,
    ...containerSettings(settings),
    ...define,
    ...(queue && { 'mapreduce.job.queuename': queue }),
    ...(reservation && { 'mapreduce.job.reservation.id': reservation }),
    ...(encryptSpills && { 'mapreduce.job.encrypted-intermediate-data': true }),
    ...PROTOCOL,
  }
  const archives = Object.entries(step.archives).map(([link, path]) => cacheEntry(path, link))
  const command = `/bin/sh ${LINKS.shipment}/run.sh`
  return [
    ...Object.entries(all).flatMap(([name, value]) => ['-D', `${name}=${value}`]),
    ...['-archives', archives.join(','), '-files', cacheEntry(step.specFile, LINKS.step)],
    ...['-inputformat', 'org.apache.hadoop.mapred.lib.NLineInputFormat', '-input', step.manifest],
    ...['-partitioner', 'org.apache.hadoop.mapred.lib.BinaryPartitioner'],
    ...['-mapper', `${command} map`, '-reducer', step.reducers === 0 ? 'NONE' : `${command} reduce`],
    ...['-numReduceTasks', String(step.reducers), '-output', step.output, '-lazyOutput'],
  ]
}

function containerSettings({ memoryBytes, maxRecordBytes, maxAttempts }: Settings) {
  const heapMib = BASE_HEAP_MIB + Math.ceil((RECORD_COPIES * maxRecordBytes) / MIB)
  const containerMib = Math.ceil(memoryBytes / MIB) + heapMib + JVM_OVERHEAD_MIB
  const settings: Record<string, string | number> = { 'mapreduce.task.io.sort.mb': SORT_BUFFER_MIB }
  for (const phase of ['map', 'reduce']) {
    settings[`mapreduce.${phase}.memory.mb`] = containerMib
    settings[`mapreduce.${phase}.java.opts`] = `-Xmx${heapMib}m`
    settings[`mapreduce.${phase}.maxattempts`] = maxAttempts
  }
  return settings
}

/** Hadoop fetches a URL itself, so its scheme need not be one that Riffle reads. */
function cacheEntry(path: string, link: string): string {
  return `${schemeOf(path) ? encodeURI(path) : pathToFileURL(path).href}#${link}`
}
