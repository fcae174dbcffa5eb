import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { planMemory } from '../../dist/lib/workers/memory-plan.js'
import { WorkerPool } from '../../dist/lib/workers/pool.js'
import { hostInSupervisor } from '../../dist/lib/workers/supervisor-process.js'
import { sandbox } from '../support/sandbox.js'

const METHODS = `import fs from 'node:fs'
export const echo = (_, text) => text
export function throwAfter(_, signal) {
  setInterval(() => { if (fs.existsSync(signal)) throw new Error('too late') }, 1)
}`

test("an idle worker's failure is not taken for that of a call which is on its way", async () => {
  const box = sandbox({ 'job.mjs': 'export default { map() {} }', 'methods.mjs': METHODS })
  const strayErrors = []
  const pool = new WorkerPool({
    startHost: (events) => hostInSupervisor(events, true),
    config: {
      bundle: box.path('job.mjs'),
      scratchFolder: box.tmp,
      settings: { bufferBytes: 1 << 20, spillCodec: 'none' },
      extraMethods: pathToFileURL(box.path('methods.mjs')).href,
    },
    memory: planMemory(512 << 20, 1),
    workers: 1,
    timeoutMs: 0,
    onMemory() {},
    onStrayError: ({ message }) => strayErrors.push(message),
  })
  onTestFinished(() => pool.close())
  await pool.call('throwAfter', box.path('signal'))

  // While this thread is blocked, the worker fails and the supervisor's report of that stays unread.
  box.write('signal', '')
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2000)
  expect([await pool.call('echo', 'first'), await pool.call('echo', 'second')]).toEqual(['first', 'second'])
  expect(strayErrors).toEqual([expect.stringContaining('too late')])
})
