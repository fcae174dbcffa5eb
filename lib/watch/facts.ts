// What job code can learn about its surroundings, as questions that a later run can ask again.
// Only the digest of an answer is kept, because a variable may hold a password.

import { createHash, randomUUID } from 'node:crypto'
import fs from 'node:fs'
import { createRequire } from 'node:module'
import os from 'node:os'
import { isAbsolute, join } from 'node:path'
import { codeOf } from '../base/errors.js'
import { isSettled } from '../base/settled.js'

/** A larger file is known by its size, times and inode, since every worker would have to read all of it. */
const MAX_DIGESTED_BYTES = 64 << 20
const CHUNK_BYTES = 64 << 10

/** Copied before the job's code can change it. */
const ENVIRONMENT = { ...process.env }

const digestsByStamp = new Map<string, string>()

/** The functions of `node:os` whose answers last from one run to the next. */
export const MACHINE_QUESTIONS = [
  'homedir',
  'tmpdir',
  'hostname',
  'userInfo',
  'networkInterfaces',
  'availableParallelism',
  'totalmem',
  'release',
] as const

/** A relative path stays relative, so that it is asked of the next run's working folder. */
const QUESTIONS = {
  variable: (name: string) => ENVIRONMENT[name],
  environment: () => ENVIRONMENT,
  workingFolder: () => process.cwd(),
  machine: (name: string) => os[name as (typeof MACHINE_QUESTIONS)[number]](),
  content: contentOf,
  presence(path: string) {
    const { mode, uid, gid } = fs.statSync(path)
    return [mode, uid, gid]
  },
  metadata: (path: string) => [stampOf(fs.lstatSync(path)), orFailure(() => stampOf(fs.statSync(path)))],
  link: (path: string) => fs.readlinkSync(path),
  realPath: (path: string) => fs.realpathSync(path),
  listing: (path: string) => listingOf(path, false),
  deepListing: (path: string) => listingOf(path, true),
  deepContent: (path: string) =>
    fs.statSync(path).isDirectory()
      ? listingOf(path, true).map(([child]) => [child, orFailure(() => contentOf(child))])
      : contentOf(path),
  resolution: (request: string) => resolutionOf(JSON.parse(request)),
}

export type FactKind = keyof typeof QUESTIONS

/** A question, what it was asked about, and the digest of its answer. */
export type Fact = readonly [question: FactKind, subject: string, digest: string]

/** The subject of a `resolution`, as JSON. */
export type ModuleRequest = readonly [specifier: string, importer: string, paths?: string[] | null]

/** Asks a question now. A failure, such as a missing file, is an answer like any other. */
export function factOf(question: FactKind, subject: string): Fact {
  const answer = JSON.stringify([orFailure(() => QUESTIONS[question](subject))])
  return [question, subject, createHash('sha256').update(answer).digest('base64url')]
}

/** What `ask` returns, or the code of what it throws. */
export function orFailure<T>(ask: () => T): T | { failure: unknown } {
  try {
    return ask()
  } catch (error) {
    return { failure: codeOf(error) }
  }
}

function stampOf({ dev, ino, mode, size, mtimeMs, ctimeMs }: fs.Stats): string {
  return [dev, ino, mode, size, mtimeMs, ctimeMs].join()
}

function contentOf(path: string): string {
  const stats = fs.statSync(path)
  if (!stats.isFile()) return `mode ${stats.mode}` // opening a pipe would block
  const stamp = stampOf(stats)
  // Files in /proc claim to be empty, whatever they hold.
  const stampCanBeTrusted = stats.size > 0 && isSettled({ changedMs: stats.ctimeMs }, Date.now())
  if (stats.size > MAX_DIGESTED_BYTES) return stampCanBeTrusted ? stamp : randomUUID()
  // Two files can share a stamp on Windows, whose file numbers are too long for a float.
  const key = `${stamp} ${path}`
  const digest = digestsByStamp.get(key) ?? digestOf(path)
  if (stampCanBeTrusted) digestsByStamp.set(key, digest)
  return digest
}

function digestOf(path: string): string {
  const hash = createHash('sha256')
  const chunk = Buffer.allocUnsafe(CHUNK_BYTES)
  const fd = fs.openSync(path, 'r')
  try {
    for (let length = fs.readSync(fd, chunk); length > 0; length = fs.readSync(fd, chunk))
      hash.update(chunk.subarray(0, length))
  } finally {
    fs.closeSync(fd)
  }
  return hash.digest('base64url')
}

function listingOf(path: string, recursive: boolean) {
  return fs
    .readdirSync(path, { recursive, withFileTypes: true })
    .map((one) => [join(one.parentPath, one.name), one.isFile(), one.isDirectory()] as const)
}

/** Node resolves on another file's behalf only as `require` does. `import` differs by the package's manifest. */
function resolutionOf([specifier, importer, paths]: ModuleRequest) {
  const { resolve } = createRequire(importer)
  const file = orFailure(() => resolve(specifier, { paths: paths ?? undefined }))
  if (isAbsolute(specifier)) return file
  const name = specifier.split('/', specifier.startsWith('@') ? 2 : 1).join('/')
  const manifest = resolve
    .paths(specifier)
    ?.map((folder) => join(folder, name, 'package.json'))
    .find((path) => fs.existsSync(path))
  return [file, manifest && [fs.realpathSync(manifest), contentOf(manifest)]]
}
