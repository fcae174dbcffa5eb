// Watches a process and its descendants through Linux's /proc.
//
// Resident memory is each process's anonymous pages, plus the file-backed and shared pages of each
// program once, however many processes run it. /proc/PID/smaps would be exact, but reading it walks the
// page tables under a lock that stalls the very process being timed.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'

const TICKS_PER_SECOND = 100
/** A child that has not yet called exec still reports its parent's pages as its own. */
const FORKED_WITHOUT_EXEC = 0x40
const GONE = new Set<unknown>(['ENOENT', 'ESRCH', 'EACCES', 'EPERM'])

/** Calls `read`, or returns undefined if the process has ended in the meantime. */
function unlessGone<T>(read: () => T): T | undefined {
  try {
    return read()
  } catch (error) {
    if (error instanceof Error && 'code' in error && GONE.has(error.code)) return undefined
    throw error
  }
}

function readStat(pid: number) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1')
  // The command's name comes first, in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return {
    parent: Number(fields[1]),
    flags: Number(fields[6]),
    ticks: Number(fields[11]) + Number(fields[12]),
  }
}

function readMemory(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, 'latin1')
  const bytes = (name: string) => 1024 * Number(status.match(`${name}:\\s+(\\d+)`)?.[1] ?? 0)
  return {
    program: readlinkSync(`/proc/${pid}/exe`),
    ownBytes: bytes('RssAnon'),
    sharedBytes: bytes('RssFile') + bytes('RssShmem'),
    highWaterBytes: bytes('VmHWM'),
  }
}

const total = (numbers: Iterable<number>) => [...numbers].reduce((sum, number) => sum + number, 0)

/** The peak memory and the CPU time of a process tree, as far as calls to `sample` have seen them. */
export class ProcessTree {
  peakBytes = 0
  /** Whether each live process is in the tree. The others are remembered so that each is read only once. */
  #isMember: Map<number, boolean>
  #ticksByPid = new Map<number, number>()

  constructor(rootPid: number) {
    this.#isMember = new Map([[rootPid, true]])
  }

  get cpuSeconds(): number {
    return total(this.#ticksByPid.values()) / TICKS_PER_SECOND
  }

  sample(): void {
    let ownBytes = 0
    const sharedBytesByProgram = new Map<string, number>()
    for (const pid of this.#members()) {
      const stat = unlessGone(() => readStat(pid))
      if (!stat) continue
      this.#ticksByPid.set(pid, stat.ticks)
      const memory = stat.flags & FORKED_WITHOUT_EXEC ? undefined : unlessGone(() => readMemory(pid))
      if (!memory) continue
      ownBytes += memory.ownBytes
      const sharedBytes = Math.max(memory.sharedBytes, sharedBytesByProgram.get(memory.program) ?? 0)
      sharedBytesByProgram.set(memory.program, sharedBytes)
      // Linux's own high-water mark catches a spike that came and went between two samples.
      this.peakBytes = Math.max(this.peakBytes, memory.highWaterBytes)
    }
    this.peakBytes = Math.max(this.peakBytes, ownBytes + total(sharedBytesByProgram.values()))
  }

  #members(): number[] {
    const live = new Set(readdirSync('/proc').map(Number).filter(Number.isInteger))
    for (const pid of this.#isMember.keys()) if (!live.has(pid)) this.#isMember.delete(pid)
    return [...live].filter((pid) => this.#descends(pid))
  }

  #descends(pid: number): boolean {
    if (!this.#isMember.has(pid)) {
      const parent = unlessGone(() => readStat(pid))?.parent
      this.#isMember.set(pid, parent ? this.#descends(parent) : false)
    }
    return this.#isMember.get(pid) === true
  }
}
