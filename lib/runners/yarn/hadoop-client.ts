// The user's own `hadoop` command, which brings their configuration and their credentials with it.
// Invariant: a job does not outlive the call that submitted it, unless it was sent off with -background.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import split2 from 'split2'
import { UsageError } from '../../base/errors.js'
import { message, option } from '../../base/message.js'
import { printable } from '../../base/text.js'
import { killGroup } from '../../workers/process-group.js'
import { ClientLog } from './client-log.js'

/** Where distributions keep the jar, from their home: Apache's, Bigtop's, Cloudera's and Homebrew's. */
const JAR_FOLDERS = [
  'share/hadoop/tools/lib',
  '../hadoop-mapreduce',
  '../lib/hadoop-mapreduce',
  'lib/hadoop-mapreduce',
  'libexec/share/hadoop/tools/lib',
]
const STREAMING_JAR = /^hadoop-streaming(?!.*(?:sources|tests)).*\.jar$/
/** `mapred job`, reached through the one command that we know of. */
const JOB_COMMAND = 'org.apache.hadoop.mapred.JobClient'
const TIDY_TIMEOUT_MS = 60_000
/** How long a stopped client may take to remove the copies of the job's jar that it has in /tmp. */
const GRACE_MS = 3000

/** An installed Hadoop client. */
export interface Hadoop {
  readonly command: string
  readonly streamingJar: string
}

/** How a caller follows its job. */
export interface StreamingOptions {
  /** Kills the job. */
  readonly signal?: AbortSignal
  /** Called with each line that Hadoop prints, once the log has taken it in. */
  onLine?(line: string, log: ClientLog, from: 'stdout' | 'stderr'): void
}

/** How a job ended. */
export interface StreamingResult {
  /** Hadoop Streaming's own, or undefined if the client was killed. */
  readonly exitCode?: number
  readonly log: ClientLog
}

/** Finds `hadoop` in HADOOP_HOME or on PATH, and the Streaming jar in HADOOP_STREAMING_JAR or beside it. */
export function findHadoop(env: NodeJS.ProcessEnv = process.env): Hadoop {
  const folders = [env.HADOOP_HOME && join(env.HADOOP_HOME, 'bin'), ...(env.PATH ?? '').split(delimiter)]
  const command = folders.flatMap((folder) => (folder ? resolve(folder, 'hadoop') : [])).find(existsSync)
  if (!command) {
    throw new UsageError(
      message`${option('runner', 'yarn')} needs the hadoop command. Put it on PATH, or set HADOOP_HOME.`,
    )
  }
  const named = env.HADOOP_STREAMING_JAR
  if (named && !existsSync(named)) {
    throw new UsageError(`HADOOP_STREAMING_JAR names ${printable(named)}, which does not exist.`)
  }
  const streamingJar = named || jarBeside(command)
  if (!streamingJar) {
    throw new UsageError(
      `There is no hadoop-streaming jar beside ${printable(command)}. Name it in HADOOP_STREAMING_JAR.`,
    )
  }
  return { command, streamingJar }
}

function jarBeside(command: string): string | undefined {
  const home = dirname(dirname(realpathSync(command)))
  return JAR_FOLDERS.map((folder) => join(home, folder))
    .filter(existsSync)
    .flatMap((folder) =>
      readdirSync(folder).flatMap((name) => (STREAMING_JAR.test(name) ? join(folder, name) : [])),
    )
    .at(0)
}

/** Runs `hadoop jar hadoop-streaming.jar ARGS`. Resolves however the job ends, even by `signal`. */
export async function runStreaming(
  hadoop: Hadoop,
  args: readonly string[],
  { signal, onLine }: StreamingOptions = {},
): Promise<StreamingResult> {
  const log = new ClientLog()
  const exitCode = await runHadoop(hadoop, ['jar', hadoop.streamingJar, ...args], signal, (line, from) => {
    if (from === 'stderr') log.read(line)
    onLine?.(line, log, from)
  })
  // The client may have been stopped just after it sent the job, and before it said so.
  const mayHaveBeenSent = exitCode === undefined || (exitCode !== 0 && log.applicationId !== undefined)
  if (mayHaveBeenSent) await tidyUp(hadoop, log, clusterOptions(args))
  return { exitCode, log }
}

/** Stopping the client does not stop its job, and one that ends before its master starts leaves its files. */
async function tidyUp(hadoop: Hadoop, log: ClientLog, options: readonly string[]): Promise<void> {
  const { jobId, applicationId, stagingFolder, outcome } = log
  if (!jobId || jobId.startsWith('job_local')) return
  const run = (command: string, ...args: string[]) =>
    runHadoop(hadoop, [command, ...options, ...args], AbortSignal.timeout(TIDY_TIMEOUT_MS), () => {})
  if (!outcome && (await run(JOB_COMMAND, '-kill', jobId)) !== 0 && applicationId) {
    process.emitWarning(`The job may still be running. Stop it with: yarn application -kill ${applicationId}`)
  } else if (stagingFolder) {
    await run('fs', '-rm', '-r', '-f', '-skipTrash', stagingFolder)
  }
}

/** The generic options, which may be what says where the cluster is. */
function clusterOptions(args: readonly string[]): string[] {
  return args.flatMap((arg, at) => {
    if (['-D', '-conf', '-fs', '-jt'].includes(arg)) return args.slice(at, at + 2)
    return /^-D.+=/.test(arg) ? arg : []
  })
}

async function runHadoop(
  { command }: Hadoop,
  args: readonly string[],
  signal: AbortSignal | undefined,
  onLine: (line: string, from: 'stdout' | 'stderr') => void,
): Promise<number | undefined> {
  if (signal?.aborted) return undefined
  const child = spawn(command, args, {
    env: { ...process.env, HADOOP_ROOT_LOGGER: 'INFO,console' },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true, // out of reach of the terminal's Ctrl-C, which must not cut a kill short
  })
  let deadline: NodeJS.Timeout | undefined
  function stop(): void {
    const { pid } = child
    if (pid === undefined || deadline) return
    killGroup(pid, 'SIGTERM')
    deadline = setTimeout(killGroup, GRACE_MS, pid)
    child.once('close', () => clearTimeout(deadline))
  }
  signal?.addEventListener('abort', stop)
  const drained = (['stdout', 'stderr'] as const).map(async (from) => {
    for await (const line of child[from].pipe(split2())) onLine(line, from)
  })
  try {
    const closed = once(child, 'close').catch((cause) => {
      throw new UsageError(`Cannot run ${printable(command)}: ${printable(cause.message)}.`, { cause })
    })
    const [[exitCode]] = await Promise.all([closed, ...drained])
    return deadline && exitCode !== 0 ? undefined : (exitCode ?? undefined)
  } catch (error) {
    stop()
    throw error
  } finally {
    signal?.removeEventListener('abort', stop)
  }
}
