// Gathers lines of the input, and lines that were joined, into one batch. An unbroken stretch is not copied.

import { ByteBatch } from '../../bytes/byte-batch.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import type { LinePlace } from '../../input/format.js'
import type { Memory } from '../../kernel/block.js'
import { type Lines, scanLines } from '../../kernel/scan.js'

const LF = 0x0a
const CR = 0x0d
/** A runtime ends lines only here. A CR is part of a message, as of a progress bar. */
export const LINE_END = Buffer.of(LF)

/** Lines, and the number of the first. */
export type NumberedLines = readonly [lines: ByteBatch, firstLine: number]

/** Lines that were copied together, each of which still has its place in the file. */
class MovedLines extends ByteBatch {
  constructor(
    memory: Memory,
    lines: Lines,
    private readonly places: readonly LinePlace[],
  ) {
    super(memory, lines, 0)
  }

  override offsetOf(index: number): number {
    return this.places[index].offset
  }

  override linesBefore(index: number): number {
    return this.places[index].line - this.places[0].line
  }

  override slice(from: number, to: number): ByteBatch {
    return new MovedLines(this, super.slice(from, to), this.places.slice(from, to))
  }
}

/** Moves the end of each line before its CR, if it has one. The batch must be new. */
export function trimCarriageReturns(lines: ByteBatch): ByteBatch {
  const { bytes, bounds, count } = lines
  for (let end = 1; end < 2 * count; end += 2)
    if (bytes[bounds[end] - 1] === CR && bounds[end] > bounds[end - 1]) bounds[end]--
  return lines
}

export class LineList {
  /** The rows `[from, to)` of a batch, which follow whatever has been copied. */
  private stretch?: {
    readonly batch: ByteBatch
    readonly firstLine: number
    readonly from: number
    to: number
  }
  private copied?: ByteWriter
  private places: LinePlace[] = []

  /** Adds a row of a batch whose first line has this number. */
  keep(batch: ByteBatch, row: number, firstLine: number): void {
    if (this.stretch?.batch === batch && this.stretch.to === row) {
      this.stretch.to++
      return
    }
    this.copyStretch()
    this.stretch = { batch, firstLine, from: row, to: row + 1 }
  }

  add(line: Buffer, place: LinePlace): void {
    this.copyStretch()
    this.copy(line)
    this.places.push(place)
  }

  take(): NumberedLines | undefined {
    if (!this.copied) return this.takeStretch()
    this.copyStretch()
    const { copied, places } = this
    this.copied = undefined
    this.places = []
    const lines = new MovedLines(copied, scanLines(copied.written(), { delimiter: LINE_END }), places)
    return [trimCarriageReturns(lines), places[0].line]
  }

  private takeStretch(): NumberedLines | undefined {
    if (!this.stretch) return undefined
    const { batch, firstLine, from, to } = this.stretch
    this.stretch = undefined
    return [batch.slice(from, to), firstLine + from]
  }

  private copyStretch(): void {
    const stretch = this.takeStretch()
    if (!stretch) return
    const [lines, firstLine] = stretch
    this.copy(lines.content)
    for (let row = 0; row < lines.count; row++)
      this.places.push({ offset: lines.offsetOf(row), line: firstLine + row })
  }

  private copy(lines: Buffer): void {
    this.copied ??= new ByteWriter(lines.length + 1)
    this.copied.append(lines)
    if (lines.at(-1) !== LF) this.copied.byte(LF)
  }
}
