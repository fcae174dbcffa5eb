// Real pipes for a child. Node gives it sockets, and Linux cannot open those by name, so a script that reads
// /dev/stdin or writes to /dev/stderr would fail. Node cannot make a pipe either, but a shell can, and
// both of its ends can be opened through /proc.

import { type ChildProcess, type SpawnOptionsWithoutStdio, spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, constants, openSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Readable, Writable } from 'node:stream'

/** Holds pipes as 3, 4 and 5, prints its process id, and waits for the end of its input. */
const HOLDER = `exec 6<&0; : | { : | { : | /bin/sh -c 'echo $$; read _ <&6' 5<&0; } 4<&0; } 3<&0`

/** Our ends of a child's pipes. */
export type StandardStreams = readonly [stdin: Writable, stdout: Readable, stderr: Readable]

/** Starts a program. `onSpawn` is called at once, so that it misses no event. */
export async function spawnOnPipes<T>(
  program: string,
  args: readonly string[],
  settings: SpawnOptionsWithoutStdio,
  onSpawn: (child: ChildProcess, streams: StandardStreams) => T,
): Promise<T> {
  const [input, output, errors] = (await standardPipes()) ?? []
  if (!input) {
    const child = spawn(program, args, settings)
    return onSpawn(child, [child.stdin, child.stdout, child.stderr])
  }
  const theirs = [input.read, output.write, errors.write]
  const ours = [
    new Socket({ fd: input.write, readable: false }),
    new Socket({ fd: output.read, writable: false }),
    new Socket({ fd: errors.read, writable: false }),
  ] as const
  try {
    return onSpawn(spawn(program, args, { ...settings, stdio: theirs }), ours)
  } catch (error) {
    for (const stream of ours) stream.destroy()
    throw error
  } finally {
    for (const fd of theirs) closeSync(fd)
  }
}

/** The descriptors of pipes for stdin, stdout and stderr. Undefined without /proc, where sockets work. */
async function standardPipes(): Promise<{ read: number; write: number }[] | undefined> {
  if (process.platform !== 'linux') return undefined
  const holder = spawn('/bin/sh', ['-c', HOLDER], { stdio: ['pipe', 'pipe', 'ignore'] })
  const opened: number[] = []
  try {
    await once(holder, 'spawn')
    await once(holder.stdout, 'readable')
    const pid = Number.parseInt(holder.stdout.read(), 10)
    const open = (fd: number, flags: number) => {
      const end = openSync(`/proc/${pid}/fd/${fd}`, flags)
      opened.push(end)
      return end
    }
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
