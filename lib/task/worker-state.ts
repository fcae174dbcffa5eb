// A worker's state in shared memory, so that it can be read while the worker spins, or after it has died.

import { ByteWriter } from '../bytes/byte-writer.js'
import type { Memory } from '../kernel/block.js'

const BEATS = 0
const SPLIT = 1
const BATCH_START = 2
const INDEX = 3
const PROGRESS = 4
const KEY_BYTES = 5
const SHORT_OF_MEMORY = 6
const CORES_ARE_BUSY = 7
/** Two words, which hold one float. */
const RECORDS = 8
const RUN_KIB = 10
const WORDS = 11

const MAX_KEY_BYTES = 256
const PROGRESS_STEPS = 1 << 20
const NONE = -1

/** What a worker was doing at one moment. */
export interface Heartbeat {
  /** Changes whenever the worker makes progress. */
  readonly activity: number
  /** From 0 to 1. */
  readonly progress: number
  /** How many records the call under way has mapped. */
  readonly records: number
  /** The record being mapped: its split's number in the task, and its own in the split. */
  readonly record?: { readonly split: number; readonly ordinal: number }
  /** The bytes of the key being reduced, unless it is very long. */
  readonly key?: Uint8Array
}

/** Written by one worker, and read by its supervisor. */
export class WorkerState {
  onGcRequest = () => {}
  private readonly words: Int32Array
  private readonly records: Float64Array
  private readonly key = new ByteWriter(MAX_KEY_BYTES)

  constructor(readonly shared = new SharedArrayBuffer(4 * WORDS + 2 * MAX_KEY_BYTES)) {
    this.words = new Int32Array(shared, 0, WORDS)
    this.records = new Float64Array(shared, 4 * RECORDS, 1)
    this.key.bytes = Buffer.from(shared, 4 * WORDS)
    this.key.view = new DataView(shared, 4 * WORDS)
  }

  /** The number, within its batch, of the record being mapped. */
  get index(): number {
    return this.words[INDEX]
  }

  set index(index: number) {
    this.words[INDEX] = index
  }

  set progress(fraction: number) {
    this.words[PROGRESS] = Math.min(1, fraction) * PROGRESS_STEPS
  }

  /** Whether the job's workers are using every core. Set by the supervisor. */
  get coresAreBusy(): boolean {
    return this.words[CORES_ARE_BUSY] === 1
  }

  set coresAreBusy(busy: boolean) {
    this.words[CORES_ARE_BUSY] = Number(busy)
  }

  /** The memory that it has ever taken for runs. A run counts from before it is made. */
  get runBytes(): number {
    return 1024 * this.words[RUN_KIB]
  }

  set runBytes(bytes: number) {
    this.words[RUN_KIB] = bytes / 1024
  }

  /** Records a heartbeat, and frees memory if the supervisor has asked for that. */
  markAlive(): void {
    this.words[BEATS]++
    if (this.words[SHORT_OF_MEMORY] === 0) return
    this.words[SHORT_OF_MEMORY] = 0
    this.onGcRequest()
  }

  requestGc(): void {
    this.words[SHORT_OF_MEMORY] = 1
  }

  startBatch(split: number, recordsBefore: number): void {
    this.words[SPLIT] = split
    this.words[BATCH_START] = recordsBefore
    this.words[INDEX] = 0
    this.markAlive()
  }

  /** Counts the records of a batch that has been mapped. */
  countRecords(count: number): void {
    this.records[0] += count
  }

  /** Resets the progress, so that the next call starts from zero. */
  endCall(): void {
    this.idle()
    this.words[PROGRESS] = this.records[0] = 0
  }

  startKey(from: Memory, start: number, end: number): void {
    this.key.at = 0
    if (end - start <= MAX_KEY_BYTES) this.key.copy(from, start, end)
    this.words[KEY_BYTES] = this.key.at
    this.words[INDEX]++
  }

  /** Records that no job code is working on a record or a key. */
  idle(): void {
    this.words[SPLIT] = NONE
    this.words[KEY_BYTES] = 0
  }

  heartbeat(): Heartbeat {
    const { words } = this
    return {
      activity: words[BEATS] * 2 ** 20 + words[INDEX],
      progress: words[PROGRESS] / PROGRESS_STEPS,
      records: this.records[0] + (words[SPLIT] === NONE ? 0 : words[INDEX]),
      record:
        words[SPLIT] === NONE
          ? undefined
          : { split: words[SPLIT], ordinal: (words[BATCH_START] >>> 0) + words[INDEX] },
      key: words[KEY_BYTES] === 0 ? undefined : Uint8Array.from(this.key.bytes.subarray(0, words[KEY_BYTES])),
    }
  }
}
