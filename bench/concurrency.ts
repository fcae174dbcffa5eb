// What `concurrency` saves a job that makes one request for each record.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Job } from 'riffle-mr'
import { count, npmScript } from './arguments.js'
import { summarize } from './measure.js'
import { formatSpread, markdownTable } from './report/text.js'

const ANSWER_MS = 20
const CONCURRENCY = 16
const TARGET_SPEEDUP = 12

const jobText = (concurrency: number) => `export default {
  concurrency: ${concurrency},
  reducers: 0,
  async map(id, emit, task) {
    const response = await fetch(task.params.server + id)
    emit(id, await response.text())
  },
}`

const { calls, runs } = npmScript(
  'bench:concurrency',
  `Times a job that calls a server which answers in ${ANSWER_MS} ms.`,
)
  .option('--calls <count>', 'records, each of which makes one request', count, 2000)
  .option('--runs <count>', 'runs of each case', count, 3)
  .parse()
  .opts<{ calls: number; runs: number }>()

const server = createServer(({ url }, response) => setTimeout(() => response.end(url), ANSWER_MS))
await once(server.listen(0, '127.0.0.1'), 'listening')
const folder = mkdtempSync(join(tmpdir(), 'riffle-bench-'))
const ids = Array.from({ length: calls }, (_, id) => String(id))

/** From submission to the last result, on one worker. */
async function secondsWith(concurrency: number): Promise<number> {
  const [path, input] = [join(folder, 'job.js'), join(folder, 'ids')]
  writeFileSync(path, jobText(concurrency))
  writeFileSync(input, `${ids.join('\n')}\n`)
  const params = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}/` }
  const start = performance.now()
  const pairs = await new Job(path, { input, params, workers: 1 }).results().toArray()
  const seconds = (performance.now() - start) / 1000
  assert.deepEqual(
    pairs,
    ids.map((id) => [id, `/${id}`]),
  )
  return seconds
}

try {
  const cases = [1, CONCURRENCY].map((concurrency) => ({ concurrency, seconds: [] as number[] }))
  for (let run = 0; run < runs; run++)
    for (const { concurrency, seconds } of cases) seconds.push(await secondsWith(concurrency))
  const [oneByOne, concurrent] = cases.map(({ seconds }) => summarize(seconds).median)
  const rows = cases.map(({ concurrency, seconds }) => [
    String(concurrency),
    formatSpread(summarize(seconds), 2),
  ])
  const speedup = oneByOne / concurrent
  console.log(markdownTable(['concurrency', 'Seconds (range)'], rows))
  console.log(
    `\n${speedup.toFixed(1)} times as fast. The target of ${TARGET_SPEEDUP} is ${speedup >= TARGET_SPEEDUP ? 'met' : 'missed'}.`,
  )
} finally {
  server.close()
  rmSync(folder, { recursive: true })
}
