// From the paths, folders and globs that a user gave to a list of files, in the order they will be read.

import { mapConcurrent } from '../base/concurrency.js'
import { messageOf, RiffleError, UsageError } from '../base/errors.js'
import { maybeYield } from '../base/pacing.js'
import { printable } from '../base/text.js'
import { storageFor } from '../storage/locate.js'
import {
  absolute,
  compareNames,
  foldedName,
  inside,
  isWindowsPath,
  nameInside,
  pathKey,
  schemeOf,
  withSlashes,
} from '../storage/paths.js'
import { isPrivateFolder } from '../storage/private-folder.js'
import { type FileInfo, type FolderEntry, isObjectStore, type Storage } from '../storage/storage.js'
import type { ListingOptions } from './archives/members.js'
import { archiveKindOf, pathsIntoArchives } from './archives/names.js'
import { expandBraces } from './braces.js'
import { fetchingAhead } from './fetched-objects.js'
import { ANY_FOLDERS, type GlobPart, parseGlob } from './glob.js'
import { type HidingRule, isHidden } from './hidden-names.js'
import type { Matches, ObjectLister } from './object-listing.js'
import { type InputFile, inputFile } from './split.js'
import { isTableLog, refuseTables } from './table-logs.js'

/** The path of the file that stands for standard input. */
export const STDIN_PATH = '-'

/** Hides the round trips to a remote store. */
const CONCURRENT_INPUTS = 8
const REPLACEMENT_CHARACTER = '\ufffd'
const SURROGATE = /[\ud800-\udfff]/

const STDIN: InputFile = {
  name: 'stdin',
  path: STDIN_PATH,
  isStream: true,
  size: 0,
  identity: 'stdin',
  changedMs: 0,
}

/** How archives are listed. Each means what the job's option of that name does. */
export interface ArchiveOptions {
  readonly salvage?: boolean
  readonly wholeArchives?: boolean
}

let knownArchives: ListingOptions['known']
let knownObjects: Map<string, Matches[]> | undefined

/** Has each archive, and each input in an object store, listed only once. Call only in Riffle's own process. */
export function rememberListings(): void {
  knownArchives ??= new Map()
  knownObjects ??= new Map()
}

/** A path as the user would write it, but with slashes on every system, and as a Storage takes it. */
interface NamedPath {
  readonly name: string
  readonly path: string
}

type Found = NamedPath & { readonly info: FileInfo }

/**
 * Lists inputs in the order given, the words of a glob's braces in their order, and the files under each in byte
 * order of path. An archive's members take its place. A file that is found twice is listed once. Folders and globs
 * skip what `hides` says, and the canonical paths in `excluded`. `roots` are the canonical paths that the inputs
 * named or matched directly.
 */
export async function listInputs(
  inputs: readonly string[],
  excluded: readonly string[] = [],
  hides: HidingRule = isHidden,
  archives: ArchiveOptions = {},
): Promise<{ files: InputFile[]; roots: string[] }> {
  const roots: string[] = []
  const skipped = new Set(excluded.map(pathKey))
  let objects: ObjectLister | undefined
  async function list(input: string): Promise<InputFile[]> {
    if (input === STDIN_PATH) return [STDIN]
    try {
      const storage = await storageFor(absolute(input))
      if (!isObjectStore(storage))
        return await new Lister(storage, skipped, hides, archives).list(input, roots)
      const { ObjectLister } = await import('./object-listing.js')
      objects ??= new ObjectLister(storage, hides)
      return await new Lister(storage, skipped, hides, archives, objects).list(input, roots)
    } catch (cause) {
      if (cause instanceof RiffleError) throw cause
      const problem = `Cannot list the input ${printable(input)}: ${printable(messageOf(cause))}.`
      throw new UsageError(problem, { cause })
    }
  }
  const files = new Map<string, InputFile>()
  for (const listed of await mapConcurrent(inputs, inputs.some(schemeOf) ? CONCURRENT_INPUTS : 1, list))
    for (const file of listed) if (!files.has(file.identity)) files.set(file.identity, file)
  return { files: [...files.values()], roots }
}

