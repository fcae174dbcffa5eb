// Checks a job's options and fills in their defaults, so that nothing later has to.

import { tmpdir } from 'node:os'
import { resolve } from 'node:path'
import { checkOptions } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { MAX_REDUCERS } from '../base/limits.js'
import { type Message, message, option } from '../base/message.js'
import { roomForWorkers } from '../base/open-files.js'
import { IS_WINDOWS, RUNTIME_PROBLEM } from '../base/platform.js'
import type { Settings } from '../base/settings.js'
import { describe, formatBytes } from '../base/text.js'
import {
  asStrings,
  parseCount,
  parseDuration,
  parseEncoding,
  parseSize,
  parseSkipLimit,
  type Size,
} from '../base/units.js'
import { RUNNERS } from '../runners/registry.js'
import { absolute, localPath } from '../storage/paths.js'
import { usableCores, usableMemory } from '../workers/machine.js'
import { MIN_MEMORY_BYTES, workersFitting } from '../workers/memory-plan.js'
import { JOB_OPTIONS, type JobOptions, type Paths } from './options.js'

const MIB = 1 << 20
/** A record becomes one string, and V8's longest is about twice this. */
const LARGEST_RECORD_BYTES = 256 * MIB
/** With Hadoop's own half, this makes a container of 1 GiB. */
const CONTAINER_MEMORY_BYTES = 512 * MIB

/** A second worker, or a second attempt on a new one, would run where the debugger is not. */
const UNDER_DEBUGGER = { workers: 1, maxAttempts: 1, taskTimeoutMs: 0 }

/** Checks one option, which may be absent. `name` is for the error. */
type Parser<T, R = unknown> = (value: T, name: Message) => R

const text = (value?: string) => value
const flag = (value?: boolean) => value ?? false
const listOf = (paths?: Paths) => (typeof paths === 'string' ? [paths] : [...(paths ?? [])])

function count(least?: number, most?: number): Parser<number | string | undefined, number | undefined> {
  return (value, name) => (value === undefined ? undefined : parseCount(name, value, least, most))
}

function size(maxBytes?: number): Parser<Size | undefined, number | undefined> {
  return (value, name) => (value === undefined ? undefined : parseSize(name, value, maxBytes))
}

function pathOf(path: string | undefined, name: Message, locate = localPath): string | undefined {
  if (path === '') throw new UsageError(message`${name} is empty. Give it a path.`)
  return path === undefined ? undefined : locate(path, name)
}

const PARSERS = {
  input: inputOf,
  output: (output, name) => (typeof output === 'string' ? pathOf(output, name, absolute) : undefined),
  runner: (runner = 'local') => runner,
  workers: count(1, 1024),
  memory: size(),
  splitSize: size(),
  reducers: count(0, MAX_REDUCERS),
  maxMaps: count(),
  maxRecord: size(LARGEST_RECORD_BYTES),
  hideUnderscored: flag,
  wholeArchives: flag,
  tmp: (tmp, name) => pathOf(tmp, name) ?? resolve(tmpdir()),
  overwrite: flag,
  compress: text,
  encoding: parseEncoding,
  params: asStrings,
  param: asStrings,
  files: listOf,
  archives: listOf,
  skipBad: (records, name) => parseSkipLimit(name, records ?? 0),
  rejects: pathOf,
  salvage: flag,
  spillCodec: (codec) => codec ?? 'lz4',
  mergeWidth: count(2),
  encryptSpills: flag,
  maxAttempts: (attempts, name) => parseCount(name, attempts ?? 4, 1),
  taskTimeout: (timeout, name) => parseDuration(name, timeout ?? '10m'),
  inspectBrk: flag,
  inspectPort: count(0, 65_535),
  state: pathOf,
  report: pathOf,
  ui: flag,
  quiet: flag,
  queue: text,
  reservation: text,
  nodeArchive: text,
  define: asStrings,
} satisfies { [Name in Exclude<keyof JobOptions, 'results' | 'signal'>]: Parser<JobOptions[Name]> }

type Parsed = { [Name in keyof typeof PARSERS]: ReturnType<(typeof PARSERS)[Name]> }

function parseEach(options: JobOptions): Parsed {
  const names = Object.keys(PARSERS) as (keyof Parsed)[]
  checkOptions('Job', options, JOB_OPTIONS)
  const parsed = names.map((name) => [name, PARSERS[name](options[name] as never, option(name))])
  return Object.fromEntries(parsed)
}

