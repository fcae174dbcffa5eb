// The level and the time of a container's plain message. lib/formats/app-log/header.ts decides what they are.
// Its program is that of app-log.ts.

import { positionsOf, VECTOR_BYTES } from '../bytes'
import { isLevelWord, scanAppLog, scanKlog } from './app-log'
import { digitsIn, firstOf, isLetterAt, SPACE, TAB } from './ascii'

const ESCAPE: u8 = 0x1b
const LEVEL_COLUMN = 12
/** No time that belongs to a header goes further. */
const HEADER_BYTES: u32 = 144
/** The parser cuts a token that is much longer, and may find a word where it does. */
const MAX_TOKEN_BYTES: u32 = 180
/** V, D, I, W, E and F, and the C, M, S and X of Redis's roles. */
const LEVEL_LETTERS = memory.data<u32>([0x57494456, 0x4d434645, 0x5853, 0])

/** `hasTime` says that the wrapper gives the record its time. */
export function scanText(from: usize, to: usize, program: usize, row: usize, hasTime: bool): bool {
  const needsTime = !hasTime && load<u32>(program) !== 0
  const column = load<u32>(program, LEVEL_COLUMN)
  if ((column === 0 && !needsTime) || from === to) return true
  // The parser takes colours off first.
  if (firstOf(from, to, ESCAPE, ESCAPE) < to) return false
  if (load<u8>(from) === TAB || (load<u8>(from) === SPACE && load<u8>(from, 1) === SPACE)) return true
  if (isLetterAt(from) ? !needsTime && scanKlog(from, to, program, row) : scanAppLog(from, to, program, row))
    return true
  return !(needsTime && mayHaveTime(from, to)) && !(column !== 0 && mayHaveLevel(from, to, program))
}

/** Any time has two digits together. */
function mayHaveTime(from: usize, to: usize): bool {
  const last = min(to, from + HEADER_BYTES)
  for (let at = from; at < last; at += VECTOR_BYTES) {
    const pairs = digitsIn(v128.load(at)) & digitsIn(v128.load(at, 1))
    if (pairs !== 0) return at + ctz(pairs) < last
  }
  return false
}

/** Whether any word or lone capital could name a level, wherever it stands. */
function mayHaveLevel(from: usize, to: usize, program: usize): bool {
  let token = from
  for (let at = from; at < to; at++) {
    const start = at
    while (isLetterAt(at)) at++
    if (at - token > MAX_TOKEN_BYTES) return true
    if (at === start + 1 ? isLevelLetter(load<u8>(start)) : at > start + 2 && isLevelWord(start, at, program))
      return true
    if (load<u8>(at) === SPACE) token = at
  }
  return false
}

function isLevelLetter(letter: u8): bool {
  return positionsOf(v128.load(LEVEL_LETTERS), letter) !== 0
}
