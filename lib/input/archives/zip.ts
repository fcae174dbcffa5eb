// Lists a zip from the directory at its end, which yauzl reads.

import { text } from 'node:stream/consumers'
import yauzl from 'yauzl'
import { messageOf, RiffleError } from '../../base/errors.js'
import { maybeYield } from '../../base/pacing.js'
import { DamageError } from '../format.js'
import { type ForwardReader, seekingReader } from './forward-reader.js'
import type { Contents, Entry } from './member.js'
import { type StoredArchive, unpacked } from './unpacking.js'
import { isZipLink, MAX_LINK_BYTES, zipEntryOf } from './zip-entry.js'
import { scanZip } from './zip-scan.js'

const DIRECTORY_ENTRY = 'PK\x01\x02'
/** The records after the directory, with those of zip64 and without the comment. */
const END_BYTES = 56 + 20 + 22

/** For yauzl's errors, by their first words. */
const PLAINER_WORDS = [
  ['End of central directory', 'it is cut short, or the directory at its end is damaged'],
  ['Invalid comment length', 'other bytes follow its end, or its comment is cut short'],
  ['invalid central directory', 'its directory is damaged, or other bytes come before its start'],
  ['multi-disk', 'it is the last part of a split zip. Join the parts first, with zip -s 0'],
]

/** If the directory is lost, there are entries only under `salvage`. */
export async function listZip(archive: StoredArchive, salvage: boolean): Promise<Contents> {
  const { entries, damage } = await readDirectory(archive).then(
    (entries): Contents => ({ entries }),
    async (error): Promise<Contents> => {
      if (error instanceof RiffleError && !(error instanceof DamageError)) throw error
      const damage = `cannot be read as zip: ${problemOf(error)}`
      return { entries: salvage ? await scanZip(archive, damage) : [], damage }
    },
  )
  return { entries: entries.filter(({ path }) => !path.endsWith('/')), damage }
}

async function readDirectory(archive: StoredArchive): Promise<Entry[]> {
  const reader = seekingReader(archive)
  const options = { decodeStrings: false, validateEntrySizes: false }
  const zip = await yauzl.fromRandomAccessReaderPromise(new YauzlReader(reader), archive.size, options)
  const entries: [headerAt: number, entry: Entry][] = []
  for await (const header of zip.eachEntry()) {
    const headerAt = header.relativeOffsetOfLocalHeader
    const entry = zipEntryOf(header, { headerAt, storedBytes: header.compressedSize, crc: header.crc32 })
    entries.push([headerAt, isZipLink(header) ? await asLink(archive, entry) : entry])
    await maybeYield()
  }
  // yauzl trusts the count, which wraps round in some programs that lack zip64, and the directory's offset, which
  // in zips that were joined with `cat` can lead to the first one's.
  const end = Number(zip.readEntryCursor)
  const next = await reader.readAt(end, DIRECTORY_ENTRY.length)
  if (next.toString('latin1') === DIRECTORY_ENTRY || archive.size - end > END_BYTES + zip.comment.length)
    throw new Error('it holds more than its directory lists')
  return entries.sort(([a], [b]) => a - b).map(([, entry]) => entry)
}

async function asLink(archive: StoredArchive, entry: Entry): Promise<Entry> {
  if (!entry.stream || entry.size > MAX_LINK_BYTES) return entry
  return { ...entry, link: { target: await text(unpacked(archive, entry.stream)), isHard: false } }
}

function problemOf(error: unknown): string {
  const problem = messageOf(error)
  const [, plain] = PLAINER_WORDS.find(([start]) => problem.startsWith(start)) ?? []
  return plain ?? problem
}

class YauzlReader extends yauzl.RandomAccessReader {
  constructor(private readonly reader: ForwardReader) {
    super()
  }

  override read(
    into: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, bytesRead?: number) => void,
  ): void {
    this.reader
      .readAt(position, length)
      .then((bytes) => done(null, bytes.copy(into, offset)))
      .catch(done)
  }
}
