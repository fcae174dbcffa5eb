// Unpacks a side archive. No entry may reach outside its folder, by its name or through a link.

import { createWriteStream } from 'node:fs'
import { mkdir, readdir, readlink, realpath } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { promisify } from 'node:util'
import { extract } from 'tar'
import yauzl from 'yauzl'
import { messageOf, UsageError } from '../base/errors.js'
import { printable } from '../base/text.js'
import { headOf } from '../input/peek.js'
import { localDisk } from '../storage/local-disk.js'
import { isWithin } from '../storage/locate.js'

/** Unpacks a zip, jar, tar or gzipped tar into an empty folder. */
export async function unpack(archive: string, folder: string): Promise<void> {
  try {
    const magic = await headOf(localDisk.read(archive, 0, 2), 2)
    if (magic.toString('latin1') === 'PK') await unzip(archive, folder)
    else extract({ file: archive, cwd: folder, strict: true, sync: true, preserveOwner: false })
    await assertLinksStayInside(await realpath(folder))
  } catch (cause) {
    const problem = printable(messageOf(cause))
    const advice = 'It must be a zip, jar, tar or tgz whose entries stay inside its folder.'
    throw new UsageError(`Cannot unpack ${printable(archive)}: ${problem}. ${advice}`, { cause })
  }
}

/** yauzl refuses names that are absolute or climb, and a link is written as a plain file. */
async function unzip(archive: string, folder: string): Promise<void> {
  const zip = await promisify<string, yauzl.Options, yauzl.ZipFile>(yauzl.open)(archive, {
    lazyEntries: true,
  })
  const open = promisify<yauzl.Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip))
  async function write(entry: yauzl.Entry): Promise<void> {
    const path = join(folder, entry.fileName)
    const isFolder = entry.fileName.endsWith('/')
    await mkdir(isFolder ? path : dirname(path), { recursive: true })
    const mode = ((entry.externalFileAttributes >>> 16) & 0o111) | 0o644
    if (!isFolder) await pipeline(await open(entry), createWriteStream(path, { mode }))
  }
  try {
    await new Promise((done, fail) => {
      zip.on('entry', (entry) => write(entry).then(() => zip.readEntry(), fail))
      zip.on('end', done).on('error', fail).readEntry()
    })
  } finally {
    zip.close()
  }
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
