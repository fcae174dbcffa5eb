// What a worker can be asked to do under --state. Other jobs' workers never load this.

import { locateInGap, mapGaps } from './map-gaps.js'
import { checkFacts, identifyFiles, planReuse } from './verify.js'
import { writePairs } from './write-pairs.js'

export const METHODS = { checkFacts, identifyFiles, planReuse, mapGaps, locateInGap, writePairs }

type StateMethods = typeof METHODS

declare module '../workers/methods.js' {
  interface Methods extends StateMethods {}
}
