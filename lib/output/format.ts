// What an OutputFormat is: a way to turn pairs into bytes, synchronously, as they are emitted.

import { ByteWriter } from '../bytes/byte-writer.js'
import type { Key } from '../bytes/keys.js'
import type { Block } from '../kernel/block.js'

/** Where a format writes. The engine empties it between calls, so keep no offset into it. */
export class OutputBuffer extends ByteWriter {
  /** The file's header, if it has one. */
  header?: Buffer

  /**
   * Declares all that has been written so far to be the header. A part whose header differs from
   * another's fails the job. When parts are joined into one stream, as on stdout, it is written once.
   */
  endHeader(): void {
    this.header = Buffer.from(this.written())
    this.at = 0
  }
}

/** Writes one file. A call that throws must leave the writer usable; the engine discards its bytes. */
export interface PairWriter {
  /** Throws, saying what to do instead, if the format cannot hold the pair. */
  write(key: Key, value: unknown): void
  /** Writes a plain object whose fields are columns, for `write()`. Absent if the format has no columns. */
  writeRow?(row: Record<string, unknown>): void
  /** Writes what is neither a pair nor an object, for `write()`. If absent, that is a key with no value. */
  writeLone?(value: Key): void
  /**
   * Writes a block's records from `start` on, straight from the shuffle's bytes. Their keys start after `prefixBytes`.
   * Returns where it stopped: at the block's end, or at a record that it must be given decoded.
   */
  writeEncoded?(block: Block, start: number, prefixBytes: number): number
  /** Writes whatever is still buffered. Called once, even if nothing was written. */
  end?(): void
}

/** How pairs become a file. */
export interface OutputFormat {
  readonly name: string
  open(out: OutputBuffer): PairWriter
  /** Names a task's part file, in place of `part-r-00000`. */
  partName?(phase: 'map' | 'reduce', index: number): string
  /** Whether a task that writes nothing makes no file. */
  readonly lazy?: boolean
}
