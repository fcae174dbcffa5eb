// Real pipes for a child. Node gives it sockets, and Linux cannot open those by name, so a script that reads
// /dev/stdin or writes to /dev/stderr would fail. Node cannot make a pipe either, but a shell can, and
// /proc lends out both of its ends.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, constants, openSync } from 'node:fs'

/** Holds pipes as 3, 4 and 5, prints its process id, and waits for the end of its input. */
const HOLDER = `exec 6<&0; : | { : | { : | /bin/sh -c 'echo $$; read _ <&6' 5<&0; } 4<&0; } 3<&0`

/** The descriptors of a pipe's ends. */
export interface Pipe {
  readonly read: number
  readonly write: number
}

/** Pipes for stdin, stdout and stderr. Undefined on a system that has no /proc, where sockets do. */
export async function standardPipes(): Promise<Pipe[] | undefined> {
  if (process.platform !== 'linux') return undefined
  const holder = spawn('/bin/sh', ['-c', HOLDER], { stdio: ['pipe', 'pipe', 'ignore'] })
  const opened: number[] = []
  try {
    await once(holder, 'spawn')
    await once(holder.stdout, 'readable')
    const pid = Number.parseInt(holder.stdout.read(), 10)
    const open = (fd: number, flags: number) =>
      opened[opened.push(openSync(`/proc/${pid}/fd/${fd}`, flags)) - 1]
    return [3, 4, 5].map((fd) => ({
      read: open(fd, constants.O_RDONLY),
      write: open(fd, constants.O_WRONLY),
    }))
  } catch {
    for (const fd of opened) closeSync(fd)
    return undefined
  } finally {
    holder.stdin?.destroy()
    holder.stdout?.destroy()
  }
}
