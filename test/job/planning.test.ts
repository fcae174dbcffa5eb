import { expect, test } from 'vitest'
import { Job } from '../../dist/lib/index.js'
import { planMemory, workersFitting } from '../../dist/lib/workers/memory-plan.js'
import { upTo } from '../support/read.js'
import { jobText, sandbox } from '../support/sandbox.js'

test('files that are planned in slices keep their order', async () => {
  const names = upTo(2100).map((number) => String(10_000 + number))
  const box = sandbox(Object.fromEntries(names.map((name) => [`in/${name}`, name])))
  const source = jobText('map: (line, emit) => emit(0, line)')
  const pairs = await new Job({ name: 'job', source }, { input: box.path('in') }).results().toArray()
  expect(pairs.map(([, line]) => line)).toEqual(names)
})

test('a long list of files takes the place of workers, or is refused with the minimum', () => {
  const memory = 512 << 20
  expect([0, 100_000, 500_000].map((files) => workersFitting(memory, files))).toEqual([3, 2, 1])
  expect(planMemory(memory, 1, 500_000).bufferBytes).toBeLessThan(planMemory(memory, 1).bufferBytes / 2)
  expect(() => workersFitting(memory, 1_000_000)).toThrow('for 1,000,000 input files the minimum is 652m')
})
