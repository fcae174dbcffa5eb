// The runner's side of an input that one reader shares among the workers: see input/segments.ts.
// It keeps the reader a little ahead of the tasks, and keeps a segment's pieces until no task can need them again.

import type { Settings } from '../../base/settings.js'
import { printable } from '../../base/text.js'
import type { Piece, SegmentStart, SharingAnswer, SharingResult } from '../../input/segments.js'
import type { Phase, RunningJob, SharedTask } from '../../scheduler/phase.js'
import type { PlannedMap } from '../../task/plan.js'
import type { MapResult } from '../../task/spec.js'
import type { CallHooks } from '../../workers/pool.js'
import type { Question } from '../../workers/protocol.js'
import type { Slots } from './slots.js'

/** An input is shared if it is this much more than one worker's part of the whole. */
const WORTH_SHARING = 1.2
const SEGMENTS_PER_WORKER = 16
const MIN_SEGMENT_BYTES = 1 << 20
/** A segment may run over to the end of a row, and should still fit its slot. */
const OVERRUN_BYTES = 512 << 10
/** The minimum when `--split-size` is given. */
const SMALLEST_SEGMENT_BYTES = 4 << 10
/** A pipe cannot be opened again, so this much of its start is kept for formats that read a header. */
const PIPE_HEAD_BYTES = 16 << 20

/** A placeholder, used before anything is read. The first piece says where it really starts and ends. */
const FIRST_SEGMENT: SegmentStart = { number: 0, start: 0, linesBefore: 0 }

type Result = MapResult & { id: string; input: number }

/** What the phases of a job on this machine share. */
export interface LocalJob extends RunningJob {
  readonly slots: Slots
}

/** A segment, and what answers the questions of the task that maps it. */
export interface SegmentTask extends Pick<CallHooks, 'answer'> {
  readonly segment: SegmentStart
}

/** The tasks whose input is worth sharing, by number, each with the size of its first segments. */
export function inputsToShare(
  tasks: readonly PlannedMap[],
  { workers, splitBytes }: Pick<Settings, 'workers' | 'splitBytes'>,
  slotBytes: number,
): [index: number, segmentBytes: number][] {
  const total = tasks.reduce((sum, { weight }) => sum + (Number.isFinite(weight) ? weight : 0), 0)
  const large = [...tasks.entries()].filter(
    ([, { canShare, weight }]) => canShare && weight * workers > WORTH_SHARING * total,
  )
  if (large.length >= workers) return []
  return large.map(([index, { weight }]) => {
    if (splitBytes) return [index, Math.max(SMALLEST_SEGMENT_BYTES, splitBytes)]
    const evenBytes = Math.ceil(weight / (SEGMENTS_PER_WORKER * workers))
    return [index, Math.max(MIN_SEGMENT_BYTES, Math.min(slotBytes - OVERRUN_BYTES, evenBytes))]
  })
}

/** One shared input. Its reader starts when the first worker asks for a segment. It must be closed. */
export class SharedInput implements SharedTask<Result> {
  /** The pieces that a task may still need, in order. */
  private pieces: Piece[] = []
  private lastPiece?: Piece
  /** The segments that no task has taken yet, in order. */
  private readonly untaken: SegmentStart[] = []
  private readonly running = new Set<SegmentStart>()
  private reading?: Promise<void>
  /** How the reader ended. If it failed, the job has too, and this only wakes the tasks that are waiting. */
  private ending?: Pick<SharingResult, 'fault'> | 'stopped'
  /** How many tasks are waiting for bytes that have not been read. */
  private blockedTasks = 0
  private offered = 0
  private storedBytes = 0
  private readonly waiters: (() => void)[] = []

  constructor(
    private readonly local: LocalJob,
    private readonly phase: Phase,
    private readonly task: PlannedMap & { index: number; segmentBytes: number },
    private readonly runSegment: (task: SegmentTask) => Promise<Result>,
  ) {
    phase.output?.setSegments(task.index, Infinity)
    // A pipe may be silent for a long time, so its first task is set up meanwhile.
    if (this.file.isStream) this.offer(FIRST_SEGMENT)
  }

  async runNext(commit: (segment: number, result: Result) => Promise<void>): Promise<boolean> {
    this.reading ??= this.read().catch((error) => {
      this.phase.fail(error)
      this.stop()
    })
    while (!this.ending && !this.hasSegmentToTake) await this.nextChange()
    const segment = this.ending === 'stopped' ? undefined : this.untaken.shift()
    if (!segment) return false
    const isWhole = this.untaken.length > 0 || this.ending !== undefined
    this.running.add(segment)
    this.notify()
    try {
      if (!isWhole) await this.phase.output?.caughtUp()
      await commit(segment.number, await this.runSegment({ segment, answer: this.answer }))
    } catch (error) {
      this.stop()
      throw error
    }
    this.running.delete(segment)
    this.reportProgress()
    this.removeUnneeded()
    this.notify()
    return true
  }

