// A format that can only be read from its end, as Parquet is.
//
//   file = block*  footer  footerBytes:u32be      block = JSON array of records      footer = JSON [[offset, bytes]]

/** A block belongs to the split in which it starts. It uses no other name, so its source can go in a job file. */
export const footerFormat = () => ({
  name: 'footer',
  text: false,
  splittable: true,
  async *read(source) {
    const lengthAt = source.size() - 4
    const footerBytes = (await source.readAt(lengthAt, 4)).readUInt32BE()
    for (const [offset, bytes] of JSON.parse(await source.readAt(lengthAt - footerBytes, footerBytes))) {
      if (offset < source.start || offset >= source.end) continue
      yield { records: JSON.parse(await source.readAt(offset, bytes)), place: () => ({ offset }) }
    }
  },
})

/** A file of these blocks. `edit` can change the footer's list. */
export function footerFile(blocks, edit = (list) => list) {
  const encoded = blocks.map((records) => Buffer.from(JSON.stringify(records)))
  let offset = 0
  const list = encoded.map(({ length }) => {
    offset += length
    return [offset - length, length]
  })
  const footer = Buffer.from(JSON.stringify(edit(list)))
  const length = Buffer.alloc(4)
  length.writeUInt32BE(footer.length)
  return Buffer.concat([...encoded, footer, length])
}
