// A job, `riffle check` and `mapReduce()` call job code in the same way.

import { pbkdf2, randomBytes } from 'node:crypto'
import { Readable } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { desc, mapReduce } from '../../dist/lib/index.js'
import { Scratch } from '../../dist/lib/scratch/scratch.js'
import { AsyncTracker } from '../../dist/lib/task/async-tracker.js'
import { spooledQueue } from '../../dist/lib/task/pair-queue.js'
import { upTo } from '../support/read.js'
import { jobText, sandbox } from '../support/sandbox.js'

const FAILING = {
  setup: 'setup() { throw new Error("boom") }, map() {}',
  map: 'map() { throw new Error("boom") }',
  reduce: 'map: (line, emit) => emit(line), reduce() { throw new Error("boom") }',
}

describe.each(['run', 'check'])('riffle %s', (command) => {
  test.each([
    ['setup', /In setup: Error: boom/],
    ['map', /in:1: .*Error: boom/],
    ['reduce', /At the key 'a': Error: boom/],
  ])('says where %s failed, and runs cleanup with the signal aborted', async (place, message) => {
    const cleanup = 'cleanup(task) { if (task.signal.aborted) writeFileSync(task.params.note, task.phase) }'
    const box = sandbox({
      'job.ts': jobText(`${FAILING[place]}, ${cleanup}`, "import { writeFileSync } from 'node:fs'"),
      in: 'a\n',
    })
    const { status, stderr } = await box.riffle([
      command,
      'job.ts',
      'in',
      '--param',
      `note=${box.path('note')}`,
    ])
    expect([status, stderr]).toEqual([1, expect.stringMatching(message)])
    expect(box.read('note')).toBe(place === 'reduce' ? 'reduce' : 'map')
  })
})

describe('mapReduce', () => {
  const pairsOf = (job, options) => Readable.from(['a', 'b']).compose(mapReduce(job, options)).toArray()

  test('runs cleanup once, with the signal aborted, when it is destroyed', async () => {
    const calls = []
    const operator = mapReduce({ map() {}, cleanup: ({ signal }) => calls.push(signal.aborted) })
    await new Promise((written) => operator.write('a', written))
    operator.destroy()
    await nextTurn()
    expect(calls).toEqual([true])
  })

  test("destroyed during the reduce task's setup, gives its state to cleanup and calls no reduce", async () => {
    const calls = []
    const operator = mapReduce({
      async setup({ phase }) {
        await nextTurn()
        if (phase === 'reduce') operator.destroy()
        await nextTurn()
        return phase
      },
      map: (line, emit) => emit(line),
      reduce: () => void calls.push('reduce'),
      cleanup: ({ state }) => calls.push(`cleanup of ${state}`),
    })
    await new Promise((closed) => operator.end('a').on('close', closed))
    expect(calls).toEqual(['cleanup of map', 'cleanup of reduce'])
  })

  test('opens a named output once, and refuses a pair that comes after its task', async () => {
    const [opened, keys] = [[], []]
    const output = (name) => {
      opened.push(name)
      return (key) => keys.push(key)
    }
    let emit = (_key) => {}
    function map(line, _emit, task) {
      emit = task.output('copy')
      emit(line)
    }
    await pairsOf({ map }, { output })
    await nextTurn()
    expect(() => emit('late')).toThrow('after its task had ended')
    expect([opened, keys]).toEqual([['copy'], ['a', 'b']])
  })
})

test('queued pairs keep their order, outputs and desc marks, through scratch too', () => {
  const box = sandbox()
  const folder = vi.fn(() => box.tmp)
  const scratch = new Scratch(folder)
  onTestFinished(() => scratch.close())
  const [first, second] = [spooledQueue({ scratch }, 1), spooledQueue({ scratch }, 1)]
  const pairs = upTo(20_000).map((number) => [
    number % 2 ? `k${number}` : [number],
    number,
    [undefined, '', 'x'][number % 3],
  ])
  for (const pair of pairs) first.emit(...pair)
  expect(() => first.emit({}, 1, 'x')).toThrow()
  expect(folder).toHaveBeenCalled()
  const seen = []
  while (first.step()) seen.push([first.key, first.value, first.output])
  expect(seen).toEqual(pairs)

  first.emit(desc(5), 1)
  first.step()
  second.emit(first.emittableKey, 1)
  second.emit(5, 1)
  const bytes = () => second.step() && Buffer.from(second.emittableKey.bytes)
  const [marked, plain] = [bytes(), bytes()]
  expect(marked).toEqual(Buffer.from(first.emittableKey.bytes))
  expect(marked).not.toEqual(plain)
})

// These rest on private fields of Node's.
test.each([
  ['a timer', () => setTimeout(() => {}, 50_000), ['request']],
  ['a long timer', () => setTimeout(() => {}, 1e8), ['long timer']],
  ['an unreferenced timer', () => setTimeout(() => {}, 50_000).unref(), ['unref timer']],
  ['a cleared timer', () => clearTimeout(setTimeout(() => {}, 50_000)), []],
  ['an interval', () => setInterval(() => {}, 50_000), []],
  ['an async crypto job', () => pbkdf2('', '', 1, 8, 'sha1', () => {}), ['request']],
  ['a sync crypto job', () => void randomBytes(1), []],
])('the tracker classifies %s', (_name, start, kinds) => {
  const tracker = new AsyncTracker()
  const timer = tracker.track(start)
  const { pending } = tracker
  tracker.reset()
  clearTimeout(timer)
  expect([...pending]).toEqual(kinds)
})
