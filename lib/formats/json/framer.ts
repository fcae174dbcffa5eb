// Finds the records in the bytes of a JSON file. The walker checks all that lies between them, and the kernel finds
// where each ends. Only one unfinished record is held, and nothing that is found depends on how the bytes arrive.

import { countGarbage } from '../../base/gc.js'
import { formatOption, type Message, message } from '../../base/message.js'
import { ByteWriter } from '../../bytes/byte-writer.js'
import {
  type BadRecord,
  badRecord,
  DamageError,
  type LinePlace,
  type Place,
  RAISE_MAX_RECORD,
  rejectOversized,
  type SplitSource,
  UnfinishedError,
} from '../../input/format.js'
import { JSON_WINDOW_BYTES, JsonEnds } from '../../kernel/json-ends.js'
import { arraysIn } from './array-paths.js'
import type { Role, Selection } from './selection.js'
import { Stretch } from './stretch.js'
import { firstFault, isSpace, SyntaxFault, Walker } from './walker.js'

const CR = 0x0d
/** Puts a walker where a record must follow, and after it a comma or a bracket. */
const BEFORE_ELEMENT = '[0,'

/** A file's records, a stretch at a time. Those before a fault are yielded before it is thrown. */
export async function* stretchesOf(source: SplitSource, selection: Selection): AsyncGenerator<Stretch> {
  const framer = new Framer(source, selection)
  for await (const chunk of source.bytes) {
    for (let at = 0; at < chunk.length; at += JSON_WINDOW_BYTES)
      yield* framer.add(chunk.subarray(at, at + JSON_WINDOW_BYTES))
  }
  framer.end()
}

/** A record that did not parse, at the place of its fault. */
export function malformed(stretch: Stretch, index: number, record: BadRecord): BadRecord {
  const [start, end] = stretch.bounds.slice(2 * index, 2 * index + 2)
  const fault = firstFault(stretch.raw.bytes, start, Math.min(end + 1, stretch.raw.at), BEFORE_ELEMENT)
  if (!fault) return { ...record, place: stretch.placeAt(start), hasEnded: true }
  const place = stretch.placeAt(fault.at)
  return { ...badRecord(place, record.text, notJson(fault, place)), hasEnded: true }
}

const notJson = (fault: SyntaxFault, { offset }: Place) =>
  `it is not JSON at byte ${offset}: ${fault.message}`

class Framer {
  private readonly walker = new Walker()
  private readonly ends = new JsonEnds()
  /** The bytes that are in no stretch yet, and their place. Positions count from there. */
  private raw = new ByteWriter(0)
  private place: LinePlace
  private bounds: number[] = []
  /** Rejections wait for their stretch, which knows their lines. */
  private rejections: ((stretch: Stretch) => void)[] = []

  /** What the kernel is following. Undefined between records, where the walker is. */
  private role?: Role
  /** Where the unfinished record starts, or the space before it. */
  private start = 0
  private isFirstElement = false
  private hasRecords = false
  /** Whether the unfinished record was too long, and is not kept. */
  private isDropped = false

  constructor(
    private readonly source: SplitSource,
    private readonly selection: Selection,
  ) {
    this.place = { offset: source.start, line: 1 }
  }

  *add(window: Buffer): Generator<Stretch> {
    const { raw } = this
    let at = raw.at
    let fault: SyntaxFault | undefined
    this.ends.load(window, at)
    raw.append(window)
    try {
      while (at < raw.at) at = this.role ? this.findRecords(at) : this.findRole(at)
      if (this.role) this.checkLength(raw.at)
    } catch (error) {
      if (!(error instanceof SyntaxFault)) throw error
      fault = error
    }

    // A CR at the end may be half of one line break.
    const unneeded = raw.bytes[raw.at - 1] === CR ? raw.at - 1 : raw.at
    const length = fault ? raw.at : this.role && !this.isDropped ? Math.min(this.start, unneeded) : unneeded
    if (length === 0) return
    const stretch = this.cut(length)
    for (const reject of this.rejections.splice(0)) reject(stretch)
    if (stretch.bounds.length > 0) yield stretch
    if (fault) throw damageAt(stretch, fault)
  }

