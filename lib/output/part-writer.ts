// One output file. Pairs are written synchronously into a spool, which a codec and a store drain at their own pace.

import type { ByteStream } from '../../codecs/codec.js'
import { RiffleError } from '../base/errors.js'
import { plainKey } from '../bytes/keys.js'
import type { Block } from '../kernel/block.js'
import type { BlockStore } from '../scratch/blocks.js'
import { Spool } from '../scratch/spool.js'
import { OutputBuffer, type OutputFormat, type PairWriter } from './format.js'

const CHUNK_BYTES = 256 << 10
const SPOOL_BYTES = 2 << 20
/** So that the output of a slow input appears promptly. */
const FLUSH_AFTER_MS = 100

/** Sends a part's bytes to their file or stream. It is called once, when the header is known. */
export type Deliver = (body: ByteStream, header: Buffer | undefined) => Promise<void>

/** A part's header and body, as one file. */
export async function* withHeader(body: ByteStream, header: Buffer | undefined): ByteStream {
  if (header) yield header
  yield* body
}

/** In place of a key: a whole pair, as `print` gave it. */
export class Printed {
  constructor(readonly bytes: Buffer) {}
}

/** Writes pairs in a format. It must be closed or aborted. */
export class PartWriter {
  private readonly out = new OutputBuffer()
  private readonly writer: PairWriter
  private readonly spool: Spool
  private delivery?: Promise<void>
  private failure?: { error: unknown }
  private timer?: NodeJS.Timeout
  private isEmpty = true

  constructor(
    private readonly format: OutputFormat,
    store: BlockStore,
    private readonly deliver: Deliver,
  ) {
    this.writer = format.open(this.out)
    this.spool = new Spool(store, SPOOL_BYTES)
  }

  /** The header, once a pair has been written. An empty part's header need not match the other parts'. */
  get headerInUse(): Buffer | undefined {
    return this.isEmpty ? undefined : this.out.header
  }

  /** Writes a pair, or throws and leaves no trace of it. */
  emit(key: unknown, value: unknown): void {
    const { out } = this
    const start = out.at
    try {
      if (key instanceof Printed) out.append(key.bytes)
      else this.writer.write(plainKey(key), value)
    } catch (error) {
      out.at = Math.min(start, out.at)
      throw error
    }
    this.wrote()
  }

  /** Throws what `emit` would, if the format can tell without writing. */
  check(key: unknown, value: unknown): void {
    this.writer.check?.(plainKey(key), value)
  }

  /** Whether the format buffers nothing, so that each pair has bytes of its own. */
  get canPrint(): boolean {
    return !this.writer.end
  }

  /** The bytes that a pair would be written as. They last until the next call. */
  print(key: unknown, value: unknown): Buffer {
    const { out } = this
    const start = out.at
    try {
      this.writer.write(plainKey(key), value)
      return out.bytes.subarray(start, out.at)
    } finally {
      out.at = start
    }
  }

  /** Writes an object whose fields are columns. If it throws, the file must be aborted. */
  emitRow(row: Record<string, unknown>): void {
    if (!this.writer.writeRow)
      throw new RiffleError(`the ${this.format.name} format has no columns. Give it [key, value] pairs.`)
    this.writer.writeRow(row)
    this.wrote()
  }

  /** Writes what is neither a pair nor an object. If it throws, the file must be aborted. */
  emitLone(value: unknown): void {
    if (this.writer.writeLone) this.writer.writeLone(plainKey(value))
    else this.writer.write(plainKey(value), undefined)
    this.wrote()
  }

  /** Writes as many of a block's records as the format can without decoding them. Returns where it stopped. */
  emitEncoded(block: Block, start: number, prefixBytes: number): number {
    const end = this.writer.writeEncoded?.(block, start, prefixBytes) ?? start
    if (end > start) this.wrote()
    return end
  }

  /** Call between batches. Returns a promise if the bytes are being taken more slowly than they are made. */
  settle(): Promise<void> | undefined {
    if (this.failure) throw this.failure.error
    if (this.out.at > 0) this.timer ??= setTimeout(() => this.flushLate(), FLUSH_AFTER_MS)
    return this.spool.isBehind ? this.spool.caughtUp() : undefined
  }

  /** Resolves once every byte has been delivered. */
  async close(): Promise<void> {
    if (this.isEmpty && this.format.lazy) return
    this.writer.end?.()
    this.flush()
    this.spool.end()
    await this.delivery
    if (this.failure) throw this.failure.error
  }

  /** Gives up. Resolves once the delivery has closed its files. */
  async abort(): Promise<void> {
    clearTimeout(this.timer)
    this.spool.destroy()
    await this.delivery
  }

  /** Whether an error is the delivery's own, and so not the fault of the pair being written. */
  failedWith(error: unknown): boolean {
    return this.failure !== undefined && this.failure.error === error
  }

  private wrote(): void {
    this.isEmpty = false
    if (this.out.at >= CHUNK_BYTES) this.flush()
  }

  private flush(): void {
    if (this.failure) throw this.failure.error
    const { out } = this
    clearTimeout(this.timer)
    this.timer = undefined
    // In pieces, so that a huge record is not copied whole at each step.
    for (let at = 0; at < out.at; at += 2 * CHUNK_BYTES)
      this.spool.write(out.written().subarray(at, at + 2 * CHUNK_BYTES))
    out.at = 0
    this.delivery ??= this.deliver(this.spool, out.header).catch((error) => this.fail(error))
  }

  private flushLate(): void {
    try {
      this.flush()
    } catch (error) {
      this.fail(error)
    }
  }

  private fail(error: unknown): void {
    this.failure ??= { error }
    this.spool.destroy()
  }
}
