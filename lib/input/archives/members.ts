// From an archive to the input files that it holds. They are listed in the order in which they are stored, whatever
// the archive's kind, because a compressed tar can be read in no other in linear time.

import { InputError, UsageError } from '../../base/errors.js'
import { maybeYield } from '../../base/pacing.js'
import { printable } from '../../base/text.js'
import { nameInside } from '../../storage/paths.js'
import { DamageError, withSalvageAdvice } from '../format.js'
import type { HidingRule } from '../hidden-names.js'
import type { InputFile } from '../split.js'
import { assertUnchanged } from '../stored-bytes.js'
import { contentsOf } from './contents.js'
import type { Contents, Entry } from './member.js'
import { archiveKindOf } from './names.js'
import { Selection } from './selection.js'
import { unpackedFiles } from './unpacked-files.js'

/** A zip can be made to hold itself. */
const MAX_DEPTH = 8
/** Tools that make the same archive every time give each member a time in 1970 or 1980. */
const FIRST_REAL_MS = Date.UTC(1981, 0)
const IN_DOT_FOLDER = /^(?:[^./][^/]*\/)*\.[^/]+(?=\/(?:[^/]+\/)*[^./][^/]*$)/

/** How archives are listed. */
export interface ListingOptions {
  readonly hides: HidingRule
  /** Whether a damaged archive gives the members before the damage, and then a file that reports it. */
  readonly salvage: boolean
  /** What has been listed already, for a caller that lists its inputs more than once. */
  readonly known?: Map<string, Contents | undefined>
}

/** The members that `glob` selects, or all if it is empty. Undefined if the file is not an archive. */
export function membersOf(file: InputFile, glob: string, options: ListingOptions) {
  return selected(file, Selection.of(glob, options.hides), options, 1)
}

async function selected(
  archive: InputFile,
  selection: Selection,
  options: ListingOptions,
  depth: number,
): Promise<InputFile[] | undefined> {
  const contents = await listed(archive, options)
  if (!contents) return undefined
  if (depth > MAX_DEPTH)
    throw new InputError(`${printable(archive.name)}: archives are nested too deeply. Unpack it first.`)
  const members: InputFile[] = []
  const files = unpackedFiles(contents.entries)
  for (const [entry, paths] of files) {
    for (const path of paths) {
      const below = selection.below(path)
      if (!below.isOpen) continue
      const file = memberOf(archive, nameInside(archive.name, path), entry)
      const inner = archiveKindOf(path) && (await selected(file, below, options, depth + 1))
      // An archive that cannot be opened may hold what is wanted.
      if (!inner && !below.isWanted && !(entry.fault && archiveKindOf(path))) continue
      for (const member of inner || [file]) members.push(member)
      break
    }
    await maybeYield()
  }
  const { damage: problem } = contents
  if (problem && members.at(-1)?.member?.fault?.problem !== problem) {
    const rest = { path: '', offset: 0, size: 0, fault: { problem, isDamage: true } }
    members.push(memberOf(archive, archive.name, rest))
  }
  if (members.length === 0 && selection.isWanted) assertNotAllHidden(archive, files)
  return members
}

async function listed(archive: InputFile, { salvage, known }: ListingOptions): Promise<Contents | undefined> {
  const key = [salvage, archive.identity, archive.size, archive.changedMs, archive.name].join(' ')
  const contents = known?.has(key) ? known.get(key) : await contentsOf(archive, salvage).catch(asContents)
  known?.set(key, contents)
  if (!contents?.damage || salvage) return contents
  await assertUnchanged(archive)
  const cut = contents.entries.at(-1)
  const where = cut?.fault?.problem === contents.damage ? `, in ${cut.path}` : ''
  throw new InputError(withSalvageAdvice(printable(`${archive.name}: ${contents.damage}${where}`)))
}

/** An archive that is itself a member can be damaged in the one that holds it. */
function asContents(error: unknown): Contents {
  if (error instanceof DamageError) return { entries: [], damage: error.message }
  throw error
}

function memberOf(archive: InputFile, name: string, entry: Entry): InputFile {
  const { path, offset, size, modifiedMs = 0, stream, fault } = entry
  return {
    name,
    path: archive.path,
    isStream: false,
    size,
    identity: `${archive.identity}/${stream?.zip?.headerAt ?? offset}/${path}`,
    changedMs: archive.changedMs,
    modifiedMs: modifiedMs >= FIRST_REAL_MS ? modifiedMs : archive.modifiedMs,
    member: { archive, offset, stream, fault },
  }
}

/** Whoever packs a folder such as `.pm2/logs` does not mean to hide it. */
function assertNotAllHidden({ name }: InputFile, files: Map<Entry, string[]>): void {
  for (const [path = ''] of files.values()) {
    const folder = IN_DOT_FOLDER.exec(path)?.[0]
    if (!folder) continue
    throw new UsageError(
      `All that ${printable(name)} holds is hidden. To read a hidden folder, name it: ${printable(nameInside(name, folder))}.`,
    )
  }
}
