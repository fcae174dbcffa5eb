import { crc32 } from 'node:zlib'

/**
 * The length and checksum of what a task's attempts have written to the job's stream, which cannot be taken back.
 * A retry normally makes the same bytes again, so they are skipped and it goes on from where they end.
 */
export class PrintedSoFar {
  private bytes = 0
  private checksum = 0
  private repeatedBytes = 0
  private repeatedChecksum = 0

  startAttempt(): void {
    this.repeatedBytes = this.repeatedChecksum = 0
  }

  /** Whether this attempt has made all that the earlier ones printed. */
  get isRepeated(): boolean {
    return this.repeatedBytes === this.bytes && this.repeatedChecksum === this.checksum
  }

  /** The part of an attempt's next chunk that has not been printed. Undefined if the attempts differ. */
  newPartOf(chunk: Uint8Array): Uint8Array | undefined {
    const old = chunk.subarray(0, this.bytes - this.repeatedBytes)
    this.repeatedBytes += old.length
    if (old.length > 0) this.repeatedChecksum = crc32(old, this.repeatedChecksum)
    const rest = chunk.subarray(old.length)
    if (rest.length === 0) return rest
    if (!this.isRepeated) return undefined
    this.bytes = this.repeatedBytes += rest.length
    this.checksum = this.repeatedChecksum = crc32(rest, this.checksum)
    return rest
  }
}
