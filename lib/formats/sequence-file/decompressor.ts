import { gunzipSync, inflateSync } from 'node:zlib'
import { MissingAddOn } from '../../../codecs/add-ons.js'
import type { ByteStream, Codec } from '../../../codecs/codec.js'
import { codecNamed } from '../../../codecs/registry.js'
import { codeOf, messageOf, RiffleError } from '../../base/errors.js'
import { describe } from '../../base/text.js'
import { FormatError } from '../../input/format.js'
import { damageAt } from './header.js'

/** Hadoop's codec classes whose names are not Riffle's. */
const CODEC_NAMES = new Map([
  ['default', 'deflate'],
  ['lz4', 'hadoop-lz4'],
  ['zstandard', 'zstd'],
])

/** A stream costs far more to set up than one record's value does to inflate. */
const ONE_SHOT_INFLATERS = new Map([
  ['deflate', inflateSync],
  ['gzip', gunzipSync],
])

/** Decompresses the values or block parts of one SequenceFile. `offset` is where damage is reported. */
export class Decompressor {
  private readonly codec: Codec
  private readonly inflate?: typeof inflateSync

  /** The class `FooCodec` is looked up as `foo`, among the job's codecs too. */
  constructor(codecClass: string, jobCodecs: readonly Codec[]) {
    const short = codecClass.replace(/^.*\.|Codec$/gs, '').toLowerCase()
    const name = CODEC_NAMES.get(short) ?? short
    const codec = codecNamed(name, jobCodecs)
    if (!codec) {
      const advice = `Add a codec named ${describe(name)} to the job's codecs.`
      throw new FormatError(`this SequenceFile is compressed with ${describe(codecClass)}. ${advice}`)
    }
    this.codec = codec
    if (!jobCodecs.includes(codec)) this.inflate = ONE_SHOT_INFLATERS.get(codec.name)
  }

  /** Returns undefined if the result is longer than `maxBytes`. */
  async whole(stored: Buffer, maxBytes: number, offset: number): Promise<Buffer | undefined> {
    try {
      if (this.inflate) return this.inflate(stored, { maxOutputLength: maxBytes })
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return undefined
      throw this.damage(error, offset)
    }
    const chunks: Buffer[] = []
    let length = 0
    for await (const chunk of this.inPieces([stored], offset)) {
      length += chunk.length
      if (length > maxBytes) return undefined
      chunks.push(chunk)
    }
    return Buffer.concat(chunks)
  }

  /** For what is too large to buffer. A piece of `stored` need only be valid until the next. */
  async *inPieces(stored: ByteStream | Iterable<Buffer>, offset: number): ByteStream {
    try {
      yield* this.codec.decompress(copiesOf(stored))
    } catch (error) {
      if (error instanceof MissingAddOn) throw new FormatError(error.message, undefined, { cause: error })
      // A failure to read `stored` is not the codec's.
      throw error instanceof RiffleError ? error : this.damage(error, offset)
    }
  }

  private damage(error: unknown, offset: number) {
    return damageAt({ offset }, `what is here cannot be read as ${this.codec.name}: ${messageOf(error)}`)
  }
}

async function* copiesOf(pieces: ByteStream | Iterable<Buffer>): ByteStream {
  for await (const piece of pieces) yield Buffer.from(piece)
}
