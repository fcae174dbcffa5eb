import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { groupLimits } from '../../dist/lib/workers/control-groups.js'
import { ROOT, sandbox } from '../support/sandbox.js'

const GIB = 2 ** 30
const NO_MEMORY_LIMIT = '9223372036854771712\n'

const mount = (top, folder, type, options) =>
  `37 36 0:33 ${top} ${folder} rw shared:9 - ${type} cgroup ${options}\n`
const version2 = (group, top = '/') => ({
  'proc/self/cgroup': `0::${group}\n`,
  'proc/self/mountinfo': mount(top, '/cg', 'cgroup2', 'rw,nsdelegate'),
})
const version1 = (group, top = '/') => ({
  'proc/self/cgroup': `5:cpuset:/other\n4:memory:${group}\n3:cpuacct,cpu:${group}\n0::/\n`,
  'proc/self/mountinfo':
    mount('/', '/cg/cpuset', 'cgroup', 'rw,cpuset') +
    mount(top, '/cg/cpu,cpuacct', 'cgroup', 'rw,cpuacct,cpu') +
    mount(top, '/cg/memory', 'cgroup', 'rw,memory') +
    mount('/', '/cg/unified', 'cgroup2', 'rw'),
})
const limits1 = (group, quota, bytes) => ({
  [`cg/cpu,cpuacct${group}/cpu.cfs_quota_us`]: `${quota}\n`,
  [`cg/cpu,cpuacct${group}/cpu.cfs_period_us`]: '100000\n',
  [`cg/memory${group}/memory.limit_in_bytes`]: `${bytes}`,
})
const limits2 = (group, quota, bytes) => ({
  [`cg${group}/cpu.max`]: `${quota} 100000\n`,
  [`cg${group}/memory.max`]: `${bytes}\n`,
})

test.each([
  ['no control groups', [], Infinity, Infinity],
  ['2: no limit', [version2('/'), limits2('', 'max', 'max')], Infinity, Infinity],
  ["2: a container's own", [version2('/'), limits2('', 50000, GIB)], 0.5, GIB],
  [
    '2: the tightest at any level',
    [version2('/a/b/c'), limits2('/a', 200000, 4 * GIB), limits2('/a/b', 400000, GIB)],
    2,
    GIB,
  ],
  ['2: a limit that throttles', [version2('/a'), { 'cg/a/memory.high': `${GIB}\n` }], Infinity, GIB],
  ["2: another group's mount", [version2('/a', '/b'), limits2('', 50000, GIB)], Infinity, Infinity],
  ['1: no limit', [version1('/'), limits1('', -1, NO_MEMORY_LIMIT)], Infinity, 2 ** 63 - 4096],
  ["1: a container's own", [version1('/docker/1f', '/docker/1f'), limits1('', 150000, GIB)], 1.5, GIB],
  [
    "1: a parent's",
    [version1('/a/b:c'), limits1('/a', 200000, GIB), limits1('/a/b:c', -1, NO_MEMORY_LIMIT)],
    2,
    GIB,
  ],
  [
    '1: a group within a container',
    [version1('/my jobs/a', '/my\\040jobs'), limits1('', 400000, 4 * GIB), limits1('/a', 100000, GIB)],
    1,
    GIB,
  ],
  [
    '1: a parent that the container cannot see',
    [version1('/pod/a', '/pod/a'), { 'cg/memory/memory.stat': `rss 1\nhierarchical_memory_limit ${GIB}\n` }],
    Infinity,
    GIB,
  ],
])('control groups, %s', (_name, files, cores, memoryBytes) => {
  expect(groupLimits(sandbox(Object.assign({}, ...files)).folder)).toEqual({ cores, memoryBytes })
})

test.each([
  [16 * GIB, 10, 2.5 * GIB],
  [GIB, 3, GIB / 2],
])('ten cores and %d bytes, of which 220 MiB are free, give %d workers', (total, workers, memoryBytes) => {
  const program = `import fs from 'node:fs'
    import { syncBuiltinESMExports } from 'node:module'
    import os from 'node:os'
    Object.assign(os, { totalmem: () => ${total}, freemem: () => 220 << 20, availableParallelism: () => 10 })
    const { readFileSync } = fs
    fs.readFileSync = (path, ...rest) => (String(path).startsWith('/proc/') ? '' : readFileSync(path, ...rest))
    syncBuiltinESMExports()
    const { Job } = await import(${JSON.stringify(join(ROOT, 'dist/lib/index.js'))})
    console.log(JSON.stringify(new Job('job.js', { input: '-' }).status.settings))`
  const settings = execFileSync(process.execPath, ['--input-type=module', '-e', program], {
    encoding: 'utf8',
  })
  expect(JSON.parse(settings)).toMatchObject({ workers, memoryBytes })
})
