// Temporary names say which process made them, so that a later run can tell leftovers from work in progress.

import { createHash, randomBytes } from 'node:crypto'
import { readFileSync, readlinkSync } from 'node:fs'
import { hostname } from 'node:os'
import { codeOf } from '../base/errors.js'

/** Matches what `ownerTag` returns. */
export const OWNER_TAG = /[\da-f]{8}-\d+-[\da-f]{8}/

const onLinux = process.platform === 'linux'
let machine: string | undefined

/** A process id means something only on one host and, in containers, in one namespace. */
function thisMachine(): string {
  machine ??= createHash('sha256')
    .update(hostname() + (onLinux ? orEmpty(() => readlinkSync('/proc/self/ns/pid')) : ''))
    .digest('hex')
    .slice(0, 8)
  return machine
}

function orEmpty(read: () => string): string {
  try {
    return read()
  } catch {
    return ''
  }
}

/** A new name part that is unique and identifies this process. */
export function ownerTag(): string {
  return `${thisMachine()}-${process.pid}-${randomBytes(4).toString('hex')}`
}

/** Whether the process that made a tag has certainly ended. */
export function ownerHasEnded(tag: string): boolean {
  const [host, pid] = tag.split('-')
  if (host !== thisMachine()) return false
  try {
    process.kill(Number(pid), 0)
  } catch (error) {
    return codeOf(error) === 'ESRCH'
  }
  // A zombie process still accepts signals.
  return onLinux && /\) Z [^)]*$/.test(orEmpty(() => readFileSync(`/proc/${pid}/stat`, 'latin1')))
}
