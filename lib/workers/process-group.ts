/** Whether a child can lead a group of its own, so that all it starts can be ended with it. */
export const HAS_PROCESS_GROUPS = process.platform !== 'win32'

/** Ends a group's leader, and whatever job code has started under it. */
export function killGroup(leader: number, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    process.kill(HAS_PROCESS_GROUPS ? -leader : leader, signal)
  } catch {
    // All of them have already gone.
  }
}
