// The rules of Hadoop's shuffle, which test/cluster checks against Hadoop itself.

/** Sorts maps' rawbytes output into each reducer's input. Equal keys would come out reversed. */
export function shuffle(outputs, reducers) {
  const parts = Array.from({ length: reducers }, () => [])
  const bytes = Buffer.concat(outputs)
  for (let at = 0; at < bytes.length; ) {
    const keyEnd = at + 4 + bytes.readInt32BE(at)
    const end = keyEnd + 4 + bytes.readInt32BE(keyEnd)
    const key = bytes.subarray(at + 4, keyEnd)
    const hash = [0, 1, 2, 3].reduce((sum, index) => (31 * sum + key.readInt8(index)) | 0, 1)
    parts[(hash & 0x7fffffff) % reducers].push({ key, pair: bytes.subarray(at, end) })
    at = end
  }
  return parts.map((pairs) =>
    Buffer.concat(
      pairs
        .reverse()
        .sort((a, b) => a.key.compare(b.key))
        .map(({ pair }) => pair),
    ),
  )
}
