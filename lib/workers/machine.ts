// The cores and memory that this process may really use. In a container, they are not the machine's.

import { readFileSync } from 'node:fs'
import { availableParallelism, freemem } from 'node:os'
import { posix } from 'node:path'

function numbersIn(path: string): number[] {
  try {
    return readFileSync(path, 'latin1').trim().split(' ').map(Number)
  } catch {
    return [] // no such controller, or not Linux
  }
}

/** The cores' worth of time that control groups allow, which Node 20 overlooks. */
export function cpuQuota(cgroupRoot = '/sys/fs/cgroup', membershipFile = '/proc/self/cgroup'): number {
  const limits = [
    [...numbersIn(`${cgroupRoot}/cpu/cpu.cfs_quota_us`), ...numbersIn(`${cgroupRoot}/cpu/cpu.cfs_period_us`)],
  ]
  for (let group = ownGroup(membershipFile); ; group = posix.dirname(group)) {
    limits.push(numbersIn(`${cgroupRoot}${group}/cpu.max`))
    if (group === '/') break
  }
  return Math.min(...limits.map(([quota, period]) => (quota > 0 && period > 0 ? quota / period : Infinity)))
}

function ownGroup(membershipFile: string): string {
  try {
    return /^0::(\/.*)$/m.exec(readFileSync(membershipFile, 'utf8'))?.[1] ?? '/'
  } catch {
    return '/'
  }
}

/** How many workers can run at full speed. */
export function usableCores(): number {
  return Math.min(availableParallelism(), Math.ceil(cpuQuota()))
}

/** The bytes that can be taken without swapping or being killed. */
export function usableMemory(): number {
  return Math.min(freemem(), process.constrainedMemory() || Infinity)
}
