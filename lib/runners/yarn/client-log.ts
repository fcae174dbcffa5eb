// Parses what Hadoop's job client logs on stderr. That log is the one interface that every distribution
// has, and it needs no credentials beyond the user's own.

/** `2026-01-02 03:04:05,678 INFO mapreduce.Job: `, or Hadoop 2's `26/01/02 03:04:05 INFO mapreduce.Job: `. */
const LOG_PREFIX = /^[\d/-]+[ T][\d:,.]+ +([A-Z]+) +\S+: /
const STACK_FRAME = /^\s+(?:at |\.\.\. \d+ more)/
const MAX_DETAIL_LINES = 20

/** An attempt that Hadoop gave up on. */
export interface FailedAttempt {
  readonly id: string
  /** Hadoop's diagnostics, without Java's stack frames. */
  readonly details: string[]
}

/** Follows one job's log, a line at a time. */
export class ClientLog {
  /** Known a little before the job is submitted. */
  jobId?: string
  /** Where Hadoop 3 keeps the job's jar and settings. */
  stagingFolder?: string
  applicationId?: string
  trackingUrl?: string
  /** From 0 to 1. */
  map = 0
  reduce = 0
  /** Set once the cluster has ended the job. */
  outcome?: 'succeeded' | 'failed' | 'killed'
  /** Why the job failed or was refused, without Java's stack frames. */
  readonly problem: string[] = []
  readonly failedAttempts: FailedAttempt[] = []
  /** By the names that Hadoop displays. They come when the job ends. */
  readonly counters = new Map<string, number>()
  /** Takes the lines that continue the last entry. Before the first, they are the launcher's errors. */
  private continued?: (line: string) => void = (line) => addDetail(this.problem, line)

  read(line: string): void {
    const [prefix, level] = LOG_PREFIX.exec(line) ?? []
    if (prefix !== undefined) this.readEntry(level, line.slice(prefix.length))
    else if (line.startsWith('Exception in thread ')) this.startProblem(line)
    else if (!/^Streaming (?:Command|Job) Failed!/.test(line)) this.continued?.(line)
  }

  private readEntry(level: string, message: string): void {
    const found = (pattern: RegExp) => pattern.exec(message)?.[1]
    this.continued = undefined
    this.jobId ??= found(/(?:\/\.staging\/|^Submitting tokens for job: |^Running job: )(job_\w+)/)
    this.stagingFolder ??= found(/ for path: (\S*\/\.staging\/job_\w+)$/)
    this.applicationId ??= found(/^Submitted application (application_\w+)/)
    this.trackingUrl ??= found(/^The url to track the job: (\S+)/)

    const progress = /^ map (\d+)% reduce (\d+)%/.exec(message)
    const attempt = found(/^Task Id : (attempt_\w+), Status : FAILED/)
    const ending = /^Job \S+ failed with state (\w+) due to: (.*)/.exec(message)
    if (progress) {
      this.map = Number(progress[1]) / 100
      this.reduce = Number(progress[2]) / 100
    } else if (attempt) {
      const details: string[] = []
      this.failedAttempts.push({ id: attempt, details })
      this.continued = (line) => addDetail(details, line)
    } else if (ending) {
      this.outcome = ending[1] === 'KILLED' ? 'killed' : 'failed'
      this.startProblem(ending[2])
    } else if (/^Job \S+ completed successfully/.test(message)) {
      this.outcome = 'succeeded'
    } else if (/^Counters: \d+/.test(message)) {
      this.continued = (line) => this.readCounter(line)
    } else if (level === 'ERROR' && !this.outcome) {
      this.startProblem(message)
    }
  }

  private startProblem(headline: string): void {
    this.problem.length = 0
    this.continued = (line) => addDetail(this.problem, line)
    this.continued(headline)
  }

  private readCounter(line: string): void {
    const [, name, value] = /^\t\t(.*)=(-?\d+)$/.exec(line) ?? []
    if (name !== undefined) this.counters.set(name, Number(value))
  }
}

function addDetail(details: string[], line: string): void {
  if (line.trim() !== '' && !STACK_FRAME.test(line) && details.length < MAX_DETAIL_LINES)
    details.push(line.trim())
}
