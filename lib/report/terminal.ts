// A job's progress on stderr: a bar on a terminal, plain lines elsewhere.

import type { JobStatus, Progress } from '../status.js'
import { lossesOf, summaryOf } from './summary.js'

/** A job that ends sooner shows only its summary. */
const BAR_EVERY_MS = 200
const LINE_EVERY_MS = 2000
const CLEAR_LINE = '\r\x1b[K'

/** What the report needs of a job. */
export interface Followed {
  readonly progress: Progress
  readonly trackingUrl?: string
  readonly status: JobStatus
}

/** Follows a job until `finish` is called. */
export class TerminalReport {
  private readonly timer: NodeJS.Timeout
  private readonly quiet: boolean
  private readonly drawsBar: boolean
  private readonly startedAt = Date.now()
  private lineAt = this.startedAt
  private shown = ''
  private url?: string

  constructor(
    private readonly job: Followed,
    private readonly stream: NodeJS.WriteStream,
  ) {
    this.quiet = job.status.settings.quiet
    this.drawsBar = stream.isTTY && process.env.TERM !== 'dumb'
    this.timer = setInterval(() => this.update(), BAR_EVERY_MS)
    // Results that go to the same terminal must not land on the bar's line.
    if (this.drawsBar && process.stdout.isTTY) this.resultsWritten = process.stdout.bytesWritten
  }

  private readonly resultsWritten?: number

  finish(): void {
    clearInterval(this.timer)
    this.clearBar()
    const { status } = this.job
    if (status.state !== 'succeeded') return
    for (const line of lossesOf(status)) this.stream.write(`${line}\n`)
    if (!this.quiet) this.stream.write(`${summaryOf(status)}\n`)
  }

  private update(): void {
    const { progress, trackingUrl } = this.job
    if (trackingUrl !== this.url) {
      this.clearBar()
      this.stream.write(`Tracking URL: ${trackingUrl}\n`)
      this.url = trackingUrl
    }
    if (this.quiet) return
    if (this.drawsBar) this.drawBar(progress)
    else if (Date.now() - this.lineAt >= LINE_EVERY_MS && wordsFor(progress) !== this.shown) {
      this.shown = wordsFor(progress)
      this.lineAt = Date.now()
      this.stream.write(`${this.shown}\n`)
    }
  }

  private drawBar(progress: Progress): void {
    if (this.resultsWritten !== undefined && process.stdout.bytesWritten !== this.resultsWritten) {
      this.shown = ''
      return
    }
    const words = ` ${wordsFor(progress)}  ${((Date.now() - this.startedAt) / 1000).toFixed(0)} s`
    const width = Math.max(0, Math.min(40, (this.stream.columns || 80) - words.length - 2))
    const filled = Math.round(width * (progress.reduce > 0 ? progress.reduce : progress.map))
    this.shown = '█'.repeat(filled) + '░'.repeat(width - filled) + words
    // The cursor goes back to the start, so that whatever the job prints overwrites the bar.
    this.stream.write(`${CLEAR_LINE}${this.shown}\r`)
  }

  private clearBar(): void {
    if (this.drawsBar && this.shown) this.stream.write(CLEAR_LINE)
    this.shown = ''
  }
}

function wordsFor({ map, reduce, step, steps }: Progress): string {
  const percent = (fraction: number) => `${Math.floor(100 * fraction)}%`
  return `${steps > 1 ? `step ${step}/${steps} ` : ''}map ${percent(map)} reduce ${percent(reduce)}`
}
