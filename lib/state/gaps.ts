// What no entry covers is cut into segments, at multiples of a power of two. Any tiling of a file gives the
// same records, so segments that were cut for other workers, or when the file was shorter, are as good as new.
//
//   | cell | cell | settled | tail |      a file that is not compressed; an append spoils only the tail

import { COMPRESSION_RATIO, FILE_COST_BYTES, TASKS_PER_WORKER } from '../input/planner.js'
import { type Identity, OPEN_END, type Span } from './entry.js'
import type { Subject } from './survey.js'

const MIN_CELL_BYTES = 1 << 20
const MAX_CELL_BYTES = 64 << 20
/** The tail is between one and two of these: room for the segment before it to finish its last record. */
const TAIL_BYTES = 4 << 10
/** Less than this is quicker to map again than to keep apart from the tail. */
export const MIN_SETTLED_BYTES = 16 << 10
/** Every run over a growing file leaves a small segment. This many are mapped again, to join them. */
const MAX_SLIVERS = 32

/** A stretch of a file that is to be mapped, in one pass. */
export interface Gap extends Subject, Identity, Span {
  /** It is cut at the multiples of this, as it is read. */
  readonly cellBytes: number
}

/** A file, and the segments of it that are kept, in order. */
export interface Coverage extends Subject, Identity {
  readonly kept: readonly Span[]
  readonly canCut: boolean
}

/** One map task. */
export interface GapTask {
  readonly gaps: Gap[]
  weight: number
}

/** The kept segments, less the slivers at the end of a file that has grown again, if there are too many. */
export function withoutSlivers<S extends Span>(kept: readonly S[]): S[] {
  const large = kept.findLastIndex(({ start, end }) => end - start >= MIN_CELL_BYTES)
  return kept.length - large > MAX_SLIVERS ? kept.slice(0, large + 1) : [...kept]
}

/** The tasks that map what is not covered. `splitBytes` sets the size of a cell, and gives each its own task. */
export function* planGaps(
  files: readonly Coverage[],
  workers: number,
  splitBytes?: number,
): Generator<GapTask> {
  const gaps = files.flatMap((file) => uncovered(file).map((gap) => ({ gap, canCut: file.canCut })))
  const share = gaps.reduce((sum, { gap }) => sum + weightOf(gap), 0) / (TASKS_PER_WORKER * workers)
  const taskBytes = Math.max(MIN_CELL_BYTES, Math.min(MAX_CELL_BYTES, 2 ** Math.round(Math.log2(share))))

  let open: GapTask | undefined
  for (const { gap, canCut } of gaps) {
    // Every segment ends with a spill, and those of a compressed file cannot run side by side.
    const packedCell = splitBytes ? Math.max(splitBytes, TAIL_BYTES) : MAX_CELL_BYTES
    const pieces = !canCut
      ? [gap]
      : gap.codec
        ? [{ ...gap, cellBytes: packedCell }]
        : segmentsOf(gap, splitBytes ?? taskBytes)
    for (const piece of pieces) {
      const weight = weightOf(piece)
      const isAlone = splitBytes !== undefined || needsOwnTask(piece) || (open && needsOwnTask(open.gaps[0]))
      if (open && (isAlone || open.weight + weight / 2 > taskBytes)) {
        yield open
        open = undefined
      }
      open ??= { gaps: [], weight: 0 }
      open.gaps.push(piece)
      open.weight += weight
    }
  }
  if (open) yield open
}

/** About how much work a gap is, in plain bytes. */
export function weightOf({ file, members, codec, start, end }: Gap): number {
  return (
    FILE_COST_BYTES * (members?.length ?? 1) +
    Math.min(end, file.size * (codec ? COMPRESSION_RATIO : 1)) -
    (codec ? 0 : start)
  )
}

/** A stream cannot be read twice, so it shares its one attempt with nothing else. A bundle is a task already. */
function needsOwnTask({ file, members }: Gap): boolean {
  return file.isStream || members !== undefined
}

function uncovered({ input, file, members, codec, fingerprint, kept }: Coverage): Gap[] {
  const gaps: Gap[] = []
  let start = 0
  for (const next of [...kept, { start: OPEN_END, end: OPEN_END }]) {
    if (start < next.start)
      gaps.push({ input, file, members, codec, fingerprint, start, end: next.start, cellBytes: OPEN_END })
    start = next.end
  }
  return gaps
}

function* segmentsOf(gap: Gap, cellBytes: number): Generator<Gap> {
  const { size } = gap.file
  let { start } = gap
  for (let end = nextMultiple(start, cellBytes); end < Math.min(gap.end, size); end += cellBytes) {
    yield { ...gap, start, end }
    start = end
  }
  const tailAt = size - (size % TAIL_BYTES) - TAIL_BYTES
  if (gap.end === OPEN_END && tailAt - start >= MIN_SETTLED_BYTES) {
    yield { ...gap, start, end: tailAt }
    start = tailAt
  }
  yield { ...gap, start }
}

/** The least multiple of `step` above `offset`. */
export function nextMultiple(offset: number, step: number): number {
  return offset - (offset % step) + step
}