  /** Stops the reader if it is still running, and waits for it to end. */
  async close(): Promise<void> {
    this.stop()
    await this.reading
    for (const piece of this.pieces.splice(0)) this.release(piece)
  }

  private get file() {
    return this.task.splits[0].file
  }

  /**
   * A segment that is still being written is taken only by a task that has the input to itself. That task may
   * follow a slow pipe for hours, so it must be at the front of the output, where it can print as it goes.
   */
  private get hasSegmentToTake(): boolean {
    return this.untaken.length > (this.running.size > 0 ? 1 : 0)
  }

  private async read(): Promise<void> {
    const { job, results } = this.local
    const { file, answer } = this
    const { input, index, segmentBytes } = this.task
    const task = { isReader: true, input: printable(file.name), answer }
    const { account, fault } = await this.phase.attempt(index, task, ({ id }, hooks) =>
      job.pool.callAside('shareInput', { id, input, file, segmentBytes, after: this.lastPiece }, hooks),
    )
    const holes = account.holeBytes > 0 && { SKIPPED_NUL_BYTES: account.holeBytes }
    results.add({ accounts: [account], counters: { BYTES_READ: account.bytes, ...holes } })
    // An input with no bytes still has its task.
    if (!this.lastPiece) this.offer(FIRST_SEGMENT)
    this.phase.output?.setSegments(index, (this.lastPiece?.segment.number ?? 0) + 1)
    this.ending ??= { fault }
    this.notify()
  }

  private readonly answer = async (question: Question): Promise<SharingAnswer | undefined> => {
    if (question.ask === 'piece') return this.pieceAt(question.at)
    if (question.ask === 'slot')
      return { slot: this.isHead(this.lastPiece?.end ?? 0) ? undefined : this.local.slots.take() }
    if (question.ask !== 'report') return undefined
    const { piece, storedBytes } = question
    const startsSegment = piece.segment.number !== this.lastPiece?.segment.number
    if (piece.start === this.lastPiece?.start) this.pieces.pop()
    this.pieces.push(piece)
    this.lastPiece = piece
    if (startsSegment) this.offer(piece.segment)
    this.storedBytes = storedBytes
    this.notify()
    // One whole segment is kept ready for the next worker that is free.
    while (startsSegment && this.untaken.length > 1 && this.blockedTasks === 0 && !this.ending)
      await this.nextChange()
    return undefined
  }

  private offer(segment: SegmentStart): void {
    if (segment.number < this.offered) return
    this.offered++
    this.untaken.push(segment)
    this.local.tracker.ledger.expect(this.task.splits)
  }

  /** The reader is ahead of the tasks, so its progress is scaled by how much of its output they have mapped. */
  private reportProgress(): void {
    const readBytes = this.lastPiece?.end
    if (this.file.isStream || !readBytes) return
    const mappedBytes = Math.min(readBytes, ...[...this.running, ...this.untaken].map(({ start }) => start))
    this.phase.progress(this.task.index, (this.storedBytes / this.file.size) * (mappedBytes / readBytes))
  }

  private async pieceAt(at: number): Promise<SharingAnswer> {
    const isRead = () => (this.lastPiece?.end ?? 0) > at || this.ending !== undefined
    if (!isRead()) {
      this.blockedTasks++
      this.notify()
      while (!isRead()) await this.nextChange()
      this.blockedTasks--
    }
    const piece = this.pieces.find(({ end }) => end > at)
    if (piece) return { piece, isLost: typeof piece.place === 'number' && this.local.slots.areLost }
    if (this.ending === 'stopped') throw new Error('the reader of the input was stopped')
    return { fault: this.ending?.fault }
  }

  private removeUnneeded(): void {
    const needed = [...this.running, ...this.untaken, this.lastPiece?.segment]
    const neededFrom = Math.min(...needed.map((segment) => segment?.start ?? 0))
    const isNeeded = ({ start, end }: Piece) => end > neededFrom || this.isHead(start)
    for (const piece of this.pieces) if (!isNeeded(piece)) this.release(piece)
    this.pieces = this.pieces.filter(isNeeded)
  }

  private isHead(at: number): boolean {
    return this.file.isStream && at < PIPE_HEAD_BYTES
  }

  private release({ place }: Piece): void {
    if (typeof place === 'number') this.local.slots.release(place)
    else this.local.job.store.scratch.remove(place.path)
  }

  private stop(): void {
    this.ending = 'stopped'
    this.notify()
  }

  private nextChange(): Promise<void> {
    return new Promise((wake) => this.waiters.push(wake))
  }

  private notify(): void {
    for (const wake of this.waiters.splice(0)) wake()
  }
}
