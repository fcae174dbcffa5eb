// Takes the place of `riffle-mr` in a job bundled for floor.ts, where an input format is a line parser
// and nothing after `map` runs.
export const defineJob = <Job>(job: Job) => job
export const ndjson = () => JSON.parse
export const toLines = () => undefined
export const sum = undefined
