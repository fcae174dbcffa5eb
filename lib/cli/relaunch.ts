import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'

const PASSED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/** Runs this command again with more Node flags, and exits with the same status or signal. */
export async function relaunch(flags: readonly string[]): Promise<void> {
  // The debugger's port is for the process that does the work.
  if (process.features.inspector) process.getBuiltinModule('node:inspector').close()
  const child = spawn(process.execPath, [...process.execArgv, ...flags, ...process.argv.slice(1)], {
    stdio: inheritedFiles(),
  })
  const pass = (signal: NodeJS.Signals) => child.kill(signal)
  for (const signal of PASSED_SIGNALS) process.on(signal, pass)
  const [status, signal] = await once(child, 'exit')
  for (const signal of PASSED_SIGNALS) process.off(signal, pass)
  if (signal) process.kill(process.pid, signal)
  else process.exitCode = status
}

/** The standard file descriptors, and any that an argument names, as a shell's `<(command)` does. */
function inheritedFiles(): (number | 'ignore')[] {
  const open = new Set(readdirSync('/proc/self/fd').map(Number))
  const named = process.argv
    .map((word) => Number(/\/fd\/(\d+)$/.exec(word)?.[1]))
    .filter((fd) => open.has(fd))
  return Array.from({ length: Math.max(2, ...named) + 1 }, (_, fd) =>
    fd <= 2 || named.includes(fd) ? fd : 'ignore',
  )
}
