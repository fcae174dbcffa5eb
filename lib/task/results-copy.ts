import { OutputBuffer, type OutputFormat, type PairWriter } from '../output/format.js'
import { toRecords } from '../output/formats/records.js'
import { type BlockFile, type BlockStore, BlockWriter, forRunner } from '../scratch/blocks.js'

const CHUNK_BYTES = 256 << 10

/** Text loses types, so `Job.results()` reads a second, typed copy of a part's pairs, if that stays small. */
export class ResultsCopyWriter {
  private readonly out = new OutputBuffer()
  private readonly file: BlockWriter
  private writer: PairWriter | undefined = toRecords().open(this.out)

  constructor(
    store: BlockStore,
    private readonly limitBytes: number,
  ) {
    this.file = new BlockWriter(forRunner(store))
  }

  /** A format that writes as `format` does, and also into this copy. */
  tee(format: OutputFormat): OutputFormat {
    const open = (out: OutputBuffer): PairWriter => {
      const main = format.open(out)
      return {
        write: (key, value) => {
          main.write(key, value)
          this.add((copy) => copy.write(key, value))
        },
        writeEncoded: (block, start, prefixBytes) => {
          const end = main.writeEncoded?.(block, start, prefixBytes) ?? start
          this.add((copy) => copy.writeEncoded?.({ ...block, end }, start, prefixBytes))
          return end
        },
        check: (key, value) => main.check?.(key, value),
        end: () => main.end?.(),
      }
    }
    return { ...format, open }
  }

  /** The copy, unless it grew too large or a value could not be stored. */
  close(): BlockFile | undefined {
    this.writer?.end?.()
    if (this.writer) this.file.write(this.out.written())
    const file = this.file.close()
    return this.writer && file
  }

  private add(write: (copy: PairWriter) => void): void {
    if (!this.writer) return
    try {
      write(this.writer)
    } catch {
      this.writer = undefined // the job's own format took a value that has no typed form
    }
    if (this.out.at < CHUNK_BYTES) return
    this.file.write(this.out.written())
    this.out.at = 0
    if (this.file.bytes > this.limitBytes) this.writer = undefined
  }
}
