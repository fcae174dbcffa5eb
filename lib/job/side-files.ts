// The files and archives that job code finds with `task.sideFile(name)`.

import { mkdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { mapConcurrent } from '../base/concurrency.js'
import { messageOf, RiffleError, UsageError } from '../base/errors.js'
import type { Settings } from '../base/settings.js'
import { describe, printable } from '../base/text.js'
import { isHidden } from '../input/hidden-names.js'
import { listInputs } from '../input/listing.js'
import { localDisk } from '../storage/local-disk.js'
import { storageFor } from '../storage/locate.js'
import { absolute, inside, isWithin } from '../storage/paths.js'
import { isObjectStore, type Storage } from '../storage/storage.js'
import { type TreeEntry, treeOf } from '../storage/tree.js'

const CONCURRENT_DOWNLOADS = 8

/** A file as `path` or `path#alias` gives it, and where job code will find it. */
export interface SideFile {
  readonly name: string
  readonly source: string
  readonly path: string
  readonly isArchive: boolean
}

/** Checks a job's side files. Archives and remote files are given a place under `stagingFolder`, but not yet put there. */
export async function findSideFiles(
  { files, archives }: Settings,
  stagingFolder: string,
  ofSource: Readonly<Record<string, string>> = {},
): Promise<SideFile[]> {
  const parsed = (list: readonly string[], isArchive: boolean) =>
    list
      .flatMap((paths) => paths.split(','))
      .map((given) => {
        const [, path, alias] = /^(.*?)(?:#([^#/\\]+))?$/s.exec(given) as RegExpExecArray
        return { path, alias, isArchive }
      })
  const own = Object.entries(ofSource).map(([alias, path]) => ({ path, alias, isArchive: false }))
  const found = new Map<string, SideFile>()
  for (const { path, alias, isArchive } of [...parsed(files, false), ...parsed(archives, true), ...own]) {
    const source = absolute(path)
    const storage = await storageFor(source)
    const name = alias ?? basename(source)
    if (path === '' || !(await storage.stat(source)))
      throw new UsageError(`The side file ${printable(path)} does not exist.`)
    if (isObjectStore(storage)) await listInputs([source], [], isHidden, { wholeArchives: true }) // refuses a half-made output
    if (found.has(name))
      throw new UsageError(`Two side files are called ${describe(name)}. Rename one: path#alias.`)
    const staged = join(stagingFolder, `side-${found.size}`, basename(source))
    found.set(name, { name, source, isArchive, path: isArchive || !storage.isLocal ? staged : source })
  }
  return [...found.values()]
}

/** Fetches those that are not on this machine, and unpacks those that are archives. */
export async function unpackSideFiles(sideFiles: readonly SideFile[]): Promise<void> {
  for (const { source, path, isArchive } of sideFiles) {
    if (path === source) continue
    await mkdir(isArchive ? path : dirname(path), { recursive: true })
    const storage = await storageFor(source)
    let local = source
    if (!storage.isLocal) {
      local = isArchive ? join(dirname(path), `packed-${basename(source)}`) : path
      await download(storage, source, local)
    }
    if (isArchive) await (await import('./archives.js')).unpack(local, path)
  }
}

async function download(storage: Storage, source: string, target: string): Promise<void> {
  const entries: TreeEntry[] = [{ name: '', info: await storage.stat(source) }]
  if (entries[0].info?.kind === 'folder')
    for await (const entry of treeOf(storage, source)) entries.push(entry)
  await mapConcurrent(entries, CONCURRENT_DOWNLOADS, async ({ name, info }) => {
    const [from, to] = [name === '' ? source : inside(source, name), join(target, name)]
    try {
      // An object's key may hold `..`.
      if (name !== '' && !isWithin(dirname(to), target)) throw new Error('its name leads out of its folder')
      await mkdir(info?.kind === 'folder' ? to : dirname(to), { recursive: true })
      if (info?.kind !== 'folder')
        await localDisk.create(to, storage.read(from, 0, info?.size ?? Infinity, info?.identity))
    } catch (cause) {
      if (cause instanceof RiffleError) throw cause
      throw new UsageError(`Cannot fetch the side file ${printable(from)}: ${printable(messageOf(cause))}.`, {
        cause,
      })
    }
  })
}
