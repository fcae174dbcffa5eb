// One step as one YARN application, followed until it ends. Hadoop would try a failing task four times
// whatever the cause, so an application whose failure is certain is killed here instead.

import { json } from 'node:stream/consumers'
import { message, spell } from '../../base/message.js'
import type { SubmittedJob } from '../../scheduler/submitted-job.js'
import type { TaskResults } from '../../scheduler/task-results.js'
import type { Tracker } from '../../scheduler/tracker.js'
import { hdfs } from '../../storage/hdfs/hdfs.js'
import { inside } from '../../storage/paths.js'
import { errorOf, type Failure, lostWorker } from '../../workers/failure.js'
import { isPermanent } from '../../workers/retry.js'
import type { ClientLog, FailedAttempt } from './client-log.js'
import { attemptProblem, jobProblem, whereLogsAre } from './diagnosis.js'
import { type Hadoop, runStreaming } from './hadoop-client.js'
import type { AttemptInfo, FailureReport } from './protocol.js'

/** Riffle's names for the counters that only Hadoop can keep. */
const HADOOP_COUNTERS = {
  'Reduce shuffle bytes': 'REDUCE_SHUFFLE_BYTES',
  'Killed map tasks': 'NUM_KILLED_MAPS',
  'Killed reduce tasks': 'NUM_KILLED_REDUCES',
}

/** Any other error, such as a full disk, may be caused by the machine, and Hadoop can try another. */
const JOB_ERRORS = ['UsageError', 'InputError', 'JobError']

/** What the steps of one job share. */
export interface YarnJob {
  readonly job: SubmittedJob
  readonly tracker: Tracker
  readonly hadoop: Hadoop
  /** The job's staging folder in HDFS. */
  readonly hdfsFolder: string
  /** Called whenever the cluster has taken an application. */
  accepted(): void
  /** The machines that have run a task, which stand for the local runner's workers. */
  readonly hosts: string[]
  readonly results: TaskResults
}

/** Adds an attempt that has ended to the job's status. */
export function recordAttempt({ tracker, hosts }: YarnJob, info: AttemptInfo, error?: string): void {
  const { id, host, input, startedAt, finishedAt } = info
  const phase = id.includes('_m_') ? 'map' : 'reduce'
  if (!hosts.includes(host)) hosts.push(host)
  const attempt = tracker.attemptStarted({ id, phase, input, worker: hosts.indexOf(host) }, startedAt)
  tracker.attemptEnded(attempt, error === undefined ? 'succeeded' : 'failed', error, finishedAt)
}

export class Application {
  private readonly killer = new AbortController()
  /** By task. */
  private readonly lastFailures = new Map<string, Failure>()
  private readonly reports = new Map<string, FailureReport>()
  private attemptsSeen = 0
  private reportsRead = Promise.resolve()

  constructor(
    private readonly yarn: YarnJob,
    private readonly failuresFolder: string,
  ) {}

  /** Resolves if the application succeeds. However it settles, the application has ended. */
  async run(args: readonly string[]): Promise<void> {
    const { job, hadoop, tracker } = this.yarn
    const signal = AbortSignal.any([job.signal, this.killer.signal])
    const { log, exitCode } = await runStreaming(hadoop, args, {
      signal,
      onLine: (_, log) => this.follow(log),
    })
    const failed = await this.failedAttempts(log)
    for (const report of failed)
      recordAttempt(this.yarn, report, spell(report.failure.message, tracker.audience))
    for (const [hadoopName, name] of Object.entries(HADOOP_COUNTERS)) {
      const count = log.counters.get(hadoopName)
      if (count !== undefined) tracker.count(name, count)
    }
    if (exitCode === 0) return

    job.signal.throwIfAborted()
    const task = /^Task failed task(\w+)/.exec(log.problem[0] ?? '')?.[1]
    const failure: Failure | undefined =
      this.killer.signal.reason ?? failed.findLast(({ id }) => id.startsWith(`attempt${task}_`))?.failure
    if (!failure) throw jobProblem(log, job.settings)
    throw errorOf({ ...failure, message: message`${failure.message}\n${whereLogsAre(log)}` })
  }

  /** Hadoop's client never mentions the attempt with which a task fails for good, but its report is there. */
  private async failedAttempts(log: ClientLog): Promise<FailureReport[]> {
    await this.reportsRead
    const reported = log.outcome === 'failed' ? await hdfs.list(this.failuresFolder).catch(() => []) : []
    for (const { name: id } of reported) if (!this.reports.has(id)) await this.readFailureReport(id)
    const lost = log.failedAttempts.filter(({ id }) => !this.reports.has(id)).map(reportFor)
    return [...lost, ...this.reports.values()]
  }

  private follow(log: ClientLog): void {
    const { tracker, accepted } = this.yarn
    tracker.id = log.applicationId ?? tracker.id
    tracker.trackingUrl = log.trackingUrl ?? tracker.trackingUrl
    if (log.trackingUrl) accepted()
    // Hadoop shows a failed job as complete, a moment before it says that it failed.
    if (log.map < 1 || log.reduce < 1) tracker.advance({ map: log.map, reduce: log.reduce })
    for (const { id } of log.failedAttempts.slice(this.attemptsSeen)) {
      this.reportsRead = this.reportsRead.then(() => this.readFailureReport(id))
    }
    this.attemptsSeen = log.failedAttempts.length
  }

  private async readFailureReport(id: string): Promise<void> {
    const reading = json(hdfs.read(inside(this.failuresFolder, id), 0, Infinity)) as Promise<FailureReport>
    const report = await reading.catch(() => undefined)
    if (!report) return
    this.reports.set(id, report)
    const { failure } = report
    const task = id.replace(/_\d+$/, '')
    const isJobFault = JOB_ERRORS.includes(failure.name)
    if (isJobFault && isPermanent(failure, this.lastFailures.get(task))) this.killer.abort(failure)
    this.lastFailures.set(task, failure)
  }
}

/** An attempt that was lost or never started left no report, so one is made from Hadoop's diagnostics. */
function reportFor(attempt: FailedAttempt): FailureReport {
  const now = Date.now()
  const failure = lostWorker('crash', attemptProblem(attempt))
  return { id: attempt.id, host: '', input: '', startedAt: now, finishedAt: now, failure }
}
