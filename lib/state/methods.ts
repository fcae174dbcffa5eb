// What a worker can be asked to do under --state. Other jobs' workers never load this.

export { locateInGap, mapGaps } from './map-gaps.js'
export { checkFacts, identifyFiles, planReuse } from './verify.js'
export { writePairs } from './write-pairs.js'

declare module '../workers/methods.js' {
  interface Methods extends Readonly<typeof import('./methods.js')> {}
}