  end(): void {
    if (!this.role && this.walker.depth === 0) return
    const fault = this.role && !this.isDropped ? this.faultBefore(this.raw.at) : undefined
    const { at } = this.raw
    const { start } = this
    const isLaterDocument = this.role === 'record' && this.hasRecords && !this.isDropped
    const stretch = this.cut(at)
    if (fault) throw damageAt(stretch, fault)
    const problem = 'the JSON is cut short: it ends before its last bracket'
    // A log grows by whole documents, and a first document or an array that is still open is no log.
    if (isLaterDocument) throw new UnfinishedError(problem, stretch.placeAt(start))
    throw new DamageError(problem, stretch.placeAt(at))
  }

  private findRole(from: number): number {
    const { walker, selection, raw } = this
    const at = walker.walk(raw.bytes, from, raw.at)
    if (!walker.landmark) return at
    this.role = selection.roleAt(walker)
    this.isFirstElement = true
    this.start = this.role === 'record' ? at - 1 : at
    if (this.role === 'record') walker.leave()
    if (this.role === 'records') walker.passElements()
    const reason = walker.depth === 0 && selection.endDocument?.()
    if (reason) this.rejectDocument(at, reason)
    return this.start
  }

  /** All that is still held of it is its last bracket, before `end`. */
  private rejectDocument(end: number, reason: Message): void {
    const text = this.raw.bytes.subarray(end - 1, end)
    this.rejections.push((stretch) =>
      this.source.reject({ ...badRecord(stretch.placeAt(end - 1), text, reason), hasEnded: true }),
    )
  }

  private findRecords(from: number): number {
    const { ends, raw } = this
    const isInArray = this.role === 'records'
    const stop = ends.find(from, isInArray, (end) => {
      this.endRecord(end)
      this.start = isInArray ? end + 1 : end
    })
    if (stop === raw.at && (isInArray || ends.isOpen)) return stop
    if (ends.isOpen) {
      this.checkLength(stop)
      const fault = this.isDropped ? undefined : this.faultBefore(stop + 1)
      throw fault ?? new SyntaxFault('expected a closing quote, but found the end of the line', stop)
    }
    if (isInArray) {
      this.checkLength(stop)
      if (!this.isFirstElement || this.isDropped || this.start < stop) this.endRecord(stop)
    }
    this.role = undefined
    return stop
  }

  private endRecord(end: number): void {
    this.checkLength(end)
    if (!this.isDropped) this.bounds.push(this.start, end)
    this.isDropped = this.isFirstElement = false
    this.hasRecords = true
  }

  /** Passes the space before the unfinished record, and drops the record if it is too long by `end`. */
  private checkLength(end: number): void {
    if (this.isDropped) return
    const { bytes } = this.raw
    while (this.start < end && isSpace(bytes[this.start])) this.start++
    if (end - this.start > this.source.maxRecordBytes) this.dropRecord()
  }

  private dropRecord(): void {
    const { source, start } = this
    const { bytes } = this.raw
    const end = start + source.maxRecordBytes
    // A lost quote or bracket makes one record of all that follow.
    const fault = this.faultBefore(end)
    if (fault) throw fault
    const arrays = this.role === 'record' ? arraysIn(bytes, start, end) : undefined
    const advice: Message =
      arrays?.isEmpty === false
        ? message`${RAISE_MAX_RECORD}, or give ${formatOption('records', undefined)} one of its arrays: ${String(arrays)}`
        : RAISE_MAX_RECORD
    this.rejections.push((stretch) =>
      rejectOversized(source, stretch.placeAt(start), bytes.subarray(start, end), advice),
    )
    this.isDropped = true
  }

  private faultBefore(end: number): SyntaxFault | undefined {
    return firstFault(this.raw.bytes, this.start, end, BEFORE_ELEMENT)
  }

  /** Gives up the first `length` bytes. A stretch keeps its memory, so the rest moves on to a new buffer. */
  private cut(length: number): Stretch {
    const { raw } = this
    const stretch = new Stretch(raw, length, this.place, this.bounds)
    countGarbage(raw.bytes.length)
    this.raw = new ByteWriter(raw.at - length + Math.min(raw.at, JSON_WINDOW_BYTES))
    this.raw.copy(raw, length, raw.at)
    this.place = stretch.placeAt(length)
    this.bounds = []
    this.start -= length
    return stretch
  }
}

function damageAt(stretch: Stretch, fault: SyntaxFault): DamageError {
  const place = stretch.placeAt(fault.at)
  return new DamageError(notJson(fault, place), place)
}