class Lister {
  private readonly files: InputFile[] = []
  private readonly tables = new Set<string>()
  private readonly walked = new Set<string>()
  /** Braces can expand to thousands of patterns in one folder, which is looked up and listed only once. */
  private readonly bases = new Map<string, Found | undefined>()
  private readonly listings = new Map<string, Map<string, FolderEntry>>()

  constructor(
    private readonly storage: Storage,
    private readonly excluded: ReadonlySet<string>,
    private readonly hides: HidingRule,
    private readonly archives: ArchiveOptions,
    private readonly objects?: ObjectLister,
  ) {}

  async list(input: string, roots: string[]): Promise<InputFile[]> {
    if (input === '')
      throw new UsageError('An input is an empty string. Give a file, a folder, a glob or "-".')
    const glob = withSlashes(input)
    const found = await this.find(glob, roots)
    if (found) return this.withMembers(found)
    for (const [outer, inner] of this.archives.wholeArchives ? [] : pathsIntoArchives(glob)) {
      const files = (await this.find(outer, roots)) ?? []
      const named = new Set(roots)
      const archives = files.filter((file) => named.has(file.path) && mayBeArchive(file))
      const members = await this.withMembers(archives, inner)
      if (members.length > 0) return members
    }
    const problem = /[*?[{]/.test(input) ? 'matches no file' : 'does not exist'
    throw new UsageError(`The input ${printable(input)} ${problem}.`)
  }

  /** The files with each archive's members in its place or, given a path inside the archives, only what that finds. */
  private async withMembers(files: InputFile[], inner?: string): Promise<InputFile[]> {
    const { salvage = false, wholeArchives } = this.archives
    if (wholeArchives || !files.some(mayBeArchive)) return files
    const { membersOf } = await import('./archives/members.js')
    const options = { salvage, hides: this.hides, known: knownArchives }
    const members = new Map<InputFile, InputFile[] | undefined>()
    for (const file of fetchingAhead(files.filter(mayBeArchive), (one) => one))
      members.set(file, await membersOf(file, inner ?? '', options))
    return files.flatMap((file) => members.get(file) ?? (inner === undefined ? file : []))
  }

  /** The files of the store that an input names or matches. Undefined if it finds nothing, not even a folder. */
  private async find(input: string, roots: string[]): Promise<InputFile[] | undefined> {
    if (this.objects) return this.findObjects(this.objects, input, roots)
    // A name that exists is taken as it is, even if it looks like a glob. But a stray file called `*.log`, which a
    // script leaves where its glob matched nothing, is only one of the matches.
    const literal = await this.resolve(input)
    const matched = literal && !input.includes('*') ? [] : await this.expand(input)
    const isLiteral = literal && !matched.flat().some(({ info }) => info.identity === literal.info.identity)
    if (!literal && matched.length === 0) return undefined
    const listed: InputFile[][] = []
    for (const matches of isLiteral ? [[literal]] : matched) {
      for (const found of matches) {
        if (found.info.kind === 'stream' && !isLiteral) continue
        roots.push(found.path)
        await this.add(found)
      }
      refuseTables(this.tables, this.files)
      this.tables.clear()
      listed.push(inByteOrder(this.files.splice(0)))
    }
    return listed.flat()
  }

  private async findObjects(objects: ObjectLister, input: string, roots: string[]) {
    const known = this.hides === isHidden ? knownObjects : undefined
    const matches = known?.get(input) ?? (await objects.find(input))
    known?.set(input, matches)
    for (const root of matches.flatMap((match) => match.roots)) roots.push(root)
    return matches.length > 0 ? matches.flatMap(({ files }) => inByteOrder(files)) : undefined
  }

  private async resolve(name: string): Promise<Found | undefined> {
    const path = absolute(name)
    const info = await this.storage.stat(path)
    return info && { name, info, path: info.kind === 'stream' ? path : await this.storage.canonical(path) }
  }

  private async add({ name, path, info }: Found): Promise<void> {
    if (info.kind !== 'folder') {
      this.files.push(inputFile(name, path, info))
    } else if (!this.walked.has(info.identity)) {
      this.walked.add(info.identity) // links may form a cycle
      for await (const child of this.children({ name, path }))
        if (child.info.kind !== 'stream') await this.add(child)
    }
  }

  /** A folder's children, or those that match a part of a glob. A broken link is an error only if it `isInput`. */
  private async *children(folder: NamedPath, part?: GlobPart, isInput = true): AsyncGenerator<Found> {
    for (const entry of await (part ? this.matching(folder.path, part) : this.entriesOf(folder.path))) {
      const path = inside(folder.path, entry.name)
      if (!part && isTableLog(entry.name)) this.tables.add(folder.name)
      if (
        this.hides(entry.name, part?.text) ||
        this.excluded.has(pathKey(path)) ||
        isPrivateFolder(entry.name)
      )
        continue
      const name = nameInside(folder.name, entry.name)
      const info = await entry.info()
      if (info) yield { name, path, info }
      else if (isInput || name.includes(REPLACEMENT_CHARACTER)) throw missing(name)
      await maybeYield()
    }
  }

  private async entriesOf(folder: string): Promise<Iterable<FolderEntry>> {
    return this.listings.get(folder)?.values() ?? (await this.storage.list(folder)).sort(compareNames)
  }

  private async matching(folder: string, { text, pattern }: GlobPart): Promise<FolderEntry[]> {
    let entries = this.listings.get(folder)
    if (!entries) {
      entries = new Map()
      for (const entry of await this.entriesOf(folder)) entries.set(entry.name, entry)
      this.listings.set(folder, entries)
    }
    if (pattern) return [...entries.values()].filter(({ name }) => pattern.test(name))
    const entry = entries.get(text)
    if (entry) return [entry]
    // The disks of macOS and Windows find a name in any letter case.
    if (!this.storage.isLocal || !(await this.storage.stat(inside(folder, text)))) return []
    return [...entries.values()].filter(({ name }) => foldedName(name) === foldedName(text))
  }

  /** The matches of each word that a glob's braces stand for. */
  private async expand(glob: string): Promise<Found[][]> {
    const matches: Found[][] = []
    for (const word of expandBraces(glob).filter(Boolean)) {
      const { base, parts } = parseGlob(word, isWindowsPath(word))
      if (!this.bases.has(base)) this.bases.set(base, await this.resolve(base || '.'))
      const start = this.bases.get(base)
      const found: Found[] = []
      if (start) for await (const match of this.search({ ...start, name: base }, parts)) found.push(match)
      if (found.length > 0) matches.push(found)
    }
    return matches
  }

  /** `above` lists the folders that `**` has entered, to stop at a cycle of links. */
  private async *search(
    at: Found,
    parts: readonly GlobPart[],
    above: readonly string[] = [],
  ): AsyncGenerator<Found> {
    const [part, ...rest] = parts
    if (!part) return yield at
    if (at.info.kind !== 'folder' || above.includes(at.info.identity)) return
    if (['', '.', '..'].includes(part.text)) {
      const next = at.name + part.text !== '' && (await this.resolve(nameInside(at.name, part.text)))
      if (next) yield* this.search(next, rest)
      return
    }
    // At the end `**` does what `*` does, because a folder that matches is read to any depth.
    const goesDeeper = part === ANY_FOLDERS && rest.length > 0
    if (goesDeeper) yield* this.search(at, rest)
    for await (const child of this.children(at, part, rest.length === 0)) {
      if (goesDeeper) yield* this.search(child, parts, [...above, at.info.identity])
      else yield* this.search(child, rest)
    }
  }
}

function mayBeArchive({ name, isStream }: InputFile): boolean {
  return !isStream && archiveKindOf(name) !== undefined
}

/** Strings compare in the order of their UTF-8 bytes, unless they have surrogates. */
function inByteOrder(files: InputFile[]): InputFile[] {
  if (!files.some(({ name }) => SURROGATE.test(name))) return files.sort(compareNames)
  return files.sort((a, b) => Buffer.compare(Buffer.from(a.name), Buffer.from(b.name)))
}

/** The error for a listed name that cannot be opened. Skipping it would silently lose its records. */
function missing(name: string): UsageError {
  const problem = name.includes(REPLACEMENT_CHARACTER)
    ? 'the name is not UTF-8. Rename it'
    : 'it is a broken link, or has just been moved. Fix it, or leave it out of the inputs'
  return new UsageError(`${printable(name)}: ${problem}.`)
}
