// From the paths, folders and globs that a user gave to a list of files, in the order they will be read.

import { createRequire } from 'node:module'
import { messageOf, RiffleError, UsageError } from '../base/errors.js'
import { breathe } from '../base/pacing.js'
import { printable } from '../base/text.js'
import { absolute, inside, storageFor } from '../storage/locate.js'
import { isPrivateFolder } from '../storage/private-folder.js'
import type { Entry, Storage } from '../storage/storage.js'
import type { InputFile } from './split.js'

/** The path of the file that stands for standard input. */
export const STDIN_PATH = '-'

const NOT_DECODED = '\ufffd'

const STDIN: InputFile = {
  name: 'stdin',
  path: STDIN_PATH,
  isStream: true,
  size: 0,
  identity: 'stdin',
  changedMs: 0,
}

/** What a listing found. */
export interface Listing {
  readonly files: InputFile[]
  /** The canonical paths of the files and folders that the inputs named or matched outright. */
  readonly roots: string[]
}

/** A path as the user would write it, and as a Storage takes it. */
interface Spot {
  readonly name: string
  readonly path: string
}

type Found = Spot & { readonly entry: Entry }

/**
 * Lists inputs in the order given, and the files under each in byte order of path. A file that is found
 * twice is listed once. Folders and globs pass over hidden names, and over the canonical paths in `excluded`.
 */
export async function listInputs(
  inputs: readonly string[],
  excluded: readonly string[] = [],
): Promise<Listing> {
  const files = new Map<string, InputFile>()
  const roots: string[] = []
  for (const input of inputs) {
    if (input === STDIN_PATH) {
      files.set(STDIN.identity, STDIN)
      continue
    }
    try {
      const lister = new Lister(await storageFor(absolute(input)), new Set(excluded))
      for (const file of await lister.list(input, roots))
        if (!files.has(file.identity)) files.set(file.identity, file)
    } catch (cause) {
      if (cause instanceof RiffleError) throw cause
      throw new UsageError(`Cannot list the input ${printable(input)}: ${printable(messageOf(cause))}.`, {
        cause,
      })
    }
  }
  return { files: [...files.values()], roots }
}

class Lister {
  private readonly files: InputFile[] = []
  private readonly walked = new Set<string>()

  constructor(
    private readonly storage: Storage,
    private readonly excluded: ReadonlySet<string>,
  ) {}

  async list(input: string, roots: string[]): Promise<InputFile[]> {
    if (input === '')
      throw new UsageError('An input is an empty string. Give a file, a folder, a glob or "-".')
    // A name that exists is taken as it is, even if it looks like a glob.
    const outright = await this.resolve(input)
    for (const found of outright ? [outright] : await this.expand(input)) {
      if (found.entry.kind === 'stream' && !outright) continue
      roots.push(found.path)
      await this.add(found)
    }
    const keyed = this.files.map((file) => ({ file, order: Buffer.from(file.name).toString('latin1') }))
    return keyed.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ file }) => file)
  }

  private async resolve(name: string): Promise<Found | undefined> {
    const path = absolute(name)
    const entry = await this.storage.stat(path)
    return entry && { name, entry, path: entry.kind === 'stream' ? path : await this.storage.canonical(path) }
  }

  private async add({ name, path, entry }: Found): Promise<void> {
    const { kind, size, identity, changedMs } = entry
    if (kind !== 'folder') {
      this.files.push({ name, path, isStream: kind === 'stream', size, identity, changedMs })
    } else if (!this.walked.has(identity)) {
      this.walked.add(identity) // a link may lead back up
      for await (const { entry, ...child } of this.children({ name, path })) {
        if (!entry) throw missing(child)
        if (entry.kind !== 'stream') await this.add({ ...child, entry })
      }
    }
  }

  private async *children(folder: Spot, wanted: (base: string) => boolean = (base) => !isHidden(base)) {
    for (const base of (await this.storage.list(folder.path)).sort()) {
      const path = inside(folder.path, base)
      if (!wanted(base) || this.excluded.has(path) || isPrivateFolder(base)) continue
      yield { name: inside(folder.name, base), path, base, entry: await this.storage.stat(path) }
      await breathe()
    }
  }

  private async expand(glob: string): Promise<Found[]> {
    const picomatch: typeof import('picomatch') = createRequire(import.meta.url)('picomatch')
    const { base, glob: pattern, isGlob } = picomatch.scan(glob, { unescape: true, nonegate: true })
    if (!isGlob) throw new UsageError(`The input ${printable(glob)} does not exist.`)
    const start = await this.resolve(base || '.')
    const matches = picomatch(pattern.replace(/\/+$/, ''), { nonegate: true })
    const maxDepth = pattern.includes('**') ? Infinity : pattern.split('/').length
    const parts = pattern.split('/')
    // Where each part stands for one level, folders that cannot match are not opened.
    const levels = /\*\*|[{(][^})]*\//.test(pattern)
      ? []
      : parts.map((part) => part && picomatch(part, { nonegate: true }))
    const found: Found[] = []

    const search = async (folder: Spot, below: string, depth: number, ancestors: readonly string[]) => {
      const level = levels.at(depth)
      for await (const child of this.children(folder, (name) => !isHidden(name) && (!level || level(name)))) {
        const relative = inside(below, child.base)
        const { entry } = child
        if (!entry) {
          if (matches(relative) || child.base.includes(NOT_DECODED)) throw missing(child)
        } else if (matches(relative)) {
          found.push({ ...child, entry })
        } else if (entry.kind === 'folder' && depth + 1 < maxDepth && !ancestors.includes(entry.identity)) {
          await search(child, relative, depth + 1, [...ancestors, entry.identity])
        }
      }
    }
    if (start?.entry.kind === 'folder')
      await search({ name: base, path: start.path }, '', 0, [start.entry.identity])
    if (found.length === 0) throw new UsageError(`The input ${printable(glob)} matches no file.`)
    return found
  }
}

/** A name that its folder lists, but that leads nowhere. To pass over it would lose its records unseen. */
function missing({ name }: Spot): UsageError {
  const problem = name.includes(NOT_DECODED)
    ? 'the name is not UTF-8. Rename it'
    : 'it is a broken link, or has just been moved. Mend it, or leave it out of the inputs'
  return new UsageError(`${printable(name)}: ${problem}.`)
}

function isHidden(name: string): boolean {
  return name.startsWith('_') || name.startsWith('.')
}
