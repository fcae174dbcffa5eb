export { approxDistinct } from './approx-distinct.js'
export { mean } from './mean.js'
export { quantiles } from './quantiles.js'
export { topK } from './top-k.js'
