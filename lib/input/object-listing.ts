// Finds the objects that a name or a glob stands for, as listing.ts finds files. There, each folder has to be listed.
// Here one listing covers any depth, so folders are walked only while the glob's wildcards can rule some out.

import { mapConcurrent } from '../base/concurrency.js'
import { CLAIM_FILE } from '../storage/commit.js'
import { nameInside } from '../storage/paths.js'
import type { ObjectStore } from '../storage/storage.js'
import { CommitCheck, isCommitMark } from '../storage/unfinished-commits.js'
import { expandBraces } from './braces.js'
import { ANY_FOLDERS, type GlobPart, partOf } from './glob.js'
import type { HidingRule } from './hidden-names.js'
import { type InputFile, inputFile } from './split.js'
import { isTableLog, refuseTables } from './table-logs.js'

const CONCURRENT_LISTINGS = 16
const KEYS_PER_LISTING = 1000
/** To a store, these are names like any other, which nobody chose in order to hide something. */
const NEVER_HIDDEN = ['.', '..']

/** What an input finds. `roots` are the paths that it named or matched directly. */
export interface Matches {
  readonly files: InputFile[]
  readonly roots: string[]
}

/** A folder, with its final slash, and what is left of a glob there. */
interface Place {
  readonly folder: string
  readonly parts: readonly GlobPart[]
}

/** What one listing has found, and the folders in it that are still to be searched. */
interface Seen {
  readonly files: InputFile[]
  readonly roots: Set<string>
  readonly next: Place[]
  readonly isCutShort?: boolean
}

export class ObjectLister {
  private readonly commits: CommitCheck

  constructor(
    private readonly store: ObjectStore,
    private readonly hides: HidingRule,
  ) {
    this.commits = new CommitCheck(store)
  }

  /** For each word of the input's braces that finds anything, what it finds, in any order. */
  async find(input: string): Promise<Matches[]> {
    const path = await this.store.canonical(input)
    // A name that exists is taken as it is, even if it looks like a glob. But `*` is nearly always meant as one.
    const ways = [() => this.named(path), () => this.matching(path)]
    if (!/[*?[{\\]/.test(path)) ways.pop()
    for (const way of path.includes('*') ? ways.reverse() : ways) {
      const found = (await way()).filter(({ roots }) => roots.length > 0)
      if (found.length > 0) return found
    }
    return []
  }

  private async named(path: string): Promise<Matches[]> {
    const info = path.endsWith('/') ? undefined : await this.store.stat(path)
    if (info?.kind !== 'file') return [await this.search({ folder: nameInside(path, ''), parts: [] })]
    await this.commits.assertWhole([path], path, new Set())
    return [{ files: [inputFile(path, path, info)], roots: [path] }]
  }

  private matching(glob: string): Promise<Matches[]> {
    return mapConcurrent(expandBraces(glob), CONCURRENT_LISTINGS, (word) => {
      const [scheme, , bucket, ...names] = word.split('/')
      return this.search({ folder: `${scheme}//${bucket}/`, parts: names.map((name) => partOf(name)) })
    })
  }

  /** Goes a level at a time. */
  private async search(top: Place): Promise<Matches> {
    let seen: Seen[] = []
    for (let places = [top]; places.length > 0; ) {
      const level = await mapConcurrent(places, CONCURRENT_LISTINGS, (place) =>
        this.visit(pastPlainNames(place)),
      )
      seen = seen.concat(level)
      places = level.flatMap(({ next }) => next)
    }
    return { files: seen.flatMap(({ files }) => files), roots: seen.flatMap(({ roots }) => [...roots]) }
  }

  private async visit(place: Place): Promise<Seen> {
    const [first, ...rest] = place.parts
    // At the end, a lone `*` rules nothing out.
    const isDeep = !first || first === ANY_FOLDERS || (rest.length === 0 && first.text === '*')
    const seen = await this.look(place, isDeep)
    const rounds = Math.floor(seen.next.length / CONCURRENT_LISTINGS)
    if (rounds < 2) return seen
    // Many folders may hold little. One listing of them all is tried, for as many requests as a walk would wait for.
    const all = await this.look(place, true, rounds * KEYS_PER_LISTING)
    return all.isCutShort ? seen : all
  }

  private async look({ folder, parts }: Place, isDeep: boolean, mostKeys = Infinity): Promise<Seen> {
    const [first, ...rest] = parts
    const start = folder + (first?.opening ?? first?.text ?? '')
    const seen: Seen = { files: [], roots: new Set(), next: [] }
    const marks = new Set<string>()
    const claims: string[] = []
    const tables = new Set<string>()
    let keys = 0
    for await (const { path, info } of this.store.listFrom(start, isDeep)) {
      if (++keys > mostKeys) return { ...seen, isCutShort: true }
      const names = path.slice(folder.length).split('/')
      if (first && path === folder && info.kind === 'folder') continue
      if (!isDeep && info.kind === 'folder') {
        if (this.fits(first, names[0])) seen.next.push({ folder: path, parts: rest })
        continue
      }
      if (isCommitMark(path)) marks.add(path)
      // A claim stands for the parts that are missing, so it counts wherever its folder is read.
      const isClaim = names.at(-1) === CLAIM_FILE
      if (isClaim) names[names.length - 1] = ''
      const depth = this.depthOfMatch(parts, names)
      if (depth === undefined) continue
      if (!isClaim)
        seen.roots.add(depth === 0 ? folder.slice(0, -1) : folder + names.slice(0, depth).join('/'))
      const log = names.findIndex((name, at) => at >= depth && isTableLog(name))
      if (log >= 0) tables.add(folder + names.slice(0, log).join('/'))
      if (info.kind === 'folder' || !names.slice(depth).every((name) => this.isShown(name))) continue
      if (isClaim) claims.push(path)
      else seen.files.push(inputFile(path, path, info))
    }
    refuseTables(tables, seen.files)
    await this.commits.assertWhole([...claims, ...seen.files.map(({ path }) => path)], start, marks)
    return seen
  }

  /** How many of a key's names the glob matches. What lies below those is read as a folder's content is. */
  private depthOfMatch(parts: readonly GlobPart[], names: readonly string[], at = 0): number | undefined {
    const [part, ...rest] = parts
    if (!part) return at
    if (at === names.length) return undefined
    // A final slash asks only for a folder.
    if (rest.length === 0 && part.text === '') return at
    const goesDeeper = part === ANY_FOLDERS && rest.length > 0
    const here = goesDeeper ? this.depthOfMatch(rest, names, at) : undefined
    if (here !== undefined || !this.fits(part, names[at])) return here
    return this.depthOfMatch(goesDeeper ? parts : rest, names, at + 1)
  }

  private fits({ text, pattern }: GlobPart, name: string): boolean {
    return pattern ? pattern.test(name) && this.isShown(name, text) : name === text
  }

  private isShown(name: string, glob?: string): boolean {
    return NEVER_HIDDEN.includes(name) || !this.hides(name, glob)
  }
}

/** Folders that a glob spells out need no listing. Nor does a final slash. */
function pastPlainNames({ folder, parts }: Place): Place {
  const [first, ...rest] = parts
  if (rest.length === 0) return { folder, parts: first?.text === '' ? [] : parts }
  return first.pattern
    ? { folder, parts }
    : pastPlainNames({ folder: `${folder}${first.text}/`, parts: rest })
}
