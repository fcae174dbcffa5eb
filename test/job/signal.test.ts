import { getEventListeners } from 'node:events'
import { existsSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { Job, JobKilledError } from '../../dist/lib/index.js'
import { sandbox } from '../support/sandbox.js'

/** Its job says when it has begun, and never gets past the line `wait`. */
function jobOn(text, options) {
  const box = sandbox({
    'in.txt': text,
    'job.js': `import { writeFileSync } from 'node:fs'
      export default { async map(line, emit, task) {
        writeFileSync(task.params.begun, '')
        if (line === 'wait') await new Promise((resolve) => setTimeout(resolve, 1e6))
        emit(line.trim().at(0).toUpperCase())
      } }`,
  })
  const paths = { input: box.path('in.txt'), output: box.path('out'), tmp: box.tmp }
  return {
    box,
    job: new Job(box.path('job.js'), { ...paths, params: { begun: box.path('begun') }, ...options }),
  }
}

test('a signal that is already aborted starts nothing', async () => {
  const signal = AbortSignal.abort('too late')
  const { box, job } = jobOn('a\n', { signal })
  await expect(job.submit()).rejects.toMatchObject({ name: 'JobKilledError', cause: 'too late' })
  await expect(job.results().toArray()).rejects.toThrow(JobKilledError)
  expect([job.state, box.list(), box.litter()]).toEqual(['killed', ['in.txt', 'job.js'], []])
  expect(getEventListeners(signal, 'abort')).toEqual([])
})

test.each([{}, { output: undefined }])(
  'aborting kills a running job, and leaves no output: %o',
  async (options) => {
    const controller = new AbortController()
    const { box, job } = jobOn('a\nwait\n', { signal: controller.signal, ...options })
    const pairs = job.results().toArray()
    await vi.waitUntil(() => existsSync(box.path('begun')), 30_000)
    controller.abort()
    await expect(pairs).rejects.toThrow('its signal was aborted')
    await expect(job.waitForCompletion()).rejects.toMatchObject({ cause: controller.signal.reason })
    expect([job.state, box.list(), box.litter()]).toEqual(['killed', ['begun', 'in.txt', 'job.js'], []])
    expect(getEventListeners(controller.signal, 'abort')).toEqual([])
  },
)

test.each([
  ['succeeded', 'a\n'],
  ['failed', ' \n'],
])('a job that has %s has no listener, and a later abort changes nothing', async (state, text) => {
  const controller = new AbortController()
  const { job } = jobOn(text, { signal: controller.signal })
  expect(getEventListeners(controller.signal, 'abort')).toEqual([])
  await job.waitForCompletion().catch(() => {})
  expect(getEventListeners(controller.signal, 'abort')).toEqual([])
  controller.abort()
  expect(job.state).toBe(state)
  expect(job.status.settings).not.toHaveProperty('signal')
})
