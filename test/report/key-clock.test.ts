import { expect, onTestFinished, test, vi } from 'vitest'
import { KeyClock } from '../../dist/lib/task/key-clock.js'

test.each([
  ['many light keys', [1, 2, 3, 4], 10],
  ['a key that lasts three slices', [1, 2, 2, 2, 3], 30],
])('the longest time on one key, with %s', (_, groupsAfterSlices, longestMs) => {
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => void vi.useRealTimers())
  const clock = new KeyClock()
  clock.start()
  for (const groups of groupsAfterSlices) {
    vi.advanceTimersByTime(10)
    clock.lap(groups)
  }
  expect(clock.longestMs).toBe(longestMs)
})
