// What parquet.ts loads when the first file is read.

export { readRecords } from './records.js'
