// Works around two faults of Node's stdout: it drops the rest of a short write to a file, and its errors do not
// say which stream they came from.

import { writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import type { Writable } from 'node:stream'
import { isMainThread } from 'node:worker_threads'
import { codeOf } from '../base/errors.js'

/** Windows may give either. */
const CLOSED_PIPE_CODES = ['EPIPE', 'EOF']

const brokenPipes = new WeakSet<Error>()

/** Makes stdout or stderr, if it is a file, write each chunk whole or fail. Other streams already do. */
export function finishShortWrites(stream: Writable): void {
  const standard = [process.stdout, process.stderr].find((one) => one === stream)
  if (!standard || !isMainThread || stream instanceof Socket) return
  standard._write = (chunk, _encoding, done) => {
    try {
      writeFileSync(standard.fd, chunk)
    } catch (error) {
      return done(error as Error)
    }
    done()
  }
}

/** For the command line, which owns stdout. Returns a function that gives the first write error other than EPIPE. */
export function watchStdout(): () => Error | undefined {
  const { stdout } = process
  let failure: Error | undefined
  function note(error: Error): void {
    if (CLOSED_PIPE_CODES.includes(codeOf(error) ?? '')) brokenPipes.add(error)
    else failure ??= error
  }
  finishShortWrites(stdout)
  stdout.on('error', note)
  return () => {
    if (stdout.errored) note(stdout.errored) // its event is still to come
    return failure
  }
}

/** Whether the cause of a failure is that the reader of a watched stdout has gone, as `head` does. */
export function isClosedStdout(thrown: unknown): boolean {
  return thrown instanceof Error && (brokenPipes.has(thrown) || isClosedStdout(thrown.cause))
}
