// The cores and memory that this process may really use. In a container, they are not the machine's.

import { readFileSync } from 'node:fs'
import { availableParallelism, freemem } from 'node:os'
import { posix } from 'node:path'

function textOf(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return '' // no such controller, or not Linux
  }
}

/** The cores' worth of time that control groups allow, which Node 20 overlooks. */
export function cpuQuota(cgroupRoot = '/sys/fs/cgroup', membershipFile = '/proc/self/cgroup'): number {
  const numbersIn = (path: string) => textOf(`${cgroupRoot}${path}`).split(' ').map(Number)
  const limits = [['/cpu/cpu.cfs_quota_us', '/cpu/cpu.cfs_period_us'].flatMap(numbersIn)]
  const ownGroup = /^0::(\/.*)$/m.exec(textOf(membershipFile))?.[1] ?? '/'
  for (let group = ownGroup; ; group = posix.dirname(group)) {
    limits.push(numbersIn(`${group}/cpu.max`))
    if (group === '/') break
  }
  return Math.min(...limits.map(([quota, period]) => (quota > 0 && period > 0 ? quota / period : Infinity)))
}

/** How many workers can run at full speed. */
export function usableCores(): number {
  return Math.min(availableParallelism(), Math.ceil(cpuQuota()))
}

/** The bytes that can be taken without swapping or being killed. */
export function usableMemory(): number {
  return Math.min(freemem(), process.constrainedMemory() || Infinity)
}
