// The names of files that may be archives. Only these are opened while inputs are listed, and their content decides.

const ARCHIVE_NAME = /\.(?:(zip)|tar(?:\.[a-z\d]+)?|t(?:gz|bz2?|xz|zst))(?:\.\d+)?\/?$/i

/** What a file of this name claims to be. */
export function archiveKindOf(name: string): 'tar' | 'zip' | undefined {
  const match = ARCHIVE_NAME.exec(name)
  return match ? (match[1] ? 'zip' : 'tar') : undefined
}

/** The ways to read an input as the path of an archive and a path inside it, with the outermost archive first. */
export function* pathsIntoArchives(input: string): Generator<[archive: string, inner: string]> {
  for (const { index } of input.matchAll(/\//g)) {
    if (archiveKindOf(input.slice(0, index))) yield [input.slice(0, index), input.slice(index + 1)]
  }
}
