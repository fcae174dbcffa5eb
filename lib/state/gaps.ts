// A gap is a part of a file that no entry covers. Gaps are cut into extents at multiples of a power of two, so that
// the cuts stay where they are as a file grows, and the planner's packer makes tasks of them. Any cuts give the
// same records, so extents that were cut for another number of workers are reused too.
//
//   | cell | cell | rest | tail |      a file that is not compressed; an append invalidates only the tail

import { tooManyMaps } from '../base/limits.js'
import type { Settings } from '../base/settings.js'
import { DEFAULT_MAX_MAPS, evenTaskBytes, TaskPacker, weightOf } from '../input/planner.js'
import { packedStreamOf } from '../input/split.js'
import { type Extent, type FileSignature, type InputRef, OPEN_END, type StateEntry } from './entry.js'

const MAX_CELL_BYTES = 64 << 20
/** The tail is between one and two of these: room for the extent before it to finish its last record. */
const TAIL_BYTES = 4 << 10
/** A rest that is smaller than this is quicker to map again than to keep apart from the tail. */
export const MIN_REST_BYTES = 16 << 10
/** Every run over a growing file leaves a small extent, or sliver. Past the limit, they are mapped again as one. */
const SLIVER_BYTES = 1 << 20
const MAX_SLIVERS = 32

/** A part of a file that is to be mapped, in one pass. */
export interface Gap extends InputRef, FileSignature, Extent {
  /** It is cut at the multiples of this, as it is read. */
  readonly cellBytes: number
}

/** A file, and the extents of it that are kept, in order. */
export interface Coverage extends InputRef, FileSignature {
  readonly kept: readonly StateEntry[]
  readonly canCut: boolean
}

/** The kept extents, less the slivers at the end of a file that has grown again, if there are too many. */
export function withoutSlivers(kept: StateEntry[]): StateEntry[] {
  const large = kept.findLastIndex(({ start, end }) => end - start >= SLIVER_BYTES)
  return kept.length - large > MAX_SLIVERS ? kept.slice(0, large + 1) : kept
}

/** The tasks that map the gaps. `splitBytes` sets the size of a cell, and gives each its own task. */
export function planGaps(files: readonly Coverage[], settings: Settings) {
  const { workers, splitBytes, maxMaps = DEFAULT_MAX_MAPS } = settings
  const gaps = files.flatMap((file) => gapsIn(file).map((gap) => ({ gap, canCut: file.canCut })))
  const totalWeight = gaps.reduce((sum, { gap }) => sum + gapWeight(gap), 0)
  const taskBytes = Math.min(MAX_CELL_BYTES, 2 ** Math.round(Math.log2(evenTaskBytes(totalWeight, workers))))
  // Every extent ends with a spill, and those of a compressed file cannot be mapped in parallel.
  const compressedCell = splitBytes ? Math.max(splitBytes, TAIL_BYTES) : MAX_CELL_BYTES

  const packer = new TaskPacker<Gap>(taskBytes)
  for (const { gap, canCut } of gaps) {
    const pieces = !canCut
      ? [gap]
      : gap.codec || packedStreamOf(gap.file)
        ? [{ ...gap, cellBytes: compressedCell }]
        : cutAtCells(gap, splitBytes ?? taskBytes)
    // A stream has only one attempt, and a group is as large as a task already.
    const isAlone = splitBytes !== undefined || gap.file.isStream || gap.members !== undefined
    for (const piece of pieces) {
      packer.add(piece, gapWeight(piece), isAlone)
      if (packer.tasks.length > maxMaps) throw tooManyMaps(packer.tasks.length, maxMaps)
    }
  }
  return packer.tasks
}

/** About how much work a gap is. A compressed file must be decompressed from its start. */
export function gapWeight({ file, members, codec, start, end }: Gap): number {
  if (codec) return Math.min(weightOf(end), weightOf(file.size, true))
  return weightOf(Math.min(end, file.size) - start, false, members?.length)
}

function gapsIn({ input, file, members, codec, fingerprint, kept }: Coverage): Gap[] {
  const gaps: Gap[] = []
  let start = 0
  for (const next of [...kept, { start: OPEN_END, end: OPEN_END }]) {
    if (start < next.start)
      gaps.push({ input, file, members, codec, fingerprint, start, end: next.start, cellBytes: OPEN_END })
    start = next.end
  }
  return gaps
}

function* cutAtCells(gap: Gap, cellBytes: number): Generator<Gap> {
  const { size } = gap.file
  let { start } = gap
  for (let end = nextMultiple(start, cellBytes); end < Math.min(gap.end, size); end += cellBytes) {
    yield { ...gap, start, end }
    start = end
  }
  const tailAt = size - (size % TAIL_BYTES) - TAIL_BYTES
  if (gap.end === OPEN_END && tailAt - start >= MIN_REST_BYTES) {
    yield { ...gap, start, end: tailAt }
    start = tailAt
  }
  yield { ...gap, start }
}

/** The least multiple of `step` above `offset`. */
export function nextMultiple(offset: number, step: number): number {
  return offset - (offset % step) + step
}
