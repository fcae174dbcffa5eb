export { Collector as SortingCollector } from './collector.js'
