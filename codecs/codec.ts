// What a compression format must offer. A codec is a plain object, so a job can bring its own.

/** A stream of bytes. A Readable is one. A chunk is never changed once it has been handed on. */
export type ByteStream = AsyncIterable<Buffer>

/** How many bytes from the start of a file a codec is shown, unless the file is shorter. */
export const HEAD_BYTES = 4096

/** A compression format. */
export interface Codec {
  /** What `--compress` and `--spill-codec` call it. Its extensions, without the dot, name it too. */
  readonly name: string
  /** With the dot. The first one is given to output files. */
  readonly extensions: readonly string[]
  /** Whether a file that starts with `head` is in this format. Without it, the extension decides. */
  recognise?(head: Buffer): boolean
  /** Yields every plain byte, or throws once it has yielded those that come before the damage. */
  decompress(stored: ByteStream): ByteStream
  /** Absent from a codec that only reads. */
  compress?(plain: ByteStream): ByteStream
  /** Loads the synchronous functions that spills need. */
  blocks?(): BlockCodec | Promise<BlockCodec>
  /** Present if several tasks can share one file. */
  readonly splitting?: Splitting
}

/** Compresses one block of a spill at a time. A result need only last until the next call. */
export interface BlockCodec {
  compress(plain: Buffer): Buffer
  /** `stored` has passed its checksum, and came from `plainBytes` bytes. */
  decompress(stored: Buffer, plainBytes: number): Buffer
}

/** Reads part of a file that is made of independent blocks. */
export interface Splitting {
  /** Whether the file that starts with `head` is made of such blocks. */
  applies(head: Buffer): boolean
  /**
   * Decompresses the blocks that begin in the stored range `[start, end)`, and then, for as long as the
   * caller reads on, those after it. The range that starts at 0 owns the first block, wherever it begins.
   * Ranges that tile a file own each plain byte once, or one of them throws. A later range in which no block
   * begins yields nothing.
   */
  read(file: StoredFile, start: number, end: number): AsyncIterable<SplitChunk>
}

/** A compressed file that can be read from any offset. */
export interface StoredFile {
  readonly size: number
  /** The bytes from `start` to the end of the file. The reader may stop early. */
  read(start: number): ByteStream
}

/** Plain bytes from one side of a split's end. */
export interface SplitChunk {
  readonly bytes: Buffer
  /** False once the split's own blocks have all been yielded. */
  readonly owned: boolean
}
