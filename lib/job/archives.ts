// Unpacks a side archive. No entry may reach outside its folder, by its name or through a link.

import { readdir, readlink, realpath } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { UnpackSync } from 'tar'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { localDisk } from '../storage/local-disk.js'
import { isWithin } from '../storage/paths.js'
import { unzip } from './unzip.js'

/** An entry, or the end of an empty archive. "PK" alone may start the first name in a tar. */
const ZIP_SIGNATURES = ['PK\x03\x04', 'PK\x05\x06']

/** Unpacks a zip, jar, tar or gzipped tar into an empty folder. */
export async function unpack(archive: string, folder: string): Promise<void> {
  try {
    const magic = await localDisk.readRange(archive, 0, 4)
    if (ZIP_SIGNATURES.includes(magic.toString('latin1'))) await unzip(archive, folder)
    else await untar(archive, folder)
    await assertLinksStayInside(await realpath(folder))
  } catch (cause) {
    const problem = printable(messageOf(cause))
    const advice = 'It must be an undamaged zip, jar, tar or tgz whose entries stay inside its folder.'
    throw new UsageError(`Cannot unpack ${printable(archive)}: ${problem}. ${advice}`, { cause })
  }
}

/** A tar that is cut between two files looks whole, but for the block of zeros that should end it. */
async function untar(archive: string, folder: string): Promise<void> {
  const unpacker = new UnpackSync({ cwd: folder, strict: true, preserveOwner: false })
  let hasEnd = false
  unpacker.on('nullBlock', () => {
    hasEnd = true
  })
  for await (const chunk of localDisk.read(archive, 0, Infinity)) unpacker.write(chunk)
  unpacker.end()
  if (!hasEnd) throw new Error('it is cut short')
}

async function assertLinksStayInside(root: string, folder = root): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name)
    if (entry.isDirectory()) await assertLinksStayInside(root, path)
    if (!entry.isSymbolicLink()) continue
    const target = await realpath(path).catch(async () => resolve(folder, await readlink(path)))
    if (!isWithin(target, root)) throw new Error(`the link ${path.slice(root.length + 1)} leads outside`)
  }
}
