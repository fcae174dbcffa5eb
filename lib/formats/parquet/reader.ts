// What is loaded when the first file is read.

export { readColumns } from './columns.js'
export { readOutline } from './outline.js'
export { readJsonLines, readRecords } from './records.js'
