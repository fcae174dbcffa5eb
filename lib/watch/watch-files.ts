// Notes the files and folders that job code looks at. Each is recorded before the job reads it, so a change
// in between makes the next run map again.

import fs from 'node:fs'
import { devNull } from 'node:os'
import { fileURLToPath } from 'node:url'
import { type FactKind, orFailure } from './facts.js'
import type { ReadLog } from './read-log.js'
import { spyOn } from './spy.js'

/** By function, in each of its three forms: what it learns about the path that it is given first. */
const READERS: Record<string, FactKind> = {
  readFile: 'content',
  createReadStream: 'content',
  ReadStream: 'content',
  openAsBlob: 'content',
  copyFile: 'content',
  link: 'content',
  cp: 'deepContent',
  rename: 'deepContent',
  access: 'presence',
  exists: 'presence',
  stat: 'metadata',
  lstat: 'metadata',
  readlink: 'link',
  realpath: 'realPath',
}

/** Whether the job's key already covers this. */
export type IsInKey = (question: FactKind, path: string) => boolean

function spyOnEachForm(name: string, before: (args: unknown[]) => void): void {
  spyOn(fs, [name, `${name}Sync`], before)
  spyOn(fs.promises, [name], before)
}

export async function watchFiles(log: ReadLog, isInKey: IsInKey): Promise<void> {
  const handle = await fs.promises.open(new URL(import.meta.url))
  await handle.close()

  function noteRead(question: FactKind, given: unknown, noted?: Set<string>): void {
    const path = pathOf(given)
    if (path === undefined || (!noted && log.has(question, path)) || isInKey(question, path)) return
    log.ifCalledByJob((caller) => {
      noted?.add(path)
      log.add(question, path)
      // `read()` goes on to open what it has listed, just as the engine opens an input.
      if (caller === 'read') log.add('content', path)
      if (question === 'content') log.callers.jobFiles.add(path)
      if ((question === 'content' || caller === 'read') && cannotBeChecked(path))
        log.hazards.add('UNKEPT_FOR_UNCHECKED_FILE')
    })
  }

  for (const realpath of [fs.realpath, fs.realpathSync])
    spyOn(realpath, ['native'], ([path]) => noteRead('realPath', path))
  for (const [name, question] of Object.entries(READERS))
    spyOnEachForm(name, ([path]) => noteRead(question, path))
  for (const name of ['readdir', 'opendir']) {
    spyOnEachForm(name, ([path, options]) =>
      noteRead((options as { recursive?: boolean } | undefined)?.recursive ? 'deepListing' : 'listing', path),
    )
  }
  spyOn(process, ['loadEnvFile'], ([path = '.env']) => noteRead('content', path))
  spyOnEachForm('glob', () => log.noteHazard('UNKEPT_FOR_UNCHECKED_FILE'))
  spyOnEachForm('statfs', () => log.noteHazard('UNKEPT_FOR_PROCESS_STATE'))

  // A descriptor does not say which file it is, so the metadata of every file that the job has opened is logged.
  const opened = new Set<string>()
  function noteDescriptorStat(): void {
    if (opened.size === 0) return
    log.ifCalledByJob(() => {
      for (const path of opened) log.add('metadata', path)
      opened.clear()
    })
  }
  spyOnEachForm('open', ([path, flags]) => {
    if (canRead(flags)) noteRead('content', path, opened)
  })
  spyOnEachForm('fstat', noteDescriptorStat)
  spyOn(Object.getPrototypeOf(handle), ['stat'], noteDescriptorStat)
}

/** Undefined for a descriptor, and for whatever `fs` is about to refuse. */
function pathOf(given: unknown): string | undefined {
  if (typeof given === 'string') return given
  if (given instanceof Uint8Array) return Buffer.from(given).toString()
  const path = given instanceof URL && orFailure(() => fileURLToPath(given))
  return typeof path === 'string' ? path : undefined
}

function canRead(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & fs.constants.O_WRONLY) === 0
  return typeof flags !== 'string' || /r|a.*\+/.test(flags)
}

/** A pipe, a device, or a name that was not UTF-8. */
function cannotBeChecked(path: string): boolean {
  if (path.includes('\ufffd')) return true
  const stats = orFailure(() => fs.statSync(path))
  return 'mode' in stats && !stats.isFile() && !stats.isDirectory() && path !== devNull
}
