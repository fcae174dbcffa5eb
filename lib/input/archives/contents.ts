// Tells from a file's first bytes whether it is the archive that its name suggests, and lists it if so.

import { randomUUID } from 'node:crypto'
import { detectCodec } from '../../../codecs/registry.js'
import type { InputFile } from '../split.js'
import { storedArchive, storedHead } from '../stored-bytes.js'
import { seekingReader, streamReader } from './forward-reader.js'
import type { Contents } from './member.js'
import { archiveKindOf } from './names.js'
import { unpacked } from './unpacking.js'

/** A member, the end of an empty zip, or the mark of one that might have been split. */
const ZIP_SIGNATURES = ['PK\x03\x04', 'PK\x05\x06', 'PK\x07\x08']
/** Every archive has a NUL in this many bytes, even if it is damaged there, and no text in UTF-8 has. */
const TELLING_BYTES = 512

/** Undefined if the file is not an archive. A compressed tar is decompressed to its end, and none of it is kept. */
export async function contentsOf(file: InputFile, salvage: boolean): Promise<Contents | undefined> {
  const archive = storedArchive(file)
  const listZip = async () => (await import('./zip.js')).listZip(archive, salvage)
  const head = await storedHead(file)
  if (ZIP_SIGNATURES.includes(head.toString('latin1', 0, 4))) return listZip()
  const codec = detectCodec(file.name, head)?.name
  const reader = codec ? streamReader(unpacked(archive, { codec, size: Infinity })) : seekingReader(archive)
  try {
    const start = await reader.readAt(0, TELLING_BYTES)
    if (!start.includes(0)) return undefined
    if (archiveKindOf(file.name) === 'zip' && !codec && !start.includes('ustar')) return await listZip()
    const { entries, damage } = await (await import('./tar.js')).listTar(reader)
    const last = entries.at(-1)
    if (!codec || !last) return { entries, damage }
    const stream = { id: randomUUID(), codec, size: last.offset + last.size }
    return { entries: entries.map((entry) => ({ ...entry, stream })), damage }
  } finally {
    await reader.close?.()
  }
}
