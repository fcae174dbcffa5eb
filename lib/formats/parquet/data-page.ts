// Decodes one page into runs of entries.

import { ByteInput } from './byte-input.js'
import { type Decoder, type Decoding, decoderOf, encodingName } from './encodings.js'
import { Unsupported } from './faults.js'
import { Hybrid } from './hybrid.js'
import type { PageBytes } from './page-bytes.js'
import type { Page } from './pages.js'
import { Values } from './values.js'

/** Some of a leaf's entries, in order. Only those of the leaf's own level have a value. It never changes. */
export interface Run {
  readonly count: number
  /** Absent if every entry has a value. */
  readonly levels: Uint8Array | undefined
  /** Absent if the leaf is in no list. */
  readonly depths: Uint8Array | undefined
  readonly values: Values
}

export function countEqual(numbers: Uint8Array, wanted: number): number {
  let count = 0
  for (let at = 0; at < numbers.length; at++) count += numbers[at] === wanted ? 1 : 0
  return count
}

/** Where `wanted` comes again after it has come `count` times, or else the end. */
export function indexAfter(numbers: Uint8Array, wanted: number, count: number): number {
  let at = 0
  for (let left = count; at < numbers.length; at++) if (numbers[at] === wanted && left-- === 0) break
  return at
}

const bitsFor = (greatest: number) => 32 - Math.clz32(greatest)

/** The earliest writers packed levels highest bit first. They become runs of one. */
function asRuns(packed: Buffer, count: number, width: number): Buffer {
  const runs = Buffer.alloc(2 * count)
  for (let at = 0; at < count; at++) {
    runs[2 * at] = 1 << 1
    for (let bit = at * width; bit < (at + 1) * width; bit++)
      runs[2 * at + 1] = (runs[2 * at + 1] << 1) | ((packed[bit >>> 3] >> (7 - (bit & 7))) & 1)
  }
  return runs
}

async function levelBytes(
  content: PageBytes,
  encoding: number,
  count: number,
  width: number,
): Promise<Buffer> {
  const name = encodingName(encoding)
  if (name === 'BIT_PACKED') return asRuns(await content.next(Math.ceil((count * width) / 8)), count, width)
  if (name !== 'RLE') throw new Unsupported(`levels in the encoding ${name}`)
  return content.next((await content.next(4)).readUInt32LE())
}

export class DataPage {
  /** How many entries have been read. */
  done = 0
  /** It is made for the first value, since a page of nulls may have nothing to make it from. */
  private decoder?: Decoder
  /** Those that were decoded for a run in which their values did not fit. */
  private waiting?: Omit<Run, 'values'>

  private constructor(
    private readonly page: Page,
    readonly content: PageBytes,
    private readonly decoding: Decoding,
    private readonly depths?: Hybrid,
    private readonly levels?: Hybrid,
  ) {}

  static async open(page: Page, bare: Buffer, content: PageBytes, decoding: Decoding): Promise<DataPage> {
    const input = new ByteInput(bare)
    const hybrids: (Hybrid | undefined)[] = []
    for (const [at, greatest] of [decoding.leaf.depth, decoding.leaf.level].entries()) {
      const width = bitsFor(greatest)
      const bytes =
        page.kind === 'data v2'
          ? input.take(page.placing[at])
          : greatest > 0 && (await levelBytes(content, page.placing[at], page.entries, width))
      hybrids.push(bytes && greatest > 0 ? new Hybrid(bytes, width, greatest + 1) : undefined)
    }
    return new DataPage(page, content, decoding, ...hybrids)
  }

  /** Up to `most` entries, and at least one. The page must have one left. */
  async read(most: number, maxBytes: number): Promise<Run> {
    const { level } = this.decoding.leaf
    const { count, levels, depths } =
      this.waiting ?? this.place(Math.min(most, this.page.entries - this.done))
    const asked = Math.min(most, count)
    const wanted = levels ? countEqual(levels.subarray(0, asked), level) : asked
    let values = Values.NONE
    if (wanted > 0) {
      this.decoder ??= await decoderOf(this.page.encoding, this.content, this.decoding)
      values = await this.decoder(wanted, maxBytes)
    }
    const end =
      values.count === wanted ? asked : levels ? indexAfter(levels, level, values.count) : values.count
    this.waiting =
      end < count
        ? { count: count - end, levels: levels?.subarray(end), depths: depths?.subarray(end) }
        : undefined
    this.done += end
    const hasGaps = values.count < end
    return {
      count: end,
      levels: hasGaps ? levels?.subarray(0, end) : undefined,
      depths: depths?.subarray(0, end),
      values,
    }
  }

  private place(count: number): Omit<Run, 'values'> {
    const { levels, depths } = this
    const { level } = this.decoding.leaf
    const read =
      levels && !levels.skipsRepeated(level, count) ? levels.read(new Uint8Array(count)) : undefined
    return { count, levels: read, depths: depths?.read(new Uint8Array(count)) }
  }
}
