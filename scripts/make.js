// Skips a build step when its inputs and its output are, byte for byte, what they were when it last succeeded.

import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'

export const CACHE = '.cache'

function filesIn(path) {
  if (!existsSync(path)) return []
  if (!statSync(path).isDirectory()) return [path]
  return readdirSync(path).flatMap((name) => filesIn(join(path, name)))
}

/** Covers the names and contents of all the files at or under `paths`. */
function digest(paths) {
  const hash = createHash('sha1')
  for (const file of paths.flatMap(filesIn).sort()) {
    const content = readFileSync(file)
    hash.update(`${file}\0${content.length}\0`).update(content)
  }
  return hash.digest('hex')
}

/** Calls `build` unless `output` is up to date. It is removed first, so nothing of a deleted source remains. */
export function make(output, inputs, build) {
  const stamp = join(CACHE, `${basename(output)}.sha1`)
  // Taken before the build, so that an edit made during it causes another.
  const inputDigest = digest(inputs)
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === inputDigest + digest([output])) return
  for (const path of [stamp, output]) rmSync(path, { recursive: true, force: true })
  mkdirSync(CACHE, { recursive: true })
  build()
  writeFileSync(stamp, inputDigest + digest([output]))
}
