// The limits that Linux's control groups, of version 1 or 2, put on this process. A group is bound by all those
// above it too. Node 20 overlooks that, and quotas of CPU time altogether.

import { readFileSync } from 'node:fs'
import { posix } from 'node:path'

/** Each is Infinity where there is no limit. */
export interface GroupLimits {
  /** The cores' worth of time. */
  readonly cores: number
  readonly memoryBytes: number
}

/** A line of /proc/self/cgroup: the controllers, of which version 2 names none, and the group. */
const MEMBERSHIP = /^\d+:([^:\n]*):(\/.*)$/gm
/** A line of /proc/self/mountinfo: the group that is mounted, where, a 2 for that version, and the options. */
const MOUNT = /^\d+ \d+ \S+ (\S+) (\S+) .* - cgroup(2?) \S+ (\S+)$/gm
/** In version 1 this covers the groups above a container's own, which it cannot see. */
const INHERITED_MEMORY = /^hierarchical_memory_limit (\d+)$/m

/** `root` stands in for `/`. */
export function groupLimits(root = ''): GroupLimits {
  function read(folder: string, name: string): string {
    try {
      return readFileSync(`${root}${folder}/${name}`, 'utf8')
    } catch {
      return '' // no such controller, or not Linux
    }
  }
  const groups = [...read('/proc/self', 'cgroup').matchAll(MEMBERSHIP)]
  const mounts = [...read('/proc/self', 'mountinfo').matchAll(MOUNT)]

  /** The folders of the groups that bind this process in one hierarchy. That of version 2 has an empty name. */
  function foldersOf(controller: string): string[] {
    const isIn = (names: string) => names.split(',').includes(controller)
    const group = groups.find(([, controllers]) => isIn(controllers))?.[2] ?? '/'
    return mounts
      .filter(([, , , isVersion2, options]) => isIn(isVersion2 ? '' : options))
      .flatMap(([, top, folder]) => foldersDownTo(group, unescaped(top), unescaped(folder)))
  }

  const unified = foldersOf('')
  const quotas = [
    ...unified.map((folder) => read(folder, 'cpu.max').split(' ')),
    ...foldersOf('cpu').map((folder) => [
      read(folder, 'cpu.cfs_quota_us'),
      read(folder, 'cpu.cfs_period_us'),
    ]),
  ]
  const memories = [
    ...unified.flatMap((folder) => [read(folder, 'memory.max'), read(folder, 'memory.high')]),
    ...foldersOf('memory').flatMap((folder) => [
      read(folder, 'memory.limit_in_bytes'),
      INHERITED_MEMORY.exec(read(folder, 'memory.stat'))?.[1],
    ]),
  ]
  return {
    cores: tightest(quotas.map(([quota, period]) => Number(quota) / Number(period))),
    memoryBytes: tightest(memories.map(Number)),
  }
}

/** From the folder where the group `top` is mounted, to that of `group`. A container is given only its own branch. */
function foldersDownTo(group: string, top: string, folder: string): string[] {
  const below = posix.relative(top, group).split('/').filter(Boolean)
  if (below[0] === '..') return []
  return [folder, ...below.map((_, at) => posix.join(folder, ...below.slice(0, at + 1)))]
}

/** mountinfo writes a space or a backslash in octal. */
function unescaped(path: string): string {
  return path.replace(/\\([0-7]{3})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 8)))
}

/** No limit is written as `max` or -1. */
function tightest(limits: readonly number[]): number {
  return Math.min(...limits.filter((limit) => limit > 0))
}
