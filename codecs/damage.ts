// The wording of what can be wrong with a stored file. The caller adds the file's name.

/** The file ends before its format says that it may. */
export function cutShort(format: string, at: number, detail?: string): Error {
  return new Error(`the ${format} data is cut short at stored byte ${at}${detail ? `: ${detail}` : ''}`)
}

/** The bytes at or shortly after `at` break the format's rules. */
export function damaged(format: string, at: number, detail: string, cause?: unknown): Error {
  return new Error(`the ${format} data is damaged near stored byte ${at}: ${detail}`, { cause })
}

/** The checksum stored at `at` is not that of the data it covers. */
export function badChecksum(format: string, at: number): Error {
  return damaged(format, at, 'bad checksum')
}

/** What stands at `at`, where a member, stream or frame should begin, is not one. */
export function garbage(format: string, at: number): Error {
  if (at === 0) return new Error(`it is not ${format} data`)
  return new Error(`trailing garbage at stored byte ${at}, after the end of the ${format} data`)
}

/** The file is valid, but uses a feature that cannot be read. */
export function unsupported(format: string, feature: string, remedy: string): Error {
  return new Error(`the ${format} data uses ${feature}, which is not supported; ${remedy}`)
}
