// The files and archives that job code finds with `task.sideFile(name)`.

import { mkdir } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { UsageError } from '../base/errors.js'
import type { Settings } from '../base/settings.js'
import { describe, printable } from '../base/text.js'
import { localDisk } from '../storage/local-disk.js'
import { storageFor } from '../storage/locate.js'
import { absolute, inside } from '../storage/paths.js'
import type { FileInfo, Storage } from '../storage/storage.js'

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
      await download(storage, source, await storage.stat(source), local)
    }
    if (isArchive) await (await import('./archives.js')).unpack(local, path)
  }
}

async function download(
  storage: Storage,
  source: string,
  info: FileInfo | undefined,
  target: string,
): Promise<void> {
  if (info?.kind !== 'folder') return localDisk.create(target, storage.read(source, 0, Infinity))
  await mkdir(target)
  for (const entry of await storage.list(source))
    await download(storage, inside(source, entry.name), await entry.info(), join(target, entry.name))
}
