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
  /** Throws what `write` would, but writes nothing. It lets `--skip-bad` work with a writer that buffers. */
  check?(key: Key, value: unknown): void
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
  /** `folder` is the file's partition, if it has one. */
  open(out: OutputBuffer, folder?: string): PairWriter
  /** Names a task's part file, in place of `part-r-00000`. */
  partName?(phase: 'map' | 'reduce', index: number): string
  /** Whether a task that writes nothing makes no file. */
  readonly lazy?: boolean
  /** With the dot. The files in partitions get it, and every file of a `sealed` format. */
  readonly extension?: string
  /** Set by `partitioned()`, in place of `open`: each pair's folder, and the format of the files there. */
  readonly partitioning?: { readonly format: OutputFormat; folderOf(key: Key, value: unknown): string }
  /** In place of `open`, for a format whose file is a whole: it compresses its own content, and joins no other. */
  readonly sealed?: {
    /** Whether no file can be begun until every pair of the output has been surveyed. */
    readonly needsEveryPair: boolean
    load(): Promise<Sealer>
  }
}

/** Writes a sealed format. Findings and layouts are plain JSON. */
export interface Sealer {
  /** For one task's pairs. `where` tells where the current one came from, to follow a description of it. */
  survey(where: () => string): Survey
  /** What every file must agree on, such as a schema, from the findings in input order. Throws if there is none. */
  layoutOf(findings: readonly unknown[]): unknown
  /** It needs no layout unless the format needs every pair. `compress` is a codec's name. */
  opener(layout: unknown, compress?: string): Promise<OutputFormat['open']>
}

export interface Survey {
  /** Throws for a pair that cannot be written, whatever the other pairs are. A pair may be added twice. */
  add(key: Key, value: unknown): void
  findings(): unknown
}

/** A format whose `open` can be called. */
export async function readyFormat(
  format: OutputFormat,
  layout: unknown,
  compress?: string,
): Promise<OutputFormat> {
  if (!format.sealed) return format
  return { ...format, open: await (await format.sealed.load()).opener(layout, compress) }
}
