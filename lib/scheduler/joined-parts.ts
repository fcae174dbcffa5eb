import { asBuffer } from '../bytes/byte-writer.js'
import { differentHeaders } from '../output/part-files.js'
import type { OutputStream } from './submitted-job.js'

/** Joins parts, given in order, into one stream with one header. */
export class JoinedParts {
  private written?: Buffer
  private pending?: Buffer

  constructor(private readonly stream: OutputStream) {}

  /** Starts a part that has a header. It counts only once the part proves to have a body. */
  startPart(header: Uint8Array): void {
    this.pending = asBuffer(header)
  }

  async write(chunk: Uint8Array): Promise<void> {
    if (chunk.length === 0) return
    await this.writeHeader()
    await this.stream.write(asBuffer(chunk))
  }

  async end(): Promise<void> {
    if (!this.written) await this.writeHeader()
  }

  private async writeHeader(): Promise<void> {
    const header = this.pending
    this.pending = undefined
    if (!header || this.written?.equals(header)) return
    if (this.written) throw differentHeaders(this.written, header)
    this.written = header
    await this.stream.write(header)
  }
}
