// Ending a process with all that it has started. Windows has no groups to signal. There, Node has the system end
// a process's own children with it.

import type { ChildProcess } from 'node:child_process'
import { IS_WINDOWS } from '../base/platform.js'

/** How Node exits on Windows where elsewhere it dies of SIGABRT. */
const ABORT_EXIT_CODE = 134

/** Whether a child can lead a group of its own, so that all it starts can be ended with it. */
export const HAS_PROCESS_GROUPS = !IS_WINDOWS

/** Ends a group's leader, and whatever job code has started under it. */
export function killGroup(leader: ChildProcess | NodeJS.Process, signal: NodeJS.Signals = 'SIGKILL'): void {
  if (leader.pid === undefined) return
  try {
    if (HAS_PROCESS_GROUPS) process.kill(-leader.pid, signal)
    else if (leader === process) process.kill(process.pid, signal)
    // Not by its id, which Windows soon gives to another process if this one has ended.
    else (leader as ChildProcess).kill(signal)
  } catch {
    // All of them have already gone.
  }
}

/** Leaves the keyboard's signals to the parent. Without a group of its own, a child gets them too. */
export function ignoreKeyboardSignals(): void {
  if (!HAS_PROCESS_GROUPS) for (const signal of ['SIGINT', 'SIGBREAK']) process.on(signal, () => {})
}

/** How a Node process ended: a signal's name, or its exit code in words. */
export function endingOf(code: number | null, signal: NodeJS.Signals | null): string {
  return signal ?? (IS_WINDOWS && code === ABORT_EXIT_CODE ? 'SIGABRT' : `exit code ${code}`)
}
