// A job's progress on stderr: bars on a terminal, plain lines elsewhere. Neither mixes with results.

import { fstatSync } from 'node:fs'
import { isatty } from 'node:tty'
import { styleText } from 'node:util'
import type { JobStatus, Progress } from '../task/status.js'
import { formatElapsed, formatProgress } from './figures.js'
import { livePageNote, lossesOf, summaryOf } from './summary.js'

/** A job that ends before the first update shows only its summary. */
const BAR_EVERY_MS = 200
const LINE_EVERY_MS = 2000
const CLEAR_LINE = '\r\x1b[K'
const MAX_BAR_COLUMNS = 22
const PHASES = ['map', 'reduce'] as const
const COLOURS = { map: 'blue', reduce: 'yellow' } as const

interface ReportedJob {
  readonly progress: Progress
  readonly trackingUrl?: string
  readonly status: JobStatus
}

/** Shows a job's progress until `finish` is called. */
export class TerminalReport {
  private readonly timer: NodeJS.Timeout
  private readonly startedAt = Date.now()
  private readonly stopWatching?: () => void
  private mode: 'bars' | 'lines' | 'silent'
  private lineAt = this.startedAt
  private lastLine = ''
  private showsBars = false
  private url?: string

  /** `results` is where the job's output may go, if that can reach the same screen. */
  constructor(
    private readonly job: ReportedJob,
    private readonly stream: NodeJS.WriteStream,
    results = fstatSync(1).isFile() ? undefined : process.stdout,
  ) {
    const { quiet, input, inspectBrk } = job.status.settings
    const readsKeyboard = isatty(0) && Object.values(input).flat().includes('-')
    const canDraw = stream.isTTY && process.env.TERM !== 'dumb'
    this.mode = quiet || readsKeyboard || inspectBrk ? 'silent' : canDraw ? 'bars' : 'lines'
    this.timer = setInterval(() => this.update(), BAR_EVERY_MS)
    if (this.mode !== 'bars' || !results) return
    // Even through a pipe, as with `| head`, results may land on the bars' line. So the bars stop.
    this.stopWatching = beforeFirstWrite(results, () => {
      this.clearBars()
      this.mode = 'silent'
    })
  }

  /** Clears the progress, and prints the summary. If the job failed, the caller prints the error. */
  finish(): void {
    clearInterval(this.timer)
    this.stopWatching?.()
    this.clearBars()
    const { status } = this.job
    if (status.state !== 'succeeded') return
    for (const line of lossesOf(status)) this.stream.write(`${line}\n`)
    if (!status.settings.quiet && !status.outputClosed) this.stream.write(`${summaryOf(status)}\n`)
  }

  private update(): void {
    const { progress, trackingUrl } = this.job
    if (trackingUrl !== this.url) {
      this.clearBars()
      this.stream.write(`Tracking URL: ${trackingUrl}\n`)
      const { status } = this.job
      if (status.settings.ui && !status.settings.quiet) this.stream.write(`${livePageNote(status)}\n`)
      this.url = trackingUrl
    }
    if (this.mode === 'bars') this.drawBars(progress)
    else if (this.mode === 'lines') this.writeLine(progress)
  }

  private writeLine(progress: Progress): void {
    const line = progressText(progress)
    if (Date.now() - this.lineAt < LINE_EVERY_MS || line === this.lastLine) return
    this.lastLine = line
    this.lineAt = Date.now()
    this.stream.write(`${line}\n`)
  }

  private drawBars(progress: Progress): void {
    // A line that wrapped could not be cleared.
    const room = (this.stream.columns || 80) - 1
    const elapsed = formatElapsed(Date.now() - this.startedAt)
    const wordColumns = `${stepOf(progress)}map  100%  reduce  100%  59 min 59 s`.length
    const columns = Math.min(MAX_BAR_COLUMNS, Math.floor((room - wordColumns) / 2))
    const bars = () => PHASES.map((phase) => this.barOf(phase, progress[phase], columns)).join('  ')
    const line =
      columns < 4
        ? progressText(progress).slice(0, room)
        : `${stepOf(progress)}${bars()}  ${styleText('dim', elapsed, { stream: this.stream })}`
    // The cursor goes back to the start, so that whatever the job prints overwrites the bars.
    this.stream.write(`${CLEAR_LINE}${line}\r`)
    this.showsBars = true
  }

  private barOf(phase: (typeof PHASES)[number], fraction: number, columns: number): string {
    const filled = Math.floor(columns * fraction)
    const done = styleText(COLOURS[phase], '━'.repeat(filled), { stream: this.stream })
    const left = styleText('dim', '─'.repeat(columns - filled), { stream: this.stream })
    return `${phase} ${done}${left} ${formatProgress(fraction).padStart(4)}`
  }

  private clearBars(): void {
    if (this.showsBars) this.stream.write(CLEAR_LINE)
    this.showsBars = false
  }
}

/** A stream has no event for a write, so this wraps the method. Returns a function that unwraps it. */
function beforeFirstWrite(stream: NodeJS.WriteStream, action: () => void): () => void {
  const { write } = stream
  const restore = () => {
    if (stream.write === intercept) stream.write = write
  }
  function intercept(...args: unknown[]): boolean {
    restore()
    action()
    return Reflect.apply(write, stream, args)
  }
  stream.write = intercept
  return restore
}

const stepOf = ({ step, steps }: Progress) => (steps > 1 ? `step ${step}/${steps} ` : '')

function progressText(progress: Progress): string {
  return `${stepOf(progress)}map ${formatProgress(progress.map)} reduce ${formatProgress(progress.reduce)}`
}
