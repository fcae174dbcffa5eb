// One run of a command. Its stdout and stderr are always being read, so writing to it cannot deadlock.
// Invariant: any failure kills it and closes its streams, which ends whatever was waiting on them.
// It stays in the workers' process group, so whatever it starts ends with the job.

import type { ChildProcess } from 'node:child_process'
import { existsSync } from 'node:fs'
import { isAbsolute, sep } from 'node:path'
import type { Readable } from 'node:stream'
import { codeOf, messageOf } from '../../base/errors.js'
import { printable, sampleOf } from '../../base/text.js'
import { BulkError } from '../../task/bulk.js'
import { adviceOn } from './advice.js'
import { ChildLog } from './child-log.js'
import type { CommandContext } from './command-context.js'
import { type StandardStreams, spawnOnPipes } from './pipes.js'

/** Hadoop buffers this much, and so never notices a command that leaves less than this unread. */
const HADOOP_BUFFER_BYTES = 128 << 10
/** How long stderr may stay open after the command has gone: something that it started may be holding it. */
const LINGER_MS = 500
const MAX_WATCH_MS = 1000

/** A command's failure. Its message follows the command's name in a sentence. */
export class CommandError extends Error {}

/** What to run, and what reads its output. */
export interface ChildOptions {
  readonly role: 'mapper' | 'combiner' | 'reducer'
  readonly words: readonly string[]
  readonly context: CommandContext
  /** False for a command whose counters are thrown away. */
  readonly counts: boolean
  /** Rejects with a CommandError to say what is wrong with the output. */
  consume(stdout: Readable): Promise<void>
}

export class Child {
  private readonly log: ChildLog
  private readonly done: Promise<void>
  /** The first thing that went wrong. */
  private failure?: { readonly cause: unknown }
  private inputBytes = 0
  private hasStoppedReading = false

  private constructor(
    private readonly options: ChildOptions,
    private readonly process: ChildProcess,
    private readonly streams: StandardStreams,
  ) {
    const { attempt, config } = options.context
    const { count, status } = attempt.task
    for (const stream of streams) stream.on('error', () => {}) // errors are handled where each stream is used
    streams[2].on('data', () => attempt.environment.workerState.markAlive())
    this.log = new ChildLog(streams[2], config, { status, count: options.counts ? count : () => {} })
    this.done = this.supervise()
    this.done.catch(() => {}) // thrown by the next `write`, or by `end`
  }

  /** Starts a command. If that fails, `write` or `end` says so. */
  static async start(options: ChildOptions): Promise<Child> {
    const { context, words } = options
    const program = await context.prepare(words)
    const settings = { cwd: context.folder, env: context.environment }
    return spawnOnPipes(program, words.slice(1), settings, (...started) => new Child(options, ...started))
  }

  /** Resolves once the bytes are in the pipe, and may be overwritten. */
  async write(bytes: Buffer): Promise<void> {
    this.inputBytes += bytes.length
    this.hasStoppedReading ||= Boolean(
      await new Promise<unknown>((resolve) => this.streams[0].write(bytes, resolve)),
    )
    this.options.context.attempt.environment.workerState.markAlive()
    const losesInput = this.hasStoppedReading && this.inputBytes > HADOOP_BUFFER_BYTES
    if (this.failure || losesInput) await this.done
    if (losesInput)
      throw this.explain(
        'exited before it had read all of its input. It must read to the end, as `cat >/dev/null` does',
      )
  }

  /** Ends the command's input. Resolves once it has succeeded and all of its output has been consumed. */
  end(): Promise<void> {
    this.streams[0].destroy()
    return this.done
  }

  private async supervise(): Promise<void> {
    const { signal } = this.options.context.attempt.task
    const [stdin, stdout, stderr] = this.streams
    const abort = () => this.fail(signal.reason)
    signal.addEventListener('abort', abort)
    if (signal.aborted) abort()
    const watchdog = this.watchForSilence()

    const consumed = this.options.consume(stdout)
    // A command that dies leaves its output cut short, and then its exit is the failure to report.
    const unreadable = consumed.catch((cause) => (stdout.readableEnded ? { cause } : this.fail(cause)))
    await this.exit()
    stdin.destroy()
    const cutShort = await unreadable
    const linger = setTimeout(() => stderr.destroy(), LINGER_MS)
    await this.log.ended
    clearTimeout(linger)
    clearInterval(watchdog)
    signal.removeEventListener('abort', abort)

    if (this.log.problem)
      this.failWith(`reported a counter that cannot be kept: ${this.log.problem.replace(/\..*/, '')}`)
    const failure = this.failure ?? cutShort
    if (!failure) return
    if (!(failure.cause instanceof CommandError)) throw failure.cause
    const advice = this.process.exitCode
      ? await adviceOn(this.options.words, this.process.spawnfile)
      : undefined
    throw this.explain(failure.cause.message, advice)
  }

  private exit(): Promise<void> {
    return new Promise((resolve) => {
      this.process.on('error', (error) => {
        const { spawnfile } = this.process
        if (codeOf(error) !== 'ENOENT') this.failWith(`could not start: ${messageOf(error)}`)
        else if (isAbsolute(spawnfile) && existsSync(spawnfile))
          this.failWith('could not start: its interpreter was not found')
        else
          this.failWith('was not found. It is looked for among the files that -files names, and then on PATH')
        resolve()
      })
      this.process.on('exit', (code, signal) => {
        if (code !== 0 && this.options.context.config.failsOnExitCode)
          this.failWith(signal ? `was ended by ${signal}` : `failed with code ${code}`)
        resolve()
      })
    })
  }

  /** Any activity in the task resets the timeout, because a mapper is silent while its combiner runs. */
  private watchForSilence(): NodeJS.Timeout | undefined {
    const { attempt, config } = this.options.context
    if (config.timeoutMs === 0) return undefined
    const everyMs = Math.min(MAX_WATCH_MS, config.timeoutMs / 4)
    let [lastActivity, silentMs] = [-1, 0]
    return setInterval(() => {
      const { activity } = attempt.environment.workerState.heartbeat()
      silentMs = activity === lastActivity ? silentMs + everyMs : 0
      lastActivity = activity
      if (silentMs < config.timeoutMs) return
      const advice = 'Print reporter:status:… to stderr during long work, or raise mapreduce.task.timeout'
      this.failWith(`timed out: it read and wrote nothing for ${config.timeoutMs / 1000} s. ${advice}`)
    }, everyMs)
  }

  private failWith(problem: string): void {
    this.fail(new CommandError(problem))
  }

  private fail(cause: unknown): undefined {
    this.failure ??= { cause }
    this.process.kill('SIGKILL')
    this.streams[0].destroy()
    this.streams[1].destroy()
  }

  private explain(problem: string, advice?: string): BulkError {
    const { role, words, context } = this.options
    // The working folder is gone by the time anyone reads this, and its name differs with each attempt.
    const tail = this.log.tail().map((line) => line.replaceAll(context.folder + sep, ''))
    const command = sampleOf(words.join(' '))
    const headline = `${context.taskName}: the ${role} \`${command}\` ${printable(problem)}.`
    const stderr = tail.length > 0 ? ['Its last lines on stderr:', ...tail] : []
    return new BulkError([headline, ...stderr, ...(advice ? [advice] : [])].join('\n'))
  }
}
