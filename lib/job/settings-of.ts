// Checks a job's options and fills in their defaults, so that nothing later has to.

import { tmpdir } from 'node:os'
import { resolve } from 'node:path'
import { checkOptions } from '../base/arguments.js'
import { UsageError } from '../base/errors.js'
import { MAX_REDUCERS } from '../base/limits.js'
import { message, option } from '../base/message.js'
import type { Settings } from '../base/settings.js'
import { describe, formatBytes } from '../base/text.js'
import { asStrings, parseCount, parseDuration, parseEncoding, parseSize } from '../base/units.js'
import { RUNNERS } from '../runners/registry.js'
import { absolute } from '../storage/paths.js'
import { usableCores, usableMemory } from '../workers/machine.js'
import { MIN_MEMORY_BYTES, workersFitting } from '../workers/memory-plan.js'
import { type JobOptions, OPTION_NAMES, type Paths } from './options.js'

const MIB = 1 << 20
/** A record becomes one string, and V8's longest is about twice this. */
const LARGEST_RECORD_BYTES = 256 * MIB
/** With Hadoop's own half, this makes a container of 1 GiB. */
const CONTAINER_MEMORY_BYTES = 512 * MIB

const listOf = (paths: Paths | undefined): string[] =>
  typeof paths === 'string' ? [paths] : [...(paths ?? [])]

function optional<T, R>(value: T | undefined, parse: (value: T) => R): R | undefined {
  return value === undefined ? undefined : parse(value)
}

function pathOf(name: string, path: string | undefined, locate = resolve): string | undefined {
  if (path === '') throw new UsageError(message`${option(name)} is empty. Give it a path.`)
  return optional(path, locate)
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

function resourcesOf({ workers, memory, runner = 'local' }: JobOptions) {
  const isLocal = runner === 'local'
  const wanted = optional(workers, (value) => parseCount(option('workers'), value, 1, 1024)) ?? usableCores()
  const memoryBytes =
    optional(memory, (value) => parseSize(option('memory'), value)) ??
    (isLocal ? localMemoryFor(wanted) : CONTAINER_MEMORY_BYTES)
  if (memoryBytes < MIN_MEMORY_BYTES) {
    throw new UsageError(
      message`${option('memory')} is ${formatBytes(memoryBytes)}, but the minimum is ${MIN_MEMORY_BYTES / MIB}m.`,
    )
  }
  return { memoryBytes, workers: isLocal ? Math.min(wanted, workersFitting(memoryBytes)) : wanted }
}

/** Settings as a status shows them. A parameter or a Hadoop setting may be a password, so only its name is told. */
export function withoutSecrets(settings: Settings): Settings {
  const hidden = (values: object) => Object.fromEntries(Object.keys(values).map((name) => [name, '(hidden)']))
  return { ...settings, params: hidden(settings.params), define: hidden(settings.define) }
}

/** Checks options and fills in their defaults. */
export function settingsOf(options: JobOptions): Settings {
  checkOptions('Job', options, OPTION_NAMES)
  const { runner = 'local', queue, reservation, nodeArchive, define, state, encryptSpills, report } = options
  if (!Object.hasOwn(RUNNERS, runner)) {
    throw new UsageError(
      message`${option('runner')} cannot be ${describe(runner)}. It takes ${Object.keys(RUNNERS).join(' or ')}.`,
    )
  }
  const forYarn = Object.entries({ queue, reservation, nodeArchive, define: Object.keys(define ?? {})[0] })
  const [misplaced] = forYarn.find(([, value]) => value) ?? []
  if (runner === 'local' && misplaced)
    throw new UsageError(message`${option(misplaced)} means something only with ${option('runner', 'yarn')}.`)
  if (state !== undefined && runner !== 'local')
    throw new UsageError(message`${option('state')} works only with ${option('runner', 'local')}.`)
  if (state !== undefined && encryptSpills) {
    const problem = 'keeps map output for later runs, which a key that lives only in memory cannot protect'
    const advice = message`put ${option('state')} and ${option('tmp')} on an encrypted disk`
    throw new UsageError(
      message`${option('state')} ${problem}. Leave out ${option('encryptSpills')}, and ${advice}.`,
    )
  }
  if (report !== undefined && !/\.(json|html?)$/i.test(report)) {
    throw new UsageError(
      message`${option('report')} must end in .json or .html, which ${describe(report)} does not.`,
    )
  }

  const resources = resourcesOf(options)
  return {
    input: inputOf(options.input),
    output: typeof options.output === 'string' ? pathOf('output', options.output, absolute) : undefined,
    runner,
    ...resources,
    splitBytes: optional(options.splitSize, (value) => parseSize(option('splitSize'), value)),
    reducers: optional(options.reducers, (value) => parseCount(option('reducers'), value, 0, MAX_REDUCERS)),
    maxMaps: optional(options.maxMaps, (value) => parseCount(option('maxMaps'), value)),
    maxRecordBytes: parseSize(
      option('maxRecord'),
      options.maxRecord ?? Math.min(64 * MIB, Math.floor(resources.memoryBytes / 32)),
      LARGEST_RECORD_BYTES,
    ),
    hideUnderscored: options.hideUnderscored ?? false,
    tmp: pathOf('tmp', options.tmp) ?? resolve(tmpdir()),
    overwrite: options.overwrite ?? false,
    compress: options.compress,
    encoding: parseEncoding(options.encoding),
    params: asStrings({ ...options.param, ...options.params }),
    files: listOf(options.files),
    archives: listOf(options.archives),
    skipBad: parseCount(option('skipBad'), options.skipBad ?? 0),
    rejects: pathOf('rejects', options.rejects),
    salvage: options.salvage ?? false,
    spillCodec: options.spillCodec ?? 'lz4',
    mergeWidth: optional(options.mergeWidth, (value) => parseCount(option('mergeWidth'), value, 2)),
    encryptSpills: encryptSpills ?? false,
    maxAttempts: parseCount(option('maxAttempts'), options.maxAttempts ?? 4, 1),
    taskTimeoutMs: parseDuration(option('taskTimeout'), options.taskTimeout ?? '10m'),
    state: pathOf('state', state),
    report: pathOf('report', report),
    ui: options.ui ?? false,
    quiet: options.quiet ?? false,
    queue,
    reservation,
    nodeArchive,
    define: asStrings(define),
  }
}
