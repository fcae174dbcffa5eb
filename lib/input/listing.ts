// From the paths, folders and globs that a user gave to a list of files, in the order they will be read.

import { messageOf, RiffleError, UsageError } from '../base/errors.js'
import { breathe } from '../base/pacing.js'
import { printable } from '../base/text.js'
import { absolute, inside, storageFor } from '../storage/locate.js'
import { isPrivateFolder } from '../storage/private-folder.js'
import type { Entry, Storage } from '../storage/storage.js'
import { expandBraces } from './braces.js'
import { ANY_FOLDERS, type GlobPart, parseGlob } from './glob.js'
import { type HidingRule, isHidden } from './hidden-names.js'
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
 * Lists inputs in the order given, the words of a glob's braces in their order, and the files under each in byte
 * order of path. A file that is found twice is listed once. Folders and globs pass over what `hides` says, and over
 * the canonical paths in `excluded`.
 */
export async function listInputs(
  inputs: readonly string[],
  excluded: readonly string[] = [],
  hides: HidingRule = isHidden,
): Promise<Listing> {
  const files = new Map<string, InputFile>()
  const roots: string[] = []
  for (const input of inputs) {
    if (input === STDIN_PATH) {
      files.set(STDIN.identity, STDIN)
      continue
    }
    try {
      const lister = new Lister(await storageFor(absolute(input)), new Set(excluded), hides)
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
  /** Braces can lead thousands of words to one folder, which is looked up and listed once. */
  private readonly bases = new Map<string, Found | undefined>()
  private readonly listings = new Map<string, Set<string>>()

  constructor(
    private readonly storage: Storage,
    private readonly excluded: ReadonlySet<string>,
    private readonly hides: HidingRule,
  ) {}

  async list(input: string, roots: string[]): Promise<InputFile[]> {
    if (input === '')
      throw new UsageError('An input is an empty string. Give a file, a folder, a glob or "-".')
    // A name that exists is taken as it is, even if it looks like a glob. But a stray file called `*.log`, which a
    // script leaves where its glob matched nothing, is only one of the matches.
    const outright = await this.resolve(input)
    const matched = outright && !input.includes('*') ? [] : await this.expand(input)
    const isLiteral =
      outright && !matched.flat().some(({ entry }) => entry.identity === outright.entry.identity)
    if (!outright && matched.length === 0) {
      const problem = /[*?[{]/.test(input) ? 'matches no file' : 'does not exist'
      throw new UsageError(`The input ${printable(input)} ${problem}.`)
    }
    const listed: InputFile[][] = []
    for (const matches of isLiteral ? [[outright]] : matched) {
      for (const found of matches) {
        if (found.entry.kind === 'stream' && !isLiteral) continue
        roots.push(found.path)
        await this.add(found)
      }
      listed.push(inByteOrder(this.files.splice(0)))
    }
    return listed.flat()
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

  /** What a folder holds, or as much of that as a part of a glob matches. */
  private async *children(folder: Spot, part?: GlobPart) {
    const names = this.listings.get(folder.path) ?? new Set((await this.storage.list(folder.path)).sort())
    if (part) this.listings.set(folder.path, names)
    for (const base of part ? matching(names, part) : names) {
      const path = inside(folder.path, base)
      if (this.hides(base, part?.text) || this.excluded.has(path) || isPrivateFolder(base)) continue
      yield { name: inside(folder.name, base), path, entry: await this.storage.stat(path) }
      await breathe()
    }
  }

  /** The matches of each word that a glob's braces stand for. */
  private async expand(glob: string): Promise<Found[][]> {
    const matches: Found[][] = []
    for (const word of expandBraces(glob).filter(Boolean)) {
      const { base, parts } = parseGlob(word)
      if (!this.bases.has(base)) this.bases.set(base, await this.resolve(base || '.'))
      const start = this.bases.get(base)
      const found: Found[] = []
      if (start) for await (const match of this.search({ ...start, name: base }, parts)) found.push(match)
      if (found.length > 0) matches.push(found)
    }
    return matches
  }

  /** `above` holds the folders that `**` has come through, since a link may lead back up. */
  private async *search(
    at: Found,
    parts: readonly GlobPart[],
    above: readonly string[] = [],
  ): AsyncGenerator<Found> {
    const [part, ...rest] = parts
    if (!part) return yield at
    if (at.entry.kind !== 'folder' || above.includes(at.entry.identity)) return
    if (['', '.', '..'].includes(part.text)) {
      const next = at.name + part.text !== '' && (await this.resolve(inside(at.name, part.text)))
      if (next) yield* this.search(next, rest)
      return
    }
    // At the end `**` does what `*` does, because a folder that matches is read to any depth.
    const goesDeeper = part === ANY_FOLDERS && rest.length > 0
    if (goesDeeper) yield* this.search(at, rest)
    for await (const { entry, ...child } of this.children(at, part)) {
      if (!entry) {
        if (rest.length === 0 || child.name.includes(NOT_DECODED)) throw missing(child)
      } else if (goesDeeper) {
        yield* this.search({ ...child, entry }, parts, [...above, at.entry.identity])
      } else {
        yield* this.search({ ...child, entry }, rest)
      }
    }
  }
}

function matching(names: ReadonlySet<string>, { text, pattern }: GlobPart): string[] {
  if (pattern) return [...names].filter((name) => pattern.test(name))
  return names.has(text) ? [text] : []
}

function inByteOrder(files: readonly InputFile[]): InputFile[] {
  const keyed = files.map((file) => ({ file, order: Buffer.from(file.name).toString('latin1') }))
  return keyed.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ file }) => file)
}

/** A name that its folder lists, but that leads nowhere. To pass over it would lose its records unseen. */
function missing({ name }: Spot): UsageError {
  const problem = name.includes(NOT_DECODED)
    ? 'the name is not UTF-8. Rename it'
    : 'it is a broken link, or has just been moved. Mend it, or leave it out of the inputs'
  return new UsageError(`${printable(name)}: ${problem}.`)
}
