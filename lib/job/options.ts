// A job's options, as programs and the command line give them.

import type { Writable } from 'node:stream'
import {
  COUNT,
  DURATION,
  FLAG,
  hasMethods,
  isListOf,
  isRecordOf,
  isText,
  type Kind,
  type Kinds,
  PARAMS,
  PATH,
  SIGNAL,
  SIZE,
  SKIP_LIMIT,
  TEXT,
} from '../base/arguments.js'
import type { Size } from '../base/units.js'

export type Paths = string | readonly string[]
/** Names and values, which become strings. One that is undefined is left out. */
export type Params = Readonly<Record<string, string | number | boolean | undefined>>

/** The options of a `Job`. All but `results` and `signal` are the command line's options, in camel case. */
export interface JobOptions {
  /** Files, folders, globs, or `-`. For a job with `inputs`, an object of them by name. */
  input: Paths | Readonly<Record<string, Paths>>
  /** A folder for part files, or a stream, which is left open. With neither, read `job.results()`. */
  output?: string | Writable | undefined
  /** Whether `results()` can be used beside an output folder. True by default; false saves making its copy. */
  results?: boolean | undefined
  /** Kills the job when it is aborted. */
  signal?: AbortSignal | undefined
  /** `local` or `yarn`. */
  runner?: string | undefined
  /** The usable cores by default. Fewer are used if `memory` cannot hold them. */
  workers?: number | string | undefined
  /** Bounds the resident memory of all the job's processes, or on YARN each task's. 256m a worker by default, and at least 512m. */
  memory?: Size | undefined
  /** Cuts input into splits of this size, each a task of its own. */
  splitSize?: Size | undefined
  /** The number of part files, unless the job sets its own. */
  reducers?: number | string | undefined
  /** Refuses a job that has more map tasks. */
  maxMaps?: number | string | undefined
  /** The longest record. By default, the smaller of 64m and a 32nd of `memory`. */
  maxRecord?: Size | undefined
  /** Makes folders and globs skip every name that starts with `_`, as Hadoop's do. */
  hideUnderscored?: boolean | undefined
  /** Takes a tar or zip archive as one file, for a format that reads it itself, and not as a folder. */
  wholeArchives?: boolean | undefined
  /** Where temporary files go. */
  tmp?: string | undefined
  /** Replaces an earlier job's output. */
  overwrite?: boolean | undefined
  /** The codec for the output. */
  compress?: string | undefined
  /** The encoding of text that has no byte order mark. UTF-8 by default. */
  encoding?: string | undefined
  /** Becomes `task.params`, with every value as a string. */
  params?: Params | undefined
  /** The same as `params`, under the command line's name. */
  param?: Params | undefined
  /** Side files, as `path` or `path#alias`. */
  files?: Paths | undefined
  /** Side archives (zip, jar, tar, tgz), which are unpacked. */
  archives?: Paths | undefined
  /** How many bad records may be skipped, or `'all'`. With `'all'`, the job fails if none is good. */
  skipBad?: number | string | undefined
  /** A file that lists those records, as NDJSON. */
  rejects?: string | undefined
  /** Keeps the whole records before the damage in a cut or corrupt file. */
  salvage?: boolean | undefined
  /** The codec for runs, or `none`. `lz4` by default. */
  spillCodec?: string | undefined
  /** The most runs to merge at once. */
  mergeWidth?: number | string | undefined
  /** Encrypts temporary files with a key that lives only in memory. */
  encryptSpills?: boolean | undefined
  /** How often a task is tried. 4 by default. */
  maxAttempts?: number | string | undefined
  /** Ends an attempt that is silent for this long: seconds, or text such as `500ms` or `10m`. 0 for never. */
  taskTimeout?: number | string | undefined
  /** Runs the job on one worker, with no time-out, and waits for a debugger on 127.0.0.1. */
  inspectBrk?: boolean | undefined
  /** The debugger's port: 9229 by default. If it is 0 or taken, a free one is used. */
  inspectPort?: number | string | undefined
  /** A folder that keeps map output, so that a later run maps only what is new. */
  state?: string | undefined
  /** Saves the final status as `.json` or `.html`. */
  report?: string | undefined
  /** Serves a page about the job at `job.trackingUrl`. */
  ui?: boolean | undefined
  /** Makes `verbose` print only what was lost. */
  quiet?: boolean | undefined
  /** The YARN queue. */
  queue?: string | undefined
  /** The YARN reservation. */
  reservation?: string | undefined
  /** An archive of Node, for a cluster that has none. */
  nodeArchive?: string | undefined
  /** Hadoop settings, as `-D` gives them. */
  define?: Params | undefined
}

const isPaths = (value: unknown) => isText(value) || isListOf(value, isText)
const PATHS: Kind = [isPaths, 'a path, as a string, or an array of them']

/** Every option. Any other name is refused. */
export const JOB_OPTIONS: Kinds<JobOptions> = {
  input: [
    (value) => isPaths(value) || isRecordOf(value, isPaths),
    'a path, an array of paths, or an object of those by name',
    'To map a stream, use read() and mapReduce().',
  ],
  output: [
    (value) => isText(value) || hasMethods(value, 'write', 'on'),
    "a folder's path or a Node Writable",
  ],
  results: FLAG,
  signal: SIGNAL,
  runner: TEXT,
  workers: COUNT,
  memory: SIZE,
  splitSize: SIZE,
  reducers: COUNT,
  maxMaps: COUNT,
  maxRecord: SIZE,
  hideUnderscored: FLAG,
  wholeArchives: FLAG,
  tmp: PATH,
  overwrite: FLAG,
  compress: TEXT,
  encoding: TEXT,
  params: PARAMS,
  param: PARAMS,
  files: PATHS,
  archives: PATHS,
  skipBad: SKIP_LIMIT,
  rejects: PATH,
  salvage: FLAG,
  spillCodec: TEXT,
  mergeWidth: COUNT,
  encryptSpills: FLAG,
  maxAttempts: COUNT,
  taskTimeout: DURATION,
  state: PATH,
  report: PATH,
  ui: FLAG,
  quiet: FLAG,
  inspectBrk: FLAG,
  inspectPort: COUNT,
  queue: TEXT,
  reservation: TEXT,
  nodeArchive: PATH,
  define: PARAMS,
}
