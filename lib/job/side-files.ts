// The files and archives that job code finds with `task.sideFile(name)`.

import { mkdir } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import { UsageError } from '../errors.js'
import type { Settings } from '../settings.js'
import { localDisk } from '../storage/local-disk.js'
import { describe, printable } from '../text.js'

/** A file as `path` or `path#alias` gives it, and where job code will find it. */
export interface SideFile {
  readonly name: string
  readonly source: string
  readonly path: string
  readonly isArchive: boolean
}

/** Checks a job's side files. Archives are given a place under `stagingFolder`, but not yet unpacked. */
export async function findSideFiles(
  { files, archives }: Settings,
  stagingFolder: string,
): Promise<SideFile[]> {
  const found = new Map<string, SideFile>()
  for (const [list, isArchive] of [
    [files, false],
    [archives, true],
  ] as const) {
    for (const given of list.flatMap((paths) => paths.split(','))) {
      const [, path, alias] = /^(.*?)(?:#([^#/]+))?$/s.exec(given) as RegExpExecArray
      const source = resolve(path)
      const name = alias ?? basename(source)
      if (path === '' || !(await localDisk.stat(source)))
        throw new UsageError(`The side file ${printable(path)} does not exist.`)
      if (found.has(name))
        throw new UsageError(`Two side files are called ${describe(name)}. Rename one: path#alias.`)
      found.set(name, {
        name,
        source,
        isArchive,
        path: isArchive ? join(stagingFolder, `archive-${found.size}`) : source,
      })
    }
  }
  return [...found.values()]
}

/** Unpacks those that are archives. */
export async function unpackSideFiles(sideFiles: readonly SideFile[]): Promise<void> {
  for (const { source, path } of sideFiles.filter(({ isArchive }) => isArchive)) {
    await mkdir(path)
    await (await import('./archives.js')).unpack(source, path)
  }
}
