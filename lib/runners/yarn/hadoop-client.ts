// The user's own `hadoop` command, which brings their configuration and their credentials with it.
// Invariant: a job does not outlive the call that submitted it, unless it was sent off with -background.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { basename, delimiter, dirname, join, resolve } from 'node:path'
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
/** `mapred job`, as a class that the `hadoop` command can run. */
const JOB_COMMAND = 'org.apache.hadoop.mapred.JobClient'
/** The generic options, which may say where the cluster is. */
const CLUSTER_OPTIONS = ['-D', '-conf', '-fs', '-jt']
const CLEANUP_TIMEOUT_MS = 60_000
/** How long a stopped client may take to remove the copies of the job's jar that it has in /tmp. */
const GRACE_MS = 3000

export interface Hadoop {
  readonly command: string
  readonly streamingJar: string
}

interface StreamingOptions {
  /** Kills the job. */
  readonly signal: AbortSignal
  /** Called with each line that Hadoop prints, once the log has parsed it. */
  onLine(line: string, log: ClientLog): void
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
    .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
    .find((path) => STREAMING_JAR.test(basename(path)))
}

/** Runs the Streaming jar, and resolves however the job ends. A client that was killed has no `exitCode`. */
export async function runStreaming(
  hadoop: Hadoop,
  args: readonly string[],
  { signal, onLine }: StreamingOptions,
): Promise<{ exitCode?: number; log: ClientLog }> {
  const log = new ClientLog()
  const exitCode = await runHadoop(hadoop, ['jar', hadoop.streamingJar, ...args], signal, (line, from) => {
    if (from === 'stderr') log.read(line)
    onLine(line, log)
  })
  // The client may have been stopped just after it sent the job, and before it said so.
  const mayHaveBeenSent = exitCode === undefined || (exitCode !== 0 && log.applicationId !== undefined)
  if (mayHaveBeenSent) await cleanUp(hadoop, log, args)
  return { exitCode, log }
}

/** Stopping the client does not stop its job, and a job that ends before its master starts leaves its staging files. */
async function cleanUp(hadoop: Hadoop, log: ClientLog, jobArgs: readonly string[]): Promise<void> {
  const { jobId, applicationId, stagingFolder, outcome } = log
  if (!jobId || jobId.startsWith('job_local')) return
  const options = jobArgs.flatMap((arg, at) =>
    CLUSTER_OPTIONS.includes(arg) ? jobArgs.slice(at, at + 2) : [],
  )
  const run = (command: string, ...args: string[]) =>
    runHadoop(hadoop, [command, ...options, ...args], AbortSignal.timeout(CLEANUP_TIMEOUT_MS), () => {})
  if (!outcome && (await run(JOB_COMMAND, '-kill', jobId)) !== 0 && applicationId) {
    process.emitWarning(`The job may still be running. Stop it with: yarn application -kill ${applicationId}`)
  } else if (stagingFolder) {
    await run('fs', '-rm', '-r', '-f', '-skipTrash', stagingFolder)
  }
}

async function runHadoop(
  { command }: Hadoop,
  args: readonly string[],
  signal: AbortSignal,
  onLine: (line: string, from: 'stdout' | 'stderr') => void,
): Promise<number | undefined> {
  if (signal.aborted) return undefined
  const child = spawn(command, args, {
    env: { ...process.env, HADOOP_ROOT_LOGGER: 'INFO,console' },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true, // out of reach of the terminal's Ctrl-C, which must not cut a kill short
  })
  let deadline: NodeJS.Timeout | undefined
  function stop(): void {
    if (child.pid === undefined || deadline) return
    killGroup(child, 'SIGTERM')
    deadline = setTimeout(killGroup, GRACE_MS, child)
    child.once('close', () => clearTimeout(deadline))
  }
  signal.addEventListener('abort', stop)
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
    signal.removeEventListener('abort', stop)
  }
}
