// Reducers are key ranges, cut from the runs' indexes so that each gets about the same number of bytes.

import type { BlockStore } from '../scratch/blocks.js'
import { partitionPrefix } from './key-layout.js'
import { type KeyRange, type Run, samplesOf } from './run.js'

/** Enough for even cuts, and few enough to hold whatever the number of runs. */
const MAX_CANDIDATES = 20_000
const GOLDEN_RATIO = 0.618033988749895

/** `count` ranges that cover every key. Some are empty if there are too few keys to go round. */
export function balancedRanges(store: BlockStore, runs: readonly Run[], count: number): KeyRange[] {
  if (count === 1) return [{}]
  const candidates = weighedKeys(store, runs).sort((a, b) => a.key.compare(b.key))
  const totalBytes = candidates.reduce((total, { bytes }) => total + bytes, 0)
  const cuts: Buffer[] = []
  let before = 0
  let rangeStart = 0
  for (const [index, { key, bytes }] of candidates.entries()) {
    // Sharing out only what is left keeps one heavy key from emptying the ranges after it.
    const share = (totalBytes - rangeStart) / (count - cuts.length)
    const startsKey = index > 0 && !key.equals(candidates[index - 1].key)
    if (startsKey && cuts.length < count - 1 && before + bytes / 2 - rangeStart >= share) {
      cuts.push(key)
      rangeStart = before
    }
    before += bytes
  }
  // Empty ranges go last: from above every key.
  while (cuts.length < count - 1) cuts.push(Buffer.from([0xff]))
  return rangesBetween(cuts)
}

/** One range for each of a job's own partitions. */
export function partitionRanges(count: number): KeyRange[] {
  return rangesBetween(Array.from({ length: count - 1 }, (_, index) => partitionPrefix(index + 1)))
}

function rangesBetween(cuts: readonly Buffer[]): KeyRange[] {
  return [undefined, ...cuts].map((from, index) => ({ from, to: cuts.at(index) }))
}

/** Sampled keys, each weighted by the bytes of records that it represents. */
function weighedKeys(store: BlockStore, runs: readonly Run[]): { key: Buffer; bytes: number }[] {
  const spacing = runs.reduce((total, run) => total + run.plainBytes, 0) / MAX_CANDIDATES
  const weighed: { key: Buffer; bytes: number }[] = []
  for (const [number, run] of runs.entries()) {
    // Each run starts at another phase, or thinning would pick the same quantiles from all of them.
    let owed = ((number * GOLDEN_RATIO) % 1) * spacing
    const samples = samplesOf(store, run)
    for (const [index, { key, plainAt }] of samples.entries()) {
      const bytes = (samples.at(index + 1)?.plainAt ?? run.plainBytes) - plainAt
      if (bytes < spacing) {
        owed += bytes
        if (owed < spacing) continue
        owed -= spacing
      }
      weighed.push({ key: Buffer.from(key), bytes: Math.max(bytes, spacing) })
    }
  }
  return weighed
}
