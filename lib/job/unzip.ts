// Unpacks a zip or jar. yauzl reads the format, and leaves checksums, links and unmarked names to its caller.

import { isUtf8 } from 'node:buffer'
import { mkdir, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import yauzl, { type Entry, type ZipFile } from 'yauzl'

const UTF8_FLAG = 0x800
const FILE_TYPE = 0o170000
const LINK = 0o120000
const MAX_LINK_BYTES = 4096

/** Writes nothing outside `folder`. Where its links lead is for the caller to check. */
export async function unzip(archive: string, folder: string): Promise<void> {
  const zip = await yauzl.openPromise(archive, { decodeStrings: false })
  const links: [target: Buffer, path: string][] = []
  for await (const entry of zip.eachEntry()) {
    const name = nameOf(entry)
    const path = join(folder, name)
    const isFolder = name.endsWith('/')
    await mkdir(isFolder ? path : dirname(path), { recursive: true })
    if (isFolder) continue
    const mode = entry.externalFileAttributes >>> 16
    const content = contentOf(zip, entry, name)
    if ((mode & FILE_TYPE) !== LINK) await writeFile(path, content, { mode: (mode & 0o111) | 0o644 })
    else if (entry.uncompressedSize > MAX_LINK_BYTES) throw new Error(`the link ${name} is too long`)
    else links.push([await buffer(content), path])
  }
  // Last, so that nothing is written through one.
  for (const [target, path] of links) await symlink(target, path)
}

/** The `zip` of Linux and macOS writes UTF-8 without saying so, and a name in DOS's code page is hardly ever valid UTF-8. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0)
  const name = yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false)
  const problem = yauzl.validateFileName(name)
  if (problem) throw new Error(problem)
  return name
}

async function* contentOf(zip: ZipFile, entry: Entry, name: string): AsyncGenerator<Buffer> {
  let crc = 0
  for await (const chunk of await zip.openReadStreamPromise(entry)) {
    crc = crc32(chunk, crc)
    yield chunk
  }
  if (crc !== entry.crc32) throw new Error(`${name} is damaged: its CRC does not match`)
}
