// The files that unpacking an archive would leave: a later entry replaces an earlier one of its name, and a link is
// one more name for a file.

import { posix } from 'node:path'
import type { Entry } from './member.js'
import { partsOf } from './selection.js'

const MAX_LINKS_FOLLOWED = 40

/** Each file with its paths, its own first, in the order of the archive. A link that leads out of it names nothing. */
export function unpackedFiles(entries: readonly Entry[]): Map<Entry, string[]> {
  const files = new Map<Entry, string[]>()
  const byPath = new Map<string, Entry>()
  for (const entry of entries) {
    const path = normal(entry.path)
    if (!entry.link) files.set(entry, [])
    // Names that are not UTF-8 may differ in just the bytes that were replaced.
    if (path.includes('\ufffd') && byPath.has(path)) files.get(entry)?.push(path)
    else byPath.set(path, (entry.link?.isHard && byPath.get(normal(entry.link.target))) || entry)
  }
  for (const [path, entry] of byPath) files.get(entry)?.push(path)
  for (const [path, entry] of byPath) {
    const target = entry.link && targetOf(path, byPath)
    if (target) files.get(target)?.push(path)
  }
  return files
}

function targetOf(link: string, byPath: ReadonlyMap<string, Entry>): Entry | undefined {
  for (let path = link, followed = 0; followed < MAX_LINKS_FOLLOWED; followed++) {
    const entry = byPath.get(path)
    if (!entry?.link) return entry
    const { target } = entry.link
    path = normal(target.startsWith('/') ? target : posix.join(posix.dirname(path), target))
  }
  return undefined
}

function normal(path: string): string {
  return partsOf(path).join('/')
}
