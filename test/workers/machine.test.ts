import { expect, test } from 'vitest'
import { cpuQuota } from '../../dist/lib/workers/machine.js'
import { sandbox } from '../support/sandbox.js'

test.each([
  ['no control groups', {}, Infinity],
  ['no limit', { self: '0::/\n', 'cpu.max': 'max 100000\n' }, Infinity],
  ['version 1', { 'cpu/cpu.cfs_quota_us': '150000\n', 'cpu/cpu.cfs_period_us': '100000\n' }, 1.5],
  [
    "a parent's tighter limit",
    { self: '0::/a/b\n', 'a/cpu.max': '200000 100000\n', 'a/b/cpu.max': '400000 100000\n' },
    2,
  ],
])("a container's cores: %s", (_name, files, cores) => {
  const box = sandbox(files)
  expect(cpuQuota(box.folder, box.path('self'))).toBe(cores)
})
