// The pages of a chunk, as they are stored. A page of the second version keeps its levels uncompressed.
//
//   page = header  compressed(depths levels values)  |  header  depths  levels  compressed(values)

import { crc32 } from 'node:zlib'
import { countGarbage, countHugeBlock } from '../../base/gc.js'
import { ByteInput } from './byte-input.js'
import { plainPieces, plainWhole, UNCOMPRESSED } from './compression.js'
import { Malformed, Overrun } from './faults.js'
import type { Chunk } from './footer.js'
import { PageBytes } from './page-bytes.js'
import type { RangeReader } from './ranges.js'
import { missing, Struct } from './thrift.js'

/** A larger page is decompressed as it is read. */
export const MAX_WHOLE_PAGE_BYTES = 8 << 20
/** Statistics can make one longer. */
const USUAL_HEADER_BYTES = 256
const MAX_HEADER_BYTES = 16 << 20
const OPENING_BYTES = 8

const KINDS = ['data', 'index', 'dictionary', 'data v2'] as const
const HEADER = { kind: 1, plainBytes: 2, storedBytes: 3, checksum: 4, firstDetails: 5 }
const V1 = { entries: 1, encoding: 2, levelEncoding: 3, depthEncoding: 4 }
const V2 = { encoding: 4, levelBytes: 5, depthBytes: 6, isCompressed: 7 }

/** Its content is the bytes `[start, end)`. */
export interface Page {
  readonly kind: (typeof KINDS)[number]
  readonly start: number
  readonly end: number
  readonly plainBytes: number
  readonly checksum?: number
  readonly isCompressed: boolean
  readonly entries: number
  readonly encoding: number
  /** For the depths and the levels: their encodings in the first version, and their sizes in the second. */
  readonly placing: readonly [depths: number, levels: number]
}

function pageOf(header: Struct, start: number): Page {
  const number = header.count(HEADER.kind, "a page's kind")
  const kind = KINDS[number] ?? missing("a page's kind")
  const details =
    kind === 'index' ? undefined : (header.struct(HEADER.firstDetails + number) ?? missing("a page's header"))
  const field = (id: number) => details?.count(id, "a part of a page's header") ?? 0
  const isV2 = kind === 'data v2'
  const ids = isV2 ? [V2.depthBytes, V2.levelBytes] : [V1.depthEncoding, V1.levelEncoding]
  return {
    kind,
    start,
    end: start + header.count(HEADER.storedBytes, "a page's size"),
    plainBytes: header.count(HEADER.plainBytes, "a page's size"),
    checksum: header.integer(HEADER.checksum),
    isCompressed: !isV2 || details?.flag(V2.isCompressed) !== false,
    entries: field(V1.entries),
    encoding: field(isV2 ? V2.encoding : V1.encoding),
    placing: kind === 'dictionary' ? [0, 0] : [field(ids[0]), field(ids[1])],
  }
}

export const isLarge = ({ start, end, plainBytes }: Page) =>
  Math.max(plainBytes, end - start) > MAX_WHOLE_PAGE_BYTES

export class Pages {
  private nextAt: number

  constructor(
    private readonly chunk: Chunk,
    private readonly stored: RangeReader,
  ) {
    this.nextAt = chunk.start
  }

  async next(): Promise<Page> {
    const { nextAt, chunk } = this
    for (let length = USUAL_HEADER_BYTES; ; length *= 16) {
      const input = new ByteInput(await this.stored.read(nextAt, Math.min(chunk.end, nextAt + length)))
      try {
        const header = new Struct(input)
        const page = pageOf(header, nextAt + input.at)
        if (page.end > chunk.end) throw new Malformed('a page is longer than its column')
        this.nextAt = page.end
        return page
      } catch (error) {
        if (!(error instanceof Overrun) || nextAt + length >= chunk.end || length >= MAX_HEADER_BYTES)
          throw error
      }
    }
  }

  /** `bare` is what the second version leaves uncompressed. No byte is given before the checksum has been tested. */
  async open(page: Page): Promise<{ bare: Buffer; content: PageBytes }> {
    const { stored } = this
    const { start, end } = page
    const bareBytes = page.kind === 'data v2' ? page.placing[0] + page.placing[1] : 0
    const packed = {
      codec: page.isCompressed ? this.chunk.codec : UNCOMPRESSED,
      storedBytes: end - start - bareBytes,
      plainBytes: page.plainBytes - bareBytes,
    }
    if (packed.storedBytes < 0 || packed.plainBytes < 0) throw new Overrun()
    const whole = isLarge(page) ? undefined : await stored.read(start, end)
    if (page.checksum !== undefined)
      await assertChecksum(page.checksum, whole ? [whole] : stored.pieces(start, end))
    if (whole) {
      countGarbage(2 * page.plainBytes)
      countHugeBlock(page.plainBytes)
      const content = new PageBytes(await plainWhole(packed, whole.subarray(bareBytes)))
      return { bare: Buffer.from(whole.subarray(0, bareBytes)), content }
    }
    const packedAt = start + bareBytes
    const opening = await stored.read(start, Math.min(end, packedAt + OPENING_BYTES))
    const content = new PageBytes(() =>
      plainPieces(packed, opening.subarray(bareBytes), stored.pieces(packedAt, end)),
    )
    return { bare: opening.subarray(0, bareBytes), content }
  }
}

async function assertChecksum(
  expected: number,
  pieces: Iterable<Buffer> | AsyncIterable<Buffer>,
): Promise<void> {
  let checksum = 0
  for await (const piece of pieces) checksum = crc32(piece, checksum)
  if (checksum !== expected >>> 0) throw new Malformed('a page fails its checksum')
}
