// The job and the engine share a thread, and so the same `fs`, `Date` and `process`. The stack tells them apart:
// a call belongs to the innermost frame that is either's. Node's frames, and those of packages that the job is not
// known to have loaded, only pass a call on.

import { sep } from 'node:path'
import { fileURLToPath } from 'node:url'
import { ENGINE_FOLDER, engineFile } from '../base/engine-files.js'

const OWN_FOLDER = engineFile('lib/watch/')
/** How frames name the engine's linked scripts. */
const LINKED = 'riffle:'
/** A task is given its files. So if this runs in a worker, the job has called `read()`. */
const LISTING = `${LINKED}listing.js`
/** Internally, `console` and `fetch` read the clock, and loading `node:process` reads every property of `process`. */
const NODE_INTERNALS = /^node:internal\/(?:console|deps\/undici|bootstrap)\//
const EVENT_LOOP = /^node:internal\/(?:process\/task_queues|timers)$/

/** Enough to get past this folder's own frames to a direct caller. Each frame takes time to capture. */
const FEW_FRAMES = 10
const MANY_FRAMES = 60

/** `read` is the engine, listing files for the job. */
export type Caller = 'job' | 'read' | 'engine'

/** Knows which files are the job's code. */
export class Callers {
  readonly jobFiles = new Set<string>()

  /** Who has called the watched function that is running. Only a `thorough` search finds `read`. */
  find(thorough: boolean): Caller {
    const near = thorough ? undefined : this.ownerOf(filesOnStack(FEW_FRAMES))
    if (near) return near
    const files = filesOnStack(MANY_FRAMES)
    // The engine never hands such a function straight to `then` or to a timer.
    const caller = this.ownerOf(files) ?? (files.every((file) => EVENT_LOOP.test(file)) ? 'job' : 'engine')
    return thorough && files.includes(LISTING) ? 'read' : caller
  }

  private ownerOf(files: readonly string[]): Caller | undefined {
    for (const file of files) {
      if (file.startsWith(ENGINE_FOLDER) || file.startsWith(LINKED) || NODE_INTERNALS.test(file))
        return 'engine'
      const passesOn = file.startsWith('node:') || file.includes(`${sep}node_modules${sep}`)
      if (!passesOn || this.jobFiles.has(file)) return 'job'
    }
    return undefined
  }
}

const pathsByName = new Map<string, string>()

/** A module's path, if its name is a `file:` URL. */
export function pathOfModule(name: string): string {
  if (!name.startsWith('file:')) return name
  const path = pathsByName.get(name) ?? fileURLToPath(name)
  pathsByName.set(name, path)
  return path
}

function filesOnStack(frames: number): string[] {
  const { prepareStackTrace, stackTraceLimit } = Error
  const holder = { stack: [] as NodeJS.CallSite[] }
  try {
    Error.prepareStackTrace = (_, sites) => sites
    Error.stackTraceLimit = frames
    Error.captureStackTrace(holder, filesOnStack)
    return holder.stack
      .map((site) => pathOfModule(site.getFileName() ?? (site.isEval() ? 'eval' : '')))
      .filter((file) => file !== '' && !file.startsWith(OWN_FOLDER))
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  }
}
