// Watches a process and its descendants through Linux's /proc.
//
// Resident memory is each process's anonymous pages, plus the file-backed and shared pages of each
// program once, however many processes run it. /proc/PID/smaps would be exact, but reading it walks the
// page tables under a lock that stalls the very process being timed.
import { readdirSync, readFileSync, readlinkSync } from 'node:fs'

const TICKS_PER_SECOND = 100
/** A child that has not yet called exec still reports its parent's pages as its own. */
const FORKED_WITHOUT_EXEC = 0x40

/** Calls `read`, or returns undefined if the process has ended in the meantime. */
function unlessGone(read) {
  try {
    return read()
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(error.code)) return undefined
    throw error
  }
}

function readStat(pid) {
  const stat = readFileSync(`/proc/${pid}/stat`, 'latin1')
  // The command's name comes first, in brackets, and may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
  return {
    parent: Number(fields[1]),
    flags: Number(fields[6]),
    ticks: Number(fields[11]) + Number(fields[12]),
  }
}

function readMemory(pid) {
  const status = readFileSync(`/proc/${pid}/status`, 'latin1')
  const bytes = (name) => 1024 * Number(status.match(`${name}:\\s+(\\d+)`)?.[1] ?? 0)
  return {
    program: readlinkSync(`/proc/${pid}/exe`),
    ownBytes: bytes('RssAnon'),
    sharedBytes: bytes('RssFile') + bytes('RssShmem'),
    highWaterBytes: bytes('VmHWM'),
  }
}

const total = (numbers) => [...numbers].reduce((sum, number) => sum + number, 0)

/** The peak memory and the CPU time of a process tree, as far as calls to `sample` have seen them. */
export class ProcessTree {
  peakBytes = 0
  /** Whether each live process is in the tree. Strangers are remembered so that each is read only once. */
  #isMember
  #ticksByPid = new Map()

  constructor(rootPid) {
    this.#isMember = new Map([[rootPid, true]])
  }

  get cpuSeconds() {
    return total(this.#ticksByPid.values()) / TICKS_PER_SECOND
  }

  sample() {
    let ownBytes = 0
    const sharedBytesByProgram = new Map()
    for (const pid of this.#members()) {
      const stat = unlessGone(() => readStat(pid))
      if (!stat) continue
      this.#ticksByPid.set(pid, stat.ticks)
      const memory = stat.flags & FORKED_WITHOUT_EXEC ? undefined : unlessGone(() => readMemory(pid))
      if (!memory) continue
      ownBytes += memory.ownBytes
      const sharedBytes = Math.max(memory.sharedBytes, sharedBytesByProgram.get(memory.program) ?? 0)
      sharedBytesByProgram.set(memory.program, sharedBytes)
      // The kernel's own mark catches a spike that came and went between two samples.
      this.peakBytes = Math.max(this.peakBytes, memory.highWaterBytes)
    }
    this.peakBytes = Math.max(this.peakBytes, ownBytes + total(sharedBytesByProgram.values()))
  }

  #members() {
    const live = new Set(readdirSync('/proc').map(Number).filter(Number.isInteger))
    for (const pid of this.#isMember.keys()) if (!live.has(pid)) this.#isMember.delete(pid)
    return [...live].filter((pid) => this.#descends(pid))
  }

  #descends(pid) {
    if (!this.#isMember.has(pid)) {
      const parent = unlessGone(() => readStat(pid))?.parent
      this.#isMember.set(pid, Boolean(parent) && this.#descends(parent))
    }
    return this.#isMember.get(pid)
  }
}
