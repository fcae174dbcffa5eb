import { describe, expect, test } from 'vitest'
import { canPin, measure, summarize } from '../../bench/measure.js'

const MIB = 2 ** 20
const node = (code, ...args) => [process.execPath, '-e', code, ...args]

test('a failing command gives its status and its stderr, and its arguments stay text', async () => {
  const run = await measure(node('console.error(process.argv[1]); process.exit(3)', '$HOME; "x" *'))
  expect(run).toMatchObject({ status: 3, stderr: '$HOME; "x" *\n' })
})

test('CPU time includes that of descendants', async () => {
  const spin = 'while (process.cpuUsage().user < 300_000);'
  const run = await measure(node(`child_process.execFileSync(process.execPath, ['-e', '${spin}'])`))
  expect(run.cpuSeconds).toBeGreaterThanOrEqual(0.29)
})

describe.skipIf(process.platform !== 'linux')('on Linux', () => {
  test('peak memory adds up the processes of the tree, and no others', async () => {
    const stranger = Buffer.alloc(200 * MIB, 1)
    const hold = `globalThis.kept = Buffer.alloc(${100 * MIB}, 1)`
    const child = `${hold}; setTimeout(() => {}, 400)`
    const run = await measure(
      node(`${hold}; child_process.execFileSync(process.execPath, ['-e', '${child}'])`),
    )
    expect(run.peakBytes).toBeGreaterThan(200 * MIB)
    expect(run.peakBytes).toBeLessThan(200 * MIB + stranger.length)
  })

  test.skipIf(!canPin())('a pinned command sees only its cores', async () => {
    const run = await measure(node('console.error(os.availableParallelism())'), { cores: 1 })
    expect(run.stderr.trim()).toBe('1')
  })
})

test('the median of an even number of values lies between the middle two', () => {
  expect(summarize([10, 1, 2, 4])).toEqual({ median: 3, min: 1, max: 10 })
  expect(summarize([10, 1, 2])).toEqual({ median: 2, min: 1, max: 10 })
})
