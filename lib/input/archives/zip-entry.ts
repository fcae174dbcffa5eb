// What a zip's header says of one member.

import { isUtf8 } from 'node:buffer'
import { randomUUID } from 'node:crypto'
import yauzl from 'yauzl'
import type { Entry, ZipPlace } from './member.js'

const FLAGS = { encrypted: 1, utf8: 0x800 }
const FILE_TYPE = 0o170000
const LINK = 0o120000

export const MAX_LINK_BYTES = 4096

const CODECS = new Map([
  [0, null],
  [8, 'deflate'],
  [12, 'bzip2'],
  [93, 'zstd'],
  [95, 'xz'],
])
const OTHER_METHODS = new Map([
  [9, 'Deflate64'],
  [14, 'LZMA'],
  [98, 'PPMd'],
])

type Named = Pick<yauzl.Entry, 'generalPurposeBitFlag' | 'fileNameRaw' | 'extraFields'>

/** The `zip` of Linux and macOS writes UTF-8 without saying so, and a name in DOS's code page is hardly ever valid UTF-8. */
export function zipNameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Named): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? FLAGS.utf8 : 0)
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false)
}

/** Whether its content is the target of a symbolic link. */
export function isZipLink({ externalFileAttributes }: yauzl.Entry): boolean {
  return ((externalFileAttributes >>> 16) & FILE_TYPE) === LINK
}

export function zipEntryOf(header: yauzl.Entry, zip: ZipPlace): Entry {
  const { compressionMethod: method, uncompressedSize: size } = header
  const entry = { path: zipNameOf(header), offset: 0, size, modifiedMs: header.getLastModDate().getTime() }
  const refused = (problem: string, isDamage = false) => ({ ...entry, size: 0, fault: { problem, isDamage } })
  if (header.generalPurposeBitFlag & FLAGS.encrypted)
    return refused('it is encrypted. Unpack it first, with its password.')
  const codec = CODECS.get(method)
  if (codec === undefined) {
    const name = OTHER_METHODS.get(method) ?? `method ${method}`
    return refused(`it is compressed with ${name}, which is not supported. Unpack it first.`)
  }
  if (size === 0 && zip.crc) return refused('it is damaged: its CRC does not match', true)
  return { ...entry, stream: { id: randomUUID(), codec, size, zip } }
}
