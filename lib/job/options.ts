// A job's options, as programs and the command line give them, turned into settings.

import { tmpdir } from 'node:os'
import { resolve } from 'node:path'
import type { Writable } from 'node:stream'
import { UsageError } from '../errors.js'
import { MAX_REDUCERS } from '../limits.js'
import { usableCores, usableMemory } from '../runners/local/machine.js'
import { MIN_MEMORY_BYTES, workersFitting } from '../runners/local/memory-plan.js'
import { RUNNERS } from '../runners/registry.js'
import type { Settings } from '../settings.js'
import { absolute } from '../storage/locate.js'
import { describe, formatBytes } from '../text.js'
import { parseCount, parseDuration, parseEncoding, parseSize, type Size } from '../units.js'

const MIB = 1 << 20
/** A record becomes one string, and V8's longest is about twice this. */
const LARGEST_RECORD_BYTES = 256 * MIB
/** With Hadoop's own half, this makes a container of 1 GiB. */
const CONTAINER_MEMORY_BYTES = 512 * MIB

type Paths = string | readonly string[]
type Params = Readonly<Record<string, string | number | boolean>>

/** The options of a `Job`. Each is the command line's option of that name, in camel case. */
export interface JobOptions {
  /** Files, folders, globs, or `-`. For a job with `inputs`, an object of them by name. */
  input: Paths | Readonly<Record<string, Paths>>
  /** A folder for part files, or a stream, which is left open. With neither, read `job.results()`. */
  output?: string | Writable
  /** Whether `results()` can be used beside an output folder. True by default; false saves making its copy. */
  results?: boolean
  /** `local` or `yarn`. */
  runner?: string
  /** The usable cores by default. Fewer are used if `memory` cannot hold them. */
  workers?: number | string
  /** Bounds the resident memory of all the job's processes, or on YARN each task's. 256m a worker by default, and at least 512m. */
  memory?: Size
  /** Cuts input into splits of this size, each a task of its own. */
  splitSize?: Size
  /** The number of part files, unless the job sets its own. */
  reducers?: number | string
  /** Refuses a job that has more map tasks. */
  maxMaps?: number | string
  /** The longest record. By default, the smaller of 64m and a 32nd of `memory`. */
  maxRecord?: Size
  /** Where temporary files go. */
  tmp?: string
  /** Replaces an earlier job's output. */
  overwrite?: boolean
  /** The codec for the output. */
  compress?: string
  /** The encoding of text that has no byte order mark. UTF-8 by default. */
  encoding?: string
  /** Becomes `task.params`, with every value as a string. */
  params?: Params
  /** The same as `params`, under the command line's name. */
  param?: Params
  /** Side files, as `path` or `path#alias`. */
  files?: Paths
  /** Side archives (zip, jar, tar, tgz), which are unpacked. */
  archives?: Paths
  /** How many bad records may be passed over. */
  skipBad?: number | string
  /** A file that lists those records, as NDJSON. */
  rejects?: string
  /** Keeps the whole records before the damage in a cut or corrupt file. */
  salvage?: boolean
  /** The codec for runs, or `none`. `lz4` by default. */
  spillCodec?: string
  /** The most runs to merge at once. */
  mergeWidth?: number | string
  /** Encrypts temporary files with a key that lives only in memory. */
  encryptSpills?: boolean
  /** How often a task is tried. 4 by default. */
  maxAttempts?: number | string
  /** Ends an attempt that is silent for this long: seconds, or text such as `500ms` or `10m`. 0 for never. */
  taskTimeout?: number | string
  /** A folder that keeps map output, so that a later run maps only what is new. */
  state?: string
  /** Saves the final status as `.json` or `.html`. */
  report?: string
  /** Serves a page about the job at `job.trackingUrl`. */
  ui?: boolean
  /** Makes `verbose` print only what was lost. */
  quiet?: boolean
  /** The YARN queue. */
  queue?: string
  /** The YARN reservation. */
  reservation?: string
  /** An archive of Node, for a cluster that has none. */
  nodeArchive?: string
  /** Hadoop settings, as `-D` gives them. */
  define?: Params
}

const listOf = (paths: Paths | undefined): string[] =>
  typeof paths === 'string' ? [paths] : [...(paths ?? [])]
const asStrings = (params: Params | undefined) =>
  Object.fromEntries(Object.entries(params ?? {}).map(([name, value]) => [name, String(value)]))

function optional<T, R>(value: T | undefined, parse: (value: T) => R): R | undefined {
  return value === undefined ? undefined : parse(value)
}

