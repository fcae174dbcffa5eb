// libzstd's streaming decoder, as zstddec compiles it to WebAssembly.
// The instance is called directly: see private-apis.ts.

import { ZSTD_EXPORTS, ZSTD_LOADER, type ZstdExports } from './private-apis.js'

/** The format's largest block, stored or plain. */
export const MAX_BLOCK_BYTES = 128 << 10

// One allocation holds two { pointer, size, position } structs, and then the buffers that they describe.
const STRUCT_BYTES = 12
const INPUT_AT = 2 * STRUCT_BYTES
const OUTPUT_AT = INPUT_AT + MAX_BLOCK_BYTES

let loading: Promise<ZstdExports> | undefined

async function load(): Promise<ZstdExports> {
  const { ZSTDDecoder } = await import('zstddec/stream')
  const { _init } = ZSTD_LOADER.assertIn(ZSTDDecoder.prototype)
  const loader = new ZSTDDecoder()
  let library: unknown
  loader._init = (result) => {
    _init.call(loader, result)
    library = result.instance.exports
  }
  await loader.init()
  if (!library) throw new Error('zstd cannot be read in a thread where other code has started zstddec/stream')
  return ZSTD_EXPORTS.assertIn(library)
}

/** One decoding context. Whoever opens it closes it. */
export class ZstdDecoder {
  private readonly context: number
  private readonly area: number

  static async open(): Promise<ZstdDecoder> {
    loading ??= load()
    return new ZstdDecoder(await loading)
  }

  private constructor(private readonly library: ZstdExports) {
    this.context = library.ZSTD_createDCtx()
    this.area = library.malloc(OUTPUT_AT + MAX_BLOCK_BYTES) >>> 0
  }

  /**
   * Decodes up to one block. `wanted` is how many bytes the decoder would like next: 0 at the end of a
   * frame, and libzstd's error code, negated, on a failure.
   */
  step(input: Buffer): { usedBytes: number; plain: Buffer; wanted: number } {
    const { library, area } = this
    // Each view is made afresh, because the memory moves when it grows.
    const structs = () => new Uint32Array(library.memory.buffer, area, 6)
    new Uint8Array(library.memory.buffer).set(input, area + INPUT_AT)
    structs().set([area + INPUT_AT, input.length, 0, area + OUTPUT_AT, MAX_BLOCK_BYTES, 0])
    const wanted = library.ZSTD_decompressStream(this.context, area + STRUCT_BYTES, area)
    const [, , usedBytes, , , plainBytes] = structs()
    const plain = Buffer.from(new Uint8Array(library.memory.buffer, area + OUTPUT_AT, plainBytes))
    return { usedBytes, plain, wanted }
  }

  close(): void {
    this.library.ZSTD_freeDCtx(this.context)
    this.library.free(this.area)
  }
}
