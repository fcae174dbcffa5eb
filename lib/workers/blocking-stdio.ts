// A worker's console normally posts to the main thread, and a loop of console.log would queue until the heap
// was full. Here it blocks on stderr instead; stdout is kept for results.

import { writeSync } from 'node:fs'
import { codeOf } from '../base/errors.js'

const STDERR = 2
const sleeper = new Int32Array(new SharedArrayBuffer(4))

function writeBlocking(chunk: string | Uint8Array, ...rest: unknown[]): boolean {
  const bytes = typeof chunk === 'string' ? Buffer.from(chunk) : chunk
  for (let at = 0; at < bytes.length; ) {
    try {
      at += writeSync(STDERR, bytes, at)
    } catch (error) {
      if (codeOf(error) !== 'EAGAIN') break // nobody is reading, which is no reason to fail a task
      Atomics.wait(sleeper, 0, 0, 1)
    }
  }
  const done = rest.at(-1)
  if (typeof done === 'function') done(null)
  return true
}

/** Sends this thread's stdout and stderr straight to the process's stderr. */
export function blockOnStderr(): void {
  process.stdout.write = writeBlocking
  process.stderr.write = writeBlocking
}
