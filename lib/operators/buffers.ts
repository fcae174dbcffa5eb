// How an operator's `memory` is divided.

import { type Kinds, SIZE } from '../base/arguments.js'
import { parseSize, type Size } from '../base/units.js'
import { Arena, MAX_ARENA_BYTES } from '../shuffle/arena.js'
import { SCRATCH_OPTIONS, type ScratchOptions } from './scratch-folder.js'

/** The options of an operator that sorts. */
export interface SortingOptions extends ScratchOptions {
  /** Bounds the operator's own buffers. 128m by default. */
  memory?: Size | undefined
}

export const SORTING_OPTIONS: Kinds<SortingOptions> = { memory: SIZE, ...SCRATCH_OPTIONS }

/** The merge takes a quarter as much again, and the rest is for records on their way out. */
const ARENA_SHARE = 0.75

export function budgetOf(memory: Size = '128m'): number {
  return parseSize('memory', memory)
}

/** The collector's buffer, out of a budget. */
export function arenaWithin(budgetBytes: number): Arena {
  return new Arena(Math.min(MAX_ARENA_BYTES, Math.ceil(ARENA_SHARE * budgetBytes)))
}
