// An entry costs more than a small file takes to map, and the job holds all of them in memory. So where files are
// very many, neighbouring small ones share an entry. A group is known only by its members' stamps, and is mapped
// again if any is touched. Groups end at names with a certain hash, as in content-defined chunking, so that a new
// file changes only its own group.

import { createHash } from 'node:crypto'
import { crc32 } from 'node:zlib'
import { isSettled } from '../base/settled.js'
import type { InputFile } from '../input/split.js'
import { type InputRef, stampOf } from './entry.js'
import { newId } from './files.js'

const MANY_FILES = 2000
const SMALL_BYTES = 1 << 20
const USUAL_MEMBERS = 128
const MAX_MEMBERS = 8 * USUAL_MEMBERS
const MAX_GROUP_BYTES = 32 << 20

/** One input's files, with the small ones in groups if the job has very many. */
export function* groupSmallFiles(
  input: number,
  files: readonly InputFile[],
  jobFiles: number,
  nowMs: number,
): Generator<InputRef> {
  let members: InputFile[] = []
  let size = 0
  function* close(): Generator<InputRef> {
    if (members.length === 0) return
    // Nothing records whether a format has read a member's time, which the stamp of an object lacks.
    const stamps = JSON.stringify(members.map((member) => stampOf(input, { ...member, isImmutable: false })))
    const canBeTrusted = members.every((member) => isSettled(member, nowMs))
    const identity = canBeTrusted ? createHash('sha256').update(stamps).digest('hex') : newId()
    yield { input, members, file: { ...members[0], size, identity } }
    members = []
    size = 0
  }

  for (const file of files) {
    if (jobFiles <= MANY_FILES || file.isStream || file.size >= SMALL_BYTES) {
      yield* close()
      yield { input, file }
      continue
    }
    members.push(file)
    size += file.size
    if (crc32(file.name) % USUAL_MEMBERS === 0 || members.length === MAX_MEMBERS || size >= MAX_GROUP_BYTES)
      yield* close()
  }
  yield* close()
}
