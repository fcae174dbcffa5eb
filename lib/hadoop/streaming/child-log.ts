// A command's stderr: counters and status lines are taken out, and the last of the rest are kept.

import type { Readable } from 'node:stream'
import split2 from 'split2'
import { messageOf } from '../../base/errors.js'
import { printable } from '../../base/text.js'
import type { Task } from '../../task/definition.js'
import type { CommandConfig } from './spec.js'

const KEPT_LINES = 20
const KEPT_CHARS = 500
/** A longer line is skipped, so that a flood with no line breaks takes no memory. */
const LINE_LIMIT = { maxLength: 64 << 10, skipOverflow: true }
const COUNTER = /^counter:([^,]*),([^,]*),([+-]?\d+)$/

/** Reads a command's stderr as fast as it comes. */
export class ChildLog {
  /** Resolves at the end of the stream. */
  readonly ended: Promise<void>
  /** Why a counter could not be kept. */
  problem?: string
  private readonly lines: string[] = []

  constructor(
    stderr: Readable,
    private readonly config: CommandConfig,
    private readonly reporter: Pick<Task, 'count' | 'status'>,
  ) {
    const lines = split2(/\r\n?|\n/, (line) => void this.read(line), LINE_LIMIT)
    stderr.pipe(lines, { end: false }).resume()
    // Flush on close: if the stream is cut off, its unfinished last line often explains the failure.
    stderr.on('close', () => lines.end())
    this.ended = new Promise((resolve) => lines.on('close', resolve))
  }

  /** The last lines, indented and safe to print. */
  tail(): string[] {
    return this.lines.map((line) => `  ${printable(line.replaceAll('\t', '  '))}`)
  }

  private read(line: string): void {
    const { reporterPrefix, verbose } = this.config
    if (line === '') return
    if (line.startsWith(reporterPrefix) && this.report(line.slice(reporterPrefix.length).trim())) return
    if (verbose) process.stderr.write(`${printable(line)}\n`)
    this.lines.push(line.length > KEPT_CHARS ? `${line.slice(0, KEPT_CHARS)}…` : line)
    if (this.lines.length > KEPT_LINES) this.lines.shift()
  }

  private report(text: string): boolean {
    if (text.startsWith('status:')) {
      this.reporter.status(text.slice('status:'.length).trim())
      return true
    }
    const [, group, name, amount] = COUNTER.exec(text) ?? []
    if (amount === undefined) return false
    try {
      this.reporter.count(`${group}.${name}`, Number(amount))
    } catch (error) {
      this.problem ??= messageOf(error)
    }
    return true
  }
}
