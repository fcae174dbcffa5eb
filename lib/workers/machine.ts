// The cores and memory that this process may really use. In a container, they are not the machine's.

import { availableParallelism, totalmem } from 'node:os'
import { once } from '../base/once.js'
import { groupLimits } from './control-groups.js'

const limits = once(groupLimits)

/** How many workers can run at full speed. */
export function usableCores(): number {
  return Math.min(availableParallelism(), Math.ceil(limits().cores))
}

/** All the memory of the machine or container. What is free says little: macOS counts none that it could reclaim. */
export function usableMemory(): number {
  return Math.min(totalmem(), limits().memoryBytes)
}
