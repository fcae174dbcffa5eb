// Unpacks a zip or jar. yauzl reads the format, and leaves checksums, links and unmarked names to its caller.

import { mkdir, symlink, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { crc32 } from 'node:zlib'
import yauzl, { type Entry, type ZipFile } from 'yauzl'
import { isZipLink, MAX_LINK_BYTES, zipNameOf } from '../input/archives/zip-entry.js'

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
    if (!isZipLink(entry)) await writeFile(path, content, { mode: (mode & 0o111) | 0o644 })
    else if (entry.uncompressedSize > MAX_LINK_BYTES) throw new Error(`the link ${name} is too long`)
    else links.push([await buffer(content), path])
  }
  // Last, so that nothing is written through one.
  for (const [target, path] of links) await symlink(target, path)
}

function nameOf(entry: Entry): string {
  const name = zipNameOf(entry)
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
