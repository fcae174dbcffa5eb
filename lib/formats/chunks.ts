import type { InputFormat } from '../input/format.js'

/** A file's decompressed bytes, in whatever chunks they arrive. */
export const chunks: InputFormat<Buffer> = {
  name: 'chunks',
  text: false,
  splittable: false,
  async *read({ bytes }) {
    for await (const chunk of bytes) yield { records: [chunk], place: () => ({ offset: 0 }) }
  },
}
