// Checksums of an output folder: its part files in name order, as if they were one file.
import { createHash } from 'node:crypto'
import { createReadStream, readdirSync } from 'node:fs'
import { join } from 'node:path'

const NEWLINE = 10

export interface OutputChecksum {
  bytes: number
  /** Covers the bytes. */
  exact: string
  /** Covers the lines and how often each occurs, but not their order. It is slower, so only made on request. */
  anyOrder?: string
}

export async function checksumOutput(folder: string, { anyOrder = false } = {}): Promise<OutputChecksum> {
  const parts = readdirSync(folder).filter((name) => name.startsWith('part-'))
  const exact = createHash('sha1')
  const lines = anyOrder ? new LineSum() : undefined
  let bytes = 0
  for (const name of parts.sort()) {
    for await (const chunk of createReadStream(join(folder, name), { highWaterMark: 1 << 20 })) {
      bytes += chunk.length
      exact.update(chunk)
      lines?.update(chunk)
    }
  }
  return { bytes, exact: exact.digest('hex'), anyOrder: lines?.digest() }
}

/** Adds up a hash of each line. Addition ignores order and, unlike XOR, notices two extra copies of a line. */
class LineSum {
  #sum = 0n
  #unfinished = Buffer.alloc(0)

  update(chunk: Buffer): void {
    const bytes = Buffer.concat([this.#unfinished, chunk])
    let start = 0
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
      this.#add(bytes.subarray(start, end + 1))
      start = end + 1
    }
    this.#unfinished = bytes.subarray(start)
  }

  digest(): string {
    if (this.#unfinished.length > 0) this.#add(this.#unfinished)
    return BigInt.asUintN(64, this.#sum).toString(16)
  }

  #add(line: Buffer): void {
    this.#sum += createHash('sha1').update(line).digest().readBigUInt64LE()
  }
}