function pathOf(flag: string, path: string | undefined, locate = resolve): string | undefined {
  if (path === '') throw new UsageError(`${flag} is empty. Give it a path.`)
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
  const wanted = optional(workers, (value) => parseCount('--workers', value, 1, 1024)) ?? usableCores()
  const memoryBytes =
    optional(memory, (value) => parseSize('--memory', value)) ??
    (isLocal ? localMemoryFor(wanted) : CONTAINER_MEMORY_BYTES)
  if (memoryBytes < MIN_MEMORY_BYTES) {
    throw new UsageError(
      `--memory is ${formatBytes(memoryBytes)}, but the minimum is ${MIN_MEMORY_BYTES / MIB}m.`,
    )
  }
  return { memoryBytes, workers: isLocal ? Math.min(wanted, workersFitting(memoryBytes)) : wanted }
}

/** Checks options and fills in their defaults. */
export function settingsOf(options: JobOptions): Settings {
  const {
    input,
    output,
    results,
    runner = 'local',
    workers,
    memory,
    splitSize,
    reducers,
    maxMaps,
    maxRecord,
    ...rest
  } = options
  const {
    tmp,
    overwrite,
    compress,
    encoding,
    params,
    param,
    files,
    archives,
    skipBad,
    rejects,
    salvage,
    ...more
  } = rest
  const {
    spillCodec,
    mergeWidth,
    encryptSpills,
    maxAttempts,
    taskTimeout,
    state,
    report,
    ui,
    quiet,
    ...hadoop
  } = more
  const { queue, reservation, nodeArchive, define, ...unknown } = hadoop
  for (const name of Object.keys(unknown)) throw new UsageError(`A job has no option ${describe(name)}.`)
  if (!Object.hasOwn(RUNNERS, runner)) {
    throw new UsageError(
      `--runner cannot be ${describe(runner)}. It takes ${Object.keys(RUNNERS).join(' or ')}.`,
    )
  }
  if (runner === 'local' && (queue || reservation || nodeArchive || Object.keys(define ?? {}).length > 0)) {
    throw new UsageError(
      '--queue, --reservation, --node-archive and -D mean something only with --runner yarn.',
    )
  }
  if (state !== undefined && runner !== 'local')
    throw new UsageError('--state works only with --runner local.')
  if (state !== undefined && encryptSpills) {
    throw new UsageError(
      '--state keeps map output for later runs, which a key that lives only in memory cannot protect. ' +
        'Leave out --encrypt-spills, and put --state and --tmp on an encrypted disk.',
    )
  }
  if (report !== undefined && !/\.(json|html?)$/i.test(report)) {
    throw new UsageError(`--report must end in .json or .html, which ${describe(report)} does not.`)
  }

  const resources = resourcesOf(options)
  return {
    input: inputOf(input),
    output: typeof output === 'string' ? pathOf('--output', output, absolute) : undefined,
    runner,
    ...resources,
    splitBytes: optional(splitSize, (value) => parseSize('--split-size', value)),
    reducers: optional(reducers, (value) => parseCount('--reducers', value, 0, MAX_REDUCERS)),
    maxMaps: optional(maxMaps, (value) => parseCount('--max-maps', value)),
    maxRecordBytes: parseSize(
      '--max-record',
      maxRecord ?? Math.min(64 * MIB, Math.floor(resources.memoryBytes / 32)),
      LARGEST_RECORD_BYTES,
    ),
    tmp: pathOf('--tmp', tmp) ?? resolve(tmpdir()),
    overwrite: overwrite ?? false,
    compress,
    encoding: parseEncoding(encoding),
    params: asStrings({ ...param, ...params }),
    files: listOf(files),
    archives: listOf(archives),
    skipBad: parseCount('--skip-bad', skipBad ?? 0),
    rejects: pathOf('--rejects', rejects),
    salvage: salvage ?? false,
    spillCodec: spillCodec ?? 'lz4',
    mergeWidth: optional(mergeWidth, (value) => parseCount('--merge-width', value, 2)),
    encryptSpills: encryptSpills ?? false,
    maxAttempts: parseCount('--max-attempts', maxAttempts ?? 4, 1),
    taskTimeoutMs: parseDuration('--task-timeout', taskTimeout ?? '10m'),
    state: pathOf('--state', state),
    report: pathOf('--report', report),
    ui: ui ?? false,
    quiet: quiet ?? false,
    queue,
    reservation,
    nodeArchive,
    define: asStrings(define),
  }
}