function inputOf(input: JobOptions['input'] | undefined): Settings['input'] {
  const named =
    typeof input === 'object' && !Array.isArray(input) ? input : { '': input as Paths | undefined }
  const lists = Object.entries(named).map(([name, paths]) => [name, listOf(paths)] as const)
  if (lists.length === 0 || lists.some(([, paths]) => paths.length === 0)) {
    throw new UsageError('The job has no input. Give a file, a folder, a glob, or "-" for standard input.')
  }
  return Object.fromEntries(lists)
}

function localMemoryFor(workers: number): number {
  const halfOfUsable = Math.floor(usableMemory() / 2 / MIB) * MIB
  return Math.max(MIN_MEMORY_BYTES, Math.min(Math.max(2, workers) * 256 * MIB, halfOfUsable))
}

function resourcesOf({ workers = usableCores(), memory, runner }: Parsed) {
  const isLocal = runner === 'local'
  const memoryBytes = memory ?? (isLocal ? localMemoryFor(workers) : CONTAINER_MEMORY_BYTES)
  if (memoryBytes < MIN_MEMORY_BYTES) {
    throw new UsageError(
      message`${option('memory')} is ${formatBytes(memoryBytes)}, but the minimum is ${MIN_MEMORY_BYTES / MIB}m.`,
    )
  }
  return {
    memoryBytes,
    workers: isLocal ? Math.min(workers, workersFitting(memoryBytes), roomForWorkers()) : workers,
  }
}

/** Settings as a status shows them. A parameter or a Hadoop setting may be a password, so only its name is shown. */
export function withoutSecrets(settings: Settings): Settings {
  const hidden = (values: object) => Object.fromEntries(Object.keys(values).map((name) => [name, '(hidden)']))
  return { ...settings, params: hidden(settings.params), define: hidden(settings.define) }
}

function assertConsistent(parsed: Parsed): void {
  const { runner, queue, reservation, nodeArchive, define, state, encryptSpills } = parsed
  if (!Object.hasOwn(RUNNERS, runner)) {
    throw new UsageError(
      message`${option('runner')} cannot be ${describe(runner)}. It takes ${Object.keys(RUNNERS).join(' or ')}.`,
    )
  }
  if (runner === 'yarn' && IS_WINDOWS)
    throw new UsageError(message`${option('runner', 'yarn')} cannot submit from Windows. Run it under WSL.`)
  const forYarn = Object.entries({ queue, reservation, nodeArchive, define: Object.keys(define)[0] })
  const [misplaced] = forYarn.find(([, value]) => value) ?? []
  if (runner === 'local' && misplaced)
    throw new UsageError(message`${option(misplaced)} means something only with ${option('runner', 'yarn')}.`)
  if (parsed.inspectBrk && runner !== 'local')
    throw new UsageError(message`${option('inspectBrk')} works only with ${option('runner', 'local')}.`)
  if (parsed.inspectPort !== undefined && !parsed.inspectBrk)
    throw new UsageError(message`${option('inspectPort')} means something only with ${option('inspectBrk')}.`)
  if (state !== undefined && runner !== 'local')
    throw new UsageError(message`${option('state')} works only with ${option('runner', 'local')}.`)
  if (state !== undefined && encryptSpills) {
    const problem = 'keeps map output for later runs, which a key that lives only in memory cannot protect'
    const advice = message`put ${option('state')} and ${option('tmp')} on an encrypted disk`
    throw new UsageError(
      message`${option('state')} ${problem}. Leave out ${option('encryptSpills')}, and ${advice}.`,
    )
  }
}

/** Throws a UsageError if an option is wrong. */
export function settingsOf(options: JobOptions): Settings {
  if (RUNTIME_PROBLEM) throw new UsageError(RUNTIME_PROBLEM)
  const parsed = parseEach(options)
  assertConsistent(parsed)
  const { report } = options
  if (report !== undefined && !/\.(json|html?)$/i.test(report)) {
    throw new UsageError(
      message`${option('report')} must end in .json or .html, which ${describe(report)} does not.`,
    )
  }
  const { memory, splitSize, maxRecord, param, params, taskTimeout, ...sameNames } = parsed
  const { memoryBytes, workers } = resourcesOf(parsed)
  return {
    ...sameNames,
    workers,
    memoryBytes,
    splitBytes: splitSize,
    maxRecordBytes: maxRecord ?? Math.min(64 * MIB, Math.floor(memoryBytes / 32)),
    params: { ...param, ...params },
    taskTimeoutMs: taskTimeout,
    inspectPort: parsed.inspectPort ?? 9229,
    ...(parsed.inspectBrk && UNDER_DEBUGGER),
  }
}
